// Runs a fleet through random faults. The seed decides everything, so a failing one replays.
import { SimulatedFleet } from "./fleet.ts";

const DOMAINS = [1100, 500, 300, 80, 12, 5, 2, 1];
const FAULTS = 9;
const FIRST_FAULT_MS = 3000;
const LAST_FAULT_MS = 30_000;
const LONGEST_FAULT_MS = 25_000;
const SETTLING_MS = 180_000;

/** Each starts a fault, and gives what ends it. */
const faults = {
  crash: (fleet, host) => outage(fleet, host, "crash"),
  powerCut: (fleet, host) => outage(fleet, host, "power"),
  cleanStop: (fleet, host) => outage(fleet, host, "stop"),
  deathForGood(fleet, host) {
    if (host.id > 0 && fleet.domains[Number(host.domain.slice(1))].length > 10) host.doomed = true;
    return outage(fleet, host, fleet.world.pick(["crash", "power"]));
  },
  stall(_, host) {
    host.held ??= [];
    return () => host.thaw();
  },
  sleep(fleet, host) {
    if (host.id === 0 || host.held) return () => {};
    const since = fleet.world.now;
    const { process } = host;
    const held = (host.held = []);
    const replug = faults.cable(fleet, host);
    return () => {
      replug();
      if (host.process === process && host.held === held) host.sleptMs += fleet.world.now - since;
      host.thaw();
    };
  },
  cable: (fleet, host) => cut(fleet, (id) => id === host.id, "both"),
  oneWay: (fleet, host) => cut(fleet, (id) => id === host.id, fleet.world.pick(["in", "out"])),
  pairCut(fleet, host) {
    const other = fleet.world.pick([0, fleet.aggregatorOf(host.cell)?.id]);
    return cutBy(fleet, (from, to) => (from === other && to === host.id) || (from === host.id && to === other));
  },
  partition(fleet, host) {
    const share = fleet.world.pick([0.1, 0.3, 0.6, 1]);
    const within =
      fleet.world.random() < 0.7 && host.id > 0 ? fleet.domains[Number(host.domain.slice(1))] : fleet.nodes;
    const inside = new Uint8Array(fleet.hosts.length);
    for (const { id } of within) inside[id] = fleet.world.random() < share;
    return cut(fleet, (id) => inside[id] === 1, fleet.world.pick(["both", "both", "in", "out"]));
  },
  clockStep(fleet, host) {
    host.wallShiftMs += fleet.world.pick([-600_000, 3_600_000, 16 * 3_600_000]);
    if (host.id === 0) fleet.collectorShifts.push(host.wallShiftMs);
    return () => {};
  },
  fullDisk({ disk }) {
    disk.full = true;
    return () => (disk.full = false);
  },
};

function outage(fleet, host, how) {
  fleet.kill(host, how);
  return () => {
    if (host.doomed) return;
    host.powered = true;
    fleet.launch(host);
  };
}

function cutBy({ world }, drops) {
  world.cuts.add(drops);
  return () => world.cuts.delete(drops);
}

/** Cuts the hosts that are `inside` off from the rest, in one direction or both. */
export function cut(fleet, inside, direction) {
  return cutBy(fleet, (from, to) => inside(from) !== inside(to) && direction !== (inside(from) ? "in" : "out"));
}

/** Faults fall mostly where they hurt: on the collector, aggregators and their successors. */
function victim(fleet) {
  const { world, hosts, disk } = fleet;
  const terms = world.pick([...disk.cells.values()])?.terms ?? [];
  const id = world.pick([0, terms[0]?.node, terms[0]?.node, terms[1]?.node, undefined]);
  return hosts[id] ?? world.pick(fleet.nodes);
}

export function runChaos(seed) {
  const fleet = new SimulatedFleet(seed, DOMAINS);
  const { world } = fleet;
  world.loss = world.pick([0, 0.01, 0.01, 0.03]);
  world.multicast = world.random() < 0.7;
  for (const host of fleet.nodes) if (world.random() < 0.05) host.wallShiftMs = world.between(-1e9, 1e9);
  fleet.start();

  let calmAt = 0;
  for (let count = 0; count < FAULTS; count++) {
    const startMs = world.between(FIRST_FAULT_MS, LAST_FAULT_MS);
    const lengthMs = world.between(1000, world.pick([6000, LONGEST_FAULT_MS]));
    calmAt = Math.max(calmAt, startMs + lengthMs + 1000);
    world.after(startMs, () => {
      const [name, begin] = world.pick(Object.entries(faults));
      const host = victim(fleet);
      fleet.tell(`${name} on ${host.id} of ${host.cell} for ${Math.round(lengthMs)} ms`);
      world.after(lengthMs, begin(fleet, host));
    });
  }

  world.runUntil(calmAt + 5000);
  while (fleet.unsettled() && world.now < calmAt + SETTLING_MS) world.runUntil(world.now + 1000);
  if (fleet.unsettled()) fleet.faults.push(`it did not settle: ${fleet.unsettled()}`);
  const settledAt = world.now;
  // What the collector still holds in open segments goes to disk as it does at a clean stop.
  world.runUntil(settledAt + 3000);
  const { intake } = fleet.hosts[0].process;
  for (const { id } of fleet.nodes) intake.sessionEnded(id);
  intake.flush(world.now);
  const frames = fleet.audit(calmAt);
  return { faults: fleet.faults, story: fleet.story, frames, settledMs: settledAt - calmAt };
}
