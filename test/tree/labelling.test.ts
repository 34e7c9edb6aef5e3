import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { readCollectorConfig } from "../../collector/config.ts";
import { rosterRoutes } from "../../collector/fleet/change-routes.ts";
import { Labelling } from "../../collector/fleet/labelling.ts";
import { Roster } from "../../collector/fleet/roster.ts";
import { LOT_SIZE } from "../../collector/lots.ts";
import { openCore, scratch } from "../support/core.ts";
import { served } from "../support/routes.ts";

const NODES = 4 * LOT_SIZE;
const ALL = `n[1-${NODES}]`;

function collector(path) {
  const core = openCore(path);
  const roster = new Roster(core, readCollectorConfig(undefined));
  const labelling = new Labelling(core, roster);
  const app = served(
    rosterRoutes(core, { roster, labelling, history: { forget() {} }, intake: { forget() {} } }),
    "ana",
  );
  if (path) onTestFinished(() => core.database.close());
  else for (let id = 1; id <= NODES; id++) roster.declare(`n${id}`, { domain: "lab", addresses: [] });
  const told = [];
  core.fleet.on("change", ({ id }) => told.push(id));
  return {
    ...core,
    labelling,
    told,
    call: async (verb, body) =>
      (await app.request(`/nodes/${verb}`, { method: "POST", body: JSON.stringify(body) })).json(),
    labelled: () => [...core.fleet.all()].filter(({ labels }) => labels.room === "b12").length,
    audit: () => core.events.list({ actor: "ana", limit: 10 * NODES }).map(({ message }) => message),
    /** Another collector, on what this one has committed. */
    crash() {
      const copy = join(scratch(), "copy.db");
      core.database.all("VACUUM INTO ?", copy);
      return collector(copy);
    },
  };
}

async function midway() {
  const c = collector();
  const asking = c.call("label", { nodes: ALL, set: { room: "b12" } });
  while (c.labelled() === 0) await nextTurn();
  return { c, asking };
}

const everyEvent = Array.from({ length: NODES }, (_, index) => `ana labelled n${index + 1}: room=b12`);

test("all nodes get their labels at one moment, and listeners hear of them over several turns", async () => {
  const { c, asking } = await midway();
  expect([c.labelled(), c.told.length < NODES]).toEqual([NODES, true]);
  expect(await asking).toHaveLength(NODES);
  expect([c.told.length, c.audit()]).toEqual([NODES, everyEvent]);
  expect(c.database.all("SELECT id FROM label_lots")).toEqual([]);
  expect(c.crash().labelled()).toBe(NODES);
});

test.each([false, true])("a crash midway (after a further commit: %s) loses no label and no event", async (commits) => {
  const { c, asking } = await midway();
  if (commits) c.database.flush();
  const next = c.crash();
  expect([next.labelled(), next.audit()]).toEqual([NODES, everyEvent]);
  expect(next.crash().audit()).toEqual(everyEvent);
  await asking;
});

test("a collector that stops midway leaves the rest to the next", async () => {
  const { c, asking } = await midway();
  c.labelling.close();
  expect((await asking).error).toContain("is stopping");
  expect(c.crash().audit()).toEqual(everyEvent);
});

test("a later change waits for it", async () => {
  const { c } = await midway();
  await c.call("label", { nodes: `n${NODES}`, remove: ["room"] });
  expect(c.audit()).toEqual([...everyEvent, `ana labelled n${NODES}: room-`]);
  expect(c.crash().labelled()).toBe(NODES - 1);
});

test("one node with too many labels keeps all as they are", async () => {
  const c = collector();
  const set = Object.fromEntries(Array.from({ length: 64 }, (_, index) => [`k${index}`, "v"]));
  await c.call("label", { nodes: `n${NODES}`, set });
  expect((await c.call("label", { nodes: ALL, set: { room: "b12" } })).error).toContain(
    `n${NODES} would have too many`,
  );
  expect([c.labelled(), c.crash().labelled()]).toEqual([0, 0]);
});

test("labels that cannot be stored do not take effect", async () => {
  const c = collector();
  c.database.all("PRAGMA query_only = true");
  expect((await c.call("label", { nodes: ALL, set: { room: "b12" } })).error).toContain("cannot write");
  expect([c.labelled(), c.told]).toEqual([0, []]);
});
