import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { isOpen } from "../../collector/actions/record.ts";
import { Rig, upTo } from "./rig.ts";

const NODES = 4;
const node = fc.integer({ min: 1, max: NODES });
const pick = fc.nat(7);
const weighted = (weight, ...parts) => ({ weight, arbitrary: fc.tuple(fc.constant(parts[0]), ...parts.slice(1)) });
const event = fc.oneof(
  weighted(3, "ask", node),
  weighted(2, "fire", node),
  weighted(1, "resolve", node),
  weighted(1, "die", node),
  weighted(7, "deliver", pick),
  weighted(2, "duplicate", pick),
  weighted(2, "lose", pick),
  weighted(4, "finish", node, fc.boolean()),
  weighted(3, "wait", fc.constantFrom(0.3, 1, 2, 11)),
  weighted(1, "crash", fc.constantFrom(0, 20_000)),
  weighted(2, "reconnect"),
  weighted(1, "disk", fc.boolean()),
);

/** Agents that keep their side of the protocol, behind a network that loses, repeats, delays and reorders. */
class World {
  rig;
  wire = [];
  results = new Map();
  /** By node, the key of the restart that is under way. */
  restarting = new Map();
  /** By log entry, how often its command was begun. */
  runs = new Map();
  faults = [];

  constructor(room) {
    this.room = room;
    this.rig = new Rig({ nodes: NODES, gate: { budgets: { web: { service: "web", maxUnavailable: room } } } });
    const decided = new Map();
    this.rig.answer = (id, { key }, validForMs) => {
      if (validForMs > 0 && !decided.has(key)) decided.set(key, this.#decided(id, key));
      const until = Date.now() + validForMs;
      this.wire.push(() => this.#arrive(id, key, Date.now() >= until, decided.get(key)));
    };
  }

  /** Checks a command as it first leaves, against the machines' true state. Returns its entry in the stored journal. */
  #decided(id, key) {
    const { machines, core } = this.rig;
    const out = upTo(NODES).filter((each) => machines.get(each).web !== "running");
    if (!out.includes(id) && out.length >= this.room) this.faults.push(`n${id} was taken while ${out.join()} were out`);
    const job = core.database.get("SELECT value FROM gate_state WHERE value ->> '$.flight.key' = ?", key);
    if (!job) this.faults.push(`${key} was sent without being journalled`);
    return job && JSON.parse(job.value).flight.entries[0].id;
  }

  #arrive(id, key, late, entry) {
    if (!this.results.has(key)) {
      this.results.set(key, late ? "expired" : "running");
      if (!late) {
        if (this.restarting.has(id)) this.faults.push(`n${id} got two restarts at once`);
        this.restarting.set(id, key);
        if (this.restarting.size > this.room) this.faults.push(`${this.restarting.size} restarts ran at once`);
        this.runs.set(entry, (this.runs.get(entry) ?? 0) + 1);
        this.rig.set(id, { web: "restarting" });
      }
    }
    this.#reply(id, key);
  }

  #reply(id, key) {
    const result = { key, status: this.results.get(key), reason: "", output: "" };
    this.wire.push(() => this.rig.commands.emit("result", id, result));
  }

  ask = (id) =>
    this.rig.ask(`n${id}`).catch(({ message }) => {
      if (!message.includes("cannot write")) this.faults.push(message);
    });
  fire = (id) => this.rig.fire(id);
  resolve = (id) => this.rig.resolve(id);
  die = (id) => this.restarting.has(id) || this.rig.set(id, { web: "failed" });
  deliver = (index) => this.lose(index)?.();
  duplicate = (index) => this.wire[index % this.wire.length]?.();
  lose = (index) => this.wire.splice(index % this.wire.length, 1)[0];
  wait = (seconds) => this.rig.pass(seconds);
  crash = (downMs) => this.rig.crash(downMs);
  reconnect = () => this.rig.setState(upTo(NODES), "up");
  disk = (full) => this.rig.core.database.get(`PRAGMA query_only = ${Number(full)}`);

  finish(id, works) {
    const key = this.restarting.get(id);
    if (!this.restarting.delete(id)) return;
    this.results.set(key, works ? "done" : "failed");
    this.rig.set(id, { web: works ? "running" : "failed" });
    this.#reply(id, key);
  }

  /** Lets everything work from now on, until the gate has nothing left to do. */
  async heal() {
    this.disk(false);
    this.reconnect();
    for (const id of upTo(NODES)) this.resolve(id);
    for (let second = 0; second < 300 && this.rig.actions.recent(1000).some(isOpen); second++) {
      while (this.wire.length > 0) this.deliver(0);
      for (const id of upTo(NODES)) {
        this.finish(id, true);
        this.rig.set(id, { web: "running" });
      }
      await this.wait(1);
    }
  }
}

test("no interleaving of requests, failures, lost messages and crashes breaks a budget or runs an action twice", async () => {
  onTestFinished(() => void vi.useRealTimers());
  let runs = 0;
  const story = fc.array(event, { minLength: 10, maxLength: 70, size: "max" });
  const property = fc.asyncProperty(fc.constantFrom(1, 2), story, async (room, events) => {
    const world = new World(room);
    const accepted = [];
    for (const [name, ...values] of events) {
      const result = await world[name](...values);
      if (name === "ask" && Array.isArray(result)) accepted.push(result[0].id);
      await world.wait(0);
    }
    await world.heal();
    const log = new Map(world.rig.actions.recent(1000).map((entry) => [entry.id, entry]));
    world.rig.end();
    vi.clearAllTimers();

    expect(world.faults).toEqual([]);
    expect([...log.values()].filter(isOpen)).toEqual([]);
    for (const id of [...accepted, ...world.runs.keys()]) expect(log.has(id)).toBe(true);
    // Exactly what ran has succeeded or failed, and it ran once.
    const carriedOut = [...log.values()].filter(({ action, outcome }) => action === "restart" && outcome !== "refused");
    expect(world.runs).toEqual(new Map(carriedOut.map(({ id }) => [id, 1])));
    runs += world.runs.size;
  });
  await fc.assert(property, { seed: 20_270_301, numRuns: 300 });
  expect(runs).toBeGreaterThan(300);
});
