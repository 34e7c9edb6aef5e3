import { createHash } from "node:crypto";
import { historyConfig } from "../../collector/history/config.ts";
import { History } from "../../collector/history/history.ts";
import { historyRoutes } from "../../collector/history/routes.ts";
import { generatedSegments, SEGMENT_FRAMES } from "../history/generated.ts";
import { DAY, HOUR, segment, T0 } from "../history/segments.ts";
import { fleetNode, openCore } from "../support/core.ts";
import { served } from "../support/routes.ts";

/** When each segment came. By the end they have got through every stage of merging, in every tier. */
const ARRIVALS = [0, 0, 0, 9 * DAY, 9 * DAY + 20 * HOUR, 9 * DAY + 21 * HOUR];

function openStore(path, clock) {
  const core = openCore(path);
  const history = new History(core, { config: historyConfig.parse({}), path, open: () => [], clock });
  core.fleet.add(fleetNode(1));
  return { core, history, close: () => (history.close(), core.database.close()) };
}

export function chunkVersion() {
  const { core, history, close } = openStore(":memory:", () => T0);
  history.store([segment(1, 1)]);
  const [version] = core.database.get("SELECT bytes FROM history_passing").bytes;
  close();
  return version;
}

export function makeChunkSample(path) {
  let now = T0;
  const { history, close } = openStore(path, () => now);
  for (const [index, bytes] of generatedSegments(1, ARRIVALS.length).entries()) {
    for (; now < T0 + ARRIVALS[index]; now += HOUR) while (history.tidy());
    while (history.tidy());
    const first = index * SEGMENT_FRAMES + 1;
    const offsetMs = now - HOUR / 2;
    history.store([{ node: 1, boot: 7, first, last: first + SEGMENT_FRAMES - 1, offsetMs, bytes }]);
  }
  close();
}

/** The number and a digest of the raw readings, the points of both coarser tiers, and any complaints. */
export async function readChunks(path) {
  const [since, until] = [T0 - HOUR, T0 + ARRIVALS.at(-1)];
  const { core, history, close } = openStore(path, () => until);
  const digest = createHash("sha256");
  let moments = 0;
  for await (const { time, samples } of history.samples(1, { has: () => true }, since, until)) {
    moments++;
    const lines = samples.map(
      ({ layout, values, deltas }) => `${time} ${layout.probe} ${values.join()} ${deltas.join()}`,
    );
    digest.update(lines.sort((a, b) => (a < b ? -1 : 1)).join("\n"));
  }
  const routes = served(historyRoutes(history, core.fleet));
  const points = {};
  for (const fact of ["cpu.busyPercent", "memory.usedPercent", "load.one"]) {
    for (const step of ["5m", "1h"]) {
      const query = new URLSearchParams({ fact, step, since, until });
      const [series] = await (await routes.request(`/query?${query.toString()}`)).json();
      points[`${fact} ${step}`] = series.points.map(([time, value]) => `${time} ${value.toPrecision(4)}`);
    }
  }
  const shelves = core.database.all("SELECT DISTINCT shelf FROM history_chunks ORDER BY 1").map(({ shelf }) => shelf);
  close();
  return { moments, digest: digest.digest("hex"), points, shelves, log: core.log.lines };
}
