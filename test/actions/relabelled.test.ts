import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { Labelling } from "../../collector/fleet/labelling.ts";
import { LOT_SIZE } from "../../collector/lots.ts";
import { rig } from "./rig.ts";

const NODES = 3 * LOT_SIZE;

test("labels that take a node out of a budget free only the actions whose rules still select it", async () => {
  const budgets = { web: { select: { labels: { role: "web" } }, minAvailable: NODES } };
  const r = rig({ nodes: NODES, gate: { budgets }, node: () => ({ labels: { role: "web" } }) });
  const { fleet, alerts } = r.core;
  r.fire(NODES - 1, { rule: "on-any" });
  r.fire(NODES, { rule: "on-web" });
  await r.pass();
  expect(r.log()).toEqual([NODES - 1, NODES].map((id) => `n${id} restart pending budget`));
  fleet.on("change", ({ id }) => id === NODES && alerts.end(`on-web ${id}`, "withdrawn"));

  const roster = { get: (id) => fleet.get(id), setLabels: (node, labels) => (node.labels = labels), save() {} };
  const changing = new Labelling(r.core, roster).change(
    [...fleet.all()],
    { set: { role: "spare" }, remove: [] },
    "ana",
  );
  while (r.node(NODES).labels.role === "web") await nextTurn();
  vi.advanceTimersByTime(1000);
  await changing;
  await r.pass();
  expect(r.begun().map(({ node }) => node)).toEqual([NODES - 1]);
});
