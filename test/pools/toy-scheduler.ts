// A scheduler in memory for the planner to work with, on the virtual clock or, through `live`, in a running pool.

/**
 * `demands` are `{ name, at, count, requests, nodes, apart, pin }`, where a later one replaces the earlier of its name.
 * It spreads work, which is the opposite of what the planner assumes, and a drain evicts before it places anew.
 */
export class ToyScheduler {
  /** Each is `{ demand, node }`. */
  units = [];
  cordoned = new Set();
  evictions = 0;
  nodes = [];

  constructor(demands) {
    this.coming = demands.toSorted((a, b) => (a.at ?? 0) - (b.at ?? 0));
  }

  advance(now, nodes) {
    this.nodes = nodes;
    while (this.coming.length > 0 && (this.coming[0].at ?? 0) <= now) {
      const { count = 1, at: _, ...demand } = this.coming.shift();
      const own = this.units.filter((unit) => unit.demand.name === demand.name).slice(0, count);
      while (own.length < count) own.push({ node: undefined });
      for (const unit of own) unit.demand = demand;
      this.units = [...this.units.filter((unit) => unit.demand.name !== demand.name), ...own];
    }
    for (const unit of this.waiting()) {
      const open = nodes.filter(
        (node) => node.state === "on" && !this.cordoned.has(node.name) && this.fits(unit, node),
      );
      unit.node = open.toSorted((a, b) => this.cores(a.name) - this.cores(b.name))[0]?.name;
    }
    return this.coming[0]?.at ?? Infinity;
  }

  fits({ demand }, { name, capacity, others }) {
    const isApart = !demand.apart || this.on(name).every((unit) => unit.demand.apart !== demand.apart);
    const free = capacity.cpu - (others.cpu ?? 0) - this.cores(name);
    return (demand.nodes?.has(name) ?? true) && isApart && demand.requests.cpu <= free + 1e-9;
  }

  on = (node) => this.units.filter((unit) => unit.node === node);
  waiting = () => this.on(undefined);
  cores = (node) => this.on(node).reduce((sum, { demand }) => sum + demand.requests.cpu, 0);
  coresInUse = () => new Map(this.nodes.map(({ name }) => [name, this.cores(name)]));
  cordon = (node) => void this.cordoned.add(node);
  uncordon = (node) => void this.cordoned.delete(node);

  drain(node) {
    for (const unit of this.on(node).filter(({ demand }) => !demand.pin)) {
      unit.node = undefined;
      this.evictions++;
    }
  }

  survey() {
    const standing = (name) => ({
      state: this.cordoned.has(name) ? "disabled" : "enabled",
      work: this.on(name).map(({ demand }) => demand),
    });
    return {
      nodes: new Map(this.nodes.map(({ name }) => [name, standing(name)])),
      waiting: this.waiting().map(({ demand }) => demand),
    };
  }

  part() {
    return { inPool: () => this, results: () => ({}), summary: () => [] };
  }

  /** As a workload manager of the pool `lab`, which fails while `away` is set. */
  live(name, clock) {
    let link;
    return {
      name,
      connect: (given) => (link = given),
      survey: async () => {
        if (this.away) throw new Error("the connection failed");
        this.advance(clock(), link.nodes("lab"));
        return this.survey();
      },
      cordon: async (node) => this.cordon(node),
      drain: async (node) => this.drain(node),
      uncordon: async (node) => this.uncordon(node),
    };
  }
}
