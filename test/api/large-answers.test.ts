import { setImmediate } from "node:timers/promises";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { jsonBody } from "../../collector/api/json-body.ts";
import { fleetRoutes } from "../../collector/fleet/routes.ts";
import { LOT_SIZE } from "../../collector/lots.ts";
import { fleetNode, openCore } from "../support/core.ts";
import { served } from "../support/routes.ts";

test("a long answer is compressed for a caller who takes that, and a short one never", async () => {
  const core = openCore();
  for (let id = 1; id <= 2000; id++) core.fleet.add(fleetNode(id));
  const app = served(fleetRoutes(core));
  const headers = { "accept-encoding": "gzip, br" };
  const answers = [
    await app.request("/nodes", { headers }),
    await app.request("/nodes"),
    await app.request("/nodes/n1", { headers }),
    await app.request("/nodes", { headers: { "accept-encoding": "gzip;q=0, br" } }),
  ];
  expect(answers.map((answer) => answer.headers.get("content-encoding"))).toEqual(["gzip", null, null, null]);
  expect(gunzipSync(await answers[0].arrayBuffer()).toString()).toBe(await answers[1].text());
});

test.each([LOT_SIZE, LOT_SIZE + 1, 3 * LOT_SIZE])(
  "a list of %i is the JSON that it would be in one piece",
  async (length) => {
    const list = Array.from({ length }, (_, index) => (index % 7 === 0 ? undefined : { index, name: "büro" }));
    expect(String(await jsonBody(list))).toBe(JSON.stringify(list));
  },
);

test("the event loop turns while a long list is written", async () => {
  let written = 0;
  const seen = setImmediate().then(() => written);
  await jsonBody(Array.from({ length: 3 * LOT_SIZE }, () => ({ toJSON: () => ++written })));
  expect(await seen).toBe(LOT_SIZE);
});
