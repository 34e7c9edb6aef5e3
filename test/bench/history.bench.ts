// WAKEHERD_BENCH_CSV=a.csv:b.csv adds your own series. WAKEHERD_BENCH_RECORD=2h records this machine at the real pace,
// for an hour at least, and twice: idle, and then with traffic.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { parseDuration } from "../../shared/duration.ts";
import { forecast } from "../../shared/forecast.ts";
import { inClosedNetwork, inOwnProcess } from "./apart.ts";
import { installDebian } from "./debian.ts";
import type { Recording } from "./history/data.ts";
import { SEGMENT_MS } from "./history/store.ts";
import { row, type Row } from "./row.ts";

const part = (name: string): string => new URL(`history/${name}.ts`, import.meta.url).href;

function forecastRow(): Row {
  const histories = Array.from({ length: 10_000 }, (_, node) =>
    Array.from({ length: 60 }, (__, at) => Math.sin(node * at * at) ** 2),
  );
  const ours = Array.from({ length: 5 }, () => {
    const before = process.cpuUsage();
    for (const values of histories) forecast(values);
    const { user, system } = process.cpuUsage(before);
    return (user + system) / 1000;
  });
  return row({ quantity: "CPU to forecast 10,000 histories of 60 values", unit: "ms", ours });
}

export async function run(): Promise<Row[]> {
  installDebian("curl", "prometheus", "victoria-metrics");
  const { WAKEHERD_BENCH_CSV: csv, WAKEHERD_BENCH_RECORD: recordFor } = process.env;
  const files = csv ? csv.split(delimiter).map((file) => resolve(process.env.INIT_CWD ?? "", file)) : [];
  // Unless told otherwise it records two hours' frames in a minute.
  const pace = recordFor ? [Math.ceil(parseDuration(recordFor) / SEGMENT_MS), 1000] : [60, 8];
  const folder = mkdtempSync(join(tmpdir(), "wakeherd-bench-"));
  const end = new Date().setUTCMinutes(0, 0, 0);
  try {
    const record = (hasTraffic: boolean) => inOwnProcess<Recording>(part("data"), "record", ...pace, hasTraffic);
    const idle = await record(false);
    // Nothing is timed in these, so they run side by side, which also keeps the machine busy for its recording.
    const [generated, busy] = await Promise.all([
      inClosedNetwork<Row[]>(part("disk"), "compareGenerated", files),
      record(true),
    ]);
    const recordings = { "this machine, idle": idle, "this machine, busy": busy };
    const [recorded] = await Promise.all([
      inClosedNetwork<Row[]>(part("disk"), "compareRecorded", recordings),
      inClosedNetwork(part("queries"), "loadPrometheus", folder, end),
    ]);
    const queries = await inClosedNetwork<Row[]>(part("queries"), "compareQueries", folder, end);
    const others = await inClosedNetwork<Row[]>(part("queries"), "compareOtherQueries", folder, end, recordings);
    const year = await inClosedNetwork<Row[]>(part("year"), "measureYear", folder);
    return [...generated, ...recorded, ...queries, ...others, ...year, forecastRow()];
  } finally {
    rmSync(folder, { recursive: true });
  }
}
