import { expect, test } from "vitest";
import { viewRoutes } from "../../collector/api/live/view-routes.ts";
import { fleetNode, openCore } from "../support/core.ts";
import { served } from "../support/routes.ts";

function start(journal = []) {
  const core = openCore();
  core.fleet.add(fleetNode(1));
  const app = served(viewRoutes(core, { on() {}, recent: () => journal }));
  return { ...core, ask: async (query) => (await app.request(`/timeline?${new URLSearchParams(query)}`)).json() };
}

test("the timeline finds words in any letter case far back in the log, and pages without losing an event", async () => {
  const { events, ask } = start();
  for (let id = 1; id <= 4500; id++) {
    const isRare = id % 1000 === 500 || id === 501;
    events.record({
      kind: id % 2 ? "state" : "gate",
      node: id > 4000 ? 1 : undefined,
      message: isRare ? "Öl 100%" : "1000",
    });
  }
  const ids = async (query) => (await ask(query)).map(({ id }) => id);
  expect(await ids({ search: "öL" })).toEqual([4500, 3500, 2500, 1500, 501, 500]);
  expect(await ids({ search: "100% gate", limit: 2, before: 3500 })).toEqual([2500, 1500]);
  expect(await ids({ search: "öl", kinds: "state,join" })).toEqual([501]);
  expect(await ids({ search: "öl", node: "n1" })).toEqual([4500]);
  expect(await ids({ after: 4498 })).toEqual([4500, 4499]);
  for (const query of [{ node: "nobody" }, { until: "1h" }, { search: "message" }])
    expect(await ids(query)).toEqual([]);
});

test("an action comes with its present outcome, and an election with its winner and first candidates", async () => {
  const { events, ask } = start([{ id: "7", outcome: "succeeded" }]);
  const candidates = Array.from({ length: 500 }, (_, place) => ({ node: `n${place}` }));
  events.record({ kind: "action", message: "pending", detail: { id: "7" } });
  events.record({ kind: "election", message: "", detail: { aggregator: "n300", candidates } });
  const [{ detail }, { action }] = await ask({});
  expect([action.outcome, detail.candidateCount, detail.candidates.length, detail.candidates.at(-1).node]).toEqual([
    "succeeded",
    500,
    13,
    "n300",
  ]);
});
