import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { generatedSegments } from "../../history/generated.ts";
import { row, type Row } from "../row.ts";
import { decimalFloats, fromCsv, fullFloats, type Recording, type Recordings } from "./data.ts";
import { encodeSeries, startPrometheus, startVictoria, writeRequest } from "./peers.ts";
import { LoadedStore } from "./store.ts";

/** In the middle of a month, since VictoriaMetrics keeps each month apart. */
const START = Date.UTC(2024, 0, 10);
/** Five hours fill two of VictoriaMetrics' longest blocks. */
const SEGMENTS = 150;
/** Of segments. Enough that no store's empty tables count for much, although an idle machine's shrink eightyfold. */
const LEAST_BYTES = 64_000_000;

async function compare(
  what: string,
  recordings: readonly Recording[],
  { hasTargets = true, exactTimes = false } = {},
): Promise<Row[]> {
  const folder = mkdtempSync(join(tmpdir(), "wakeherd-bench-"));
  // No two nodes read at the same ms.
  const nodes = recordings.map((segments, index) => ({ segments, offsetMs: START + 7 * index, exactTimes }));
  const peers = await Promise.all([startPrometheus(folder), startVictoria(folder)]);
  try {
    let samples = 0;
    for (const [index, node] of nodes.entries()) {
      const series = encodeSeries(node);
      const request = writeRequest(`n${index + 1}`, series);
      for (const { count } of series) samples += count;
      await Promise.all(peers.map((peer) => peer.write(request)));
    }
    const [prometheus, victoria] = await Promise.all(
      peers.map(async (peer) => (await peer.compact(samples)) / samples),
    );
    const store = new LoadedStore(join(folder, "wakeherd.db"));
    store.load(nodes);
    const common = { quantity: `Disk with all tiers, ${what}`, unit: "B/sample", ours: store.compact() / samples };
    store.close();
    return [
      row({
        ...common,
        peer: { name: "Prometheus", figure: prometheus! },
        ...(hasTargets && { target: { atMost: 0.6 } }),
      }),
      row({
        ...common,
        peer: { name: "VictoriaMetrics", figure: victoria! },
        ...(hasTargets && { target: { atMost: 1 } }),
      }),
    ];
  } finally {
    await Promise.all(peers.map((peer) => peer.stop()));
    rmSync(folder, { recursive: true });
  }
}

/** The same recording for several nodes. No store compresses one node by another, so that favours none. */
function copiesOf(recording: Recording): Recording[] {
  const bytes = recording.reduce((sum, { length }) => sum + length, 0);
  return Array<Recording>(Math.min(500, Math.ceil(LEAST_BYTES / bytes))).fill(recording);
}

export async function compareRecorded(recordings: Recordings): Promise<Row[]> {
  const rows: Row[] = [];
  for (const [what, recording] of Object.entries(recordings)) {
    rows.push(
      ...(await compare(what, copiesOf(recording), { exactTimes: true })),
      ...(await compare(`${what}, the peers without their jitter`, copiesOf(recording), { hasTargets: false })),
    );
  }
  return rows;
}

export async function compareGenerated(csvFiles: readonly string[]): Promise<Row[]> {
  const several = (count: number, make: (seed: number, segments: number) => Recording) =>
    Array.from({ length: count }, (_, seed) => make(seed, SEGMENTS));
  return [
    ...(await compare("generated counters", several(5, generatedSegments))),
    ...(await compare("decimal fractions", several(6, decimalFloats))),
    // Random bits do not compress. VictoriaMetrics rounds them off, and the other two keep them.
    ...(await compare("random 53-bit fractions", several(2, fullFloats), { hasTargets: false })),
    ...(csvFiles.length > 0 ? await compare("your CSV files", copiesOf(fromCsv(csvFiles))) : []),
  ];
}
