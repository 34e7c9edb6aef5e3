import { ExpositionReader } from "../../agent/checks/exposition.ts";
import { MetricList } from "../../agent/checks/metric-list.ts";

/** The metrics that the agent takes from a text that arrives in pieces, or why it takes none. */
export function scraped(...pieces) {
  const list = new MetricList({ keep: [], drop: [], maxSeries: 10_000 });
  const reader = new ExpositionReader(list);
  try {
    for (const piece of pieces) reader.take(piece);
    reader.end();
    return { metrics: list.metrics };
  } catch (error) {
    if (!/^line \d+ /.test(error.message)) throw error;
    return { fault: error.message };
  }
}
