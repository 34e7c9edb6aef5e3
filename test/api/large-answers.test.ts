import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { fleetRoutes } from "../../collector/fleet/routes.ts";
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
