// The real pools on a virtual clock, over machines that boot in their configured time and go off at once.
import { collectorConfigSchema } from "../../collector/config.ts";
import { Pools } from "../../collector/pools/pools.ts";
import { poolRoutes } from "../../collector/pools/routes.ts";
import { expandHostRange } from "../../shared/host-range.ts";
import { fleetNode, openCore } from "../support/core.ts";
import { served } from "../support/routes.ts";

export const MINUTE = 60_000;
/** A time on Monday 1 March 2027, in UTC. Hours past 24 are on later days. */
export const at = (clock) => {
  const [hours, minutes, seconds = 0] = clock.split(":").map(Number);
  return Date.UTC(2027, 2, 1, hours, minutes, seconds);
};

export function lesson(start, end, seats, title = "Networks") {
  return { start: at(start), end: at(end), seats, title, room: undefined, kind: "class" };
}

export class Rig {
  core = openCore();
  /** Such as "08:55 wake n1". */
  switched = [];
  held = [];
  /** By node name: what to add to its status. `deaf` ignores its wake, and `stuck` leaves any request waiting. */
  quirks = {};
  #underway = new Map();

  constructor({
    nodes = "n[1-4]",
    each,
    pool,
    config,
    sessions = [],
    from = "08:00",
    state = "off",
    manager,
    builtIn,
  } = {}) {
    this.setup = collectorConfigSchema(".").parse({
      timeZone: "UTC",
      nodes: { [nodes]: { seats: 10, bootTime: "2m", ...each } },
      pools: { lab: { nodes, timetable: "week.csv", wakeAhead: "5m", idleAfter: "5m", ...pool } },
      power: { stagger: "0s" },
      ...config,
    });
    this.setup.pools.lab.workloads = manager;
    this.builtIn = builtIn;
    this.sessions = sessions;
    this.now = typeof from === "string" ? at(from) : from;
    for (const [index, name] of expandHostRange(nodes).entries()) {
      this.core.fleet.add(fleetNode(index + 1, { name, state, stateSince: this.now }));
    }
    this.start();
  }

  start() {
    const power = {
      status: ({ name }) => ({ underway: this.#underway.get(name), ...this.quirks[name] }),
      measured: ({ name }) => this.quirks[name]?.measured,
      request: ({ name }, action) => {
        this.#underway.set(name, action);
        this.switched.push(`${new Date(this.now).toISOString().slice(11, 16)} ${action} ${name}`);
      },
      withdraw: ({ name, state }) => state === "waking" || this.#underway.delete(name),
      holdWakes: (wakes) => (this.held = wakes.map(({ node, at: time }) => [node.name, time])),
    };
    const between = (from, to) => this.sessions.filter(({ start, end }) => start < to && end > from);
    this.pools = new Pools(this.core, this.setup, power, () => (this.sessions ? { between } : undefined), {
      builtIn: this.builtIn,
    });
  }

  /** As the roster does, a new collector finds `unknown` all that was up. Gives the names of those. */
  restart(awayMs = 0) {
    this.pools.close();
    this.now += awayMs;
    const wasUp = this.named("up");
    for (const name of wasUp) this.set(name, "unknown");
    this.start();
    return wasUp;
  }

  set(name, state) {
    Object.assign(this.core.fleet.named(name), { state, stateSince: this.now });
  }

  named(state) {
    return [...this.core.fleet.all()].filter((node) => node.state === state).map(({ name }) => name);
  }

  /** Takes a turn every `stepMs`, up to and including one at `end`. */
  async until(end, stepMs = 20_000) {
    for (const last = typeof end === "string" ? at(end) : end; this.now <= last; this.now += stepMs) {
      this.#obey();
      await this.pools.turn(this.now);
      this.#obey();
    }
  }

  async get(path) {
    return (await served(poolRoutes(this.pools)).request(path)).json();
  }

  async codes() {
    const [{ nodes }] = await this.get("/power");
    return nodes.map(({ code }) => code);
  }

  alerts() {
    return [...this.core.alerts.all()].map(({ message }) => message);
  }

  #obey() {
    for (const [name, action] of this.#underway) {
      const { state, stateSince } = this.core.fleet.named(name);
      const { deaf, stuck, bootMs = this.setup.nodes.get(name).bootTime } = this.quirks[name] ?? {};
      if (stuck) continue;
      if (action === "shutdown") this.#end(name, "off");
      else if (state !== "waking") this.set(name, "waking");
      else if (!deaf && this.now - stateSince >= bootMs) this.#end(name, "up");
      else if (this.now - stateSince >= 5 * MINUTE && deaf) {
        this.quirks[name].wakeFailedAt = this.now;
        this.#end(name, "off");
      }
    }
  }

  #end(name, state) {
    this.set(name, state);
    this.#underway.delete(name);
  }
}
