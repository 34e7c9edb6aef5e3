import fc from "fast-check";
import { expect, test } from "vitest";
import { Deriver } from "../../collector/history/derive.ts";
import { probeFacts } from "../../shared/facts/catalogue.ts";

const series = [
  "receive_bytes",
  "transmit_bytes",
  "size_kb",
  "free_kb",
  "read_only",
  "check_status",
  "check_latency_us",
].flatMap((name) => ["a", "b"].map((each) => ({ name, labels: { device: each, mount: each, name: each } })));
const cell = fc.oneof(fc.integer(), fc.constantFrom(0, NaN, 0.1));
const cells = fc.array(cell, { minLength: series.length, maxLength: series.length });
const rows = fc.array(fc.record({ time: fc.nat(9), elapsedMs: fc.nat(2000), values: cells, deltas: cells }), {
  minLength: 1,
});

test.each(["network", "filesystem", "checks", "metrics"])(
  "history derives from %s what rules do, whatever the order of times",
  (probe) => {
    const layout = { probe, periodMs: 1000, series };
    const deriver = new Deriver(
      layout,
      [...probeFacts.values()].filter((fact) => fact.probe === probe),
    );
    const property = fc.property(rows, (samples) => {
      const column = (read) => Float64Array.from(samples, read);
      const columns = series.map((_, place) => ({
        place,
        values: column(({ values }) => values[place]),
        deltas: column(({ deltas }) => deltas[place]),
      }));
      const table = { layout, frames: column((_, row) => row), elapsed: column(({ elapsedMs }) => elapsedMs), columns };
      const found = deriver.derived.map(() => []);
      deriver.run(
        table,
        column(({ time }) => time),
        { from: 2, to: 7 },
        (index, times, readings) => {
          times.forEach((time, at) => found[index].push([time, Number.isFinite(readings[at]) ? readings[at] : NaN]));
        },
      );
      const within = samples.filter(({ time }) => time >= 2 && time <= 7);
      expect(found).toEqual(
        deriver.derived.map(({ instance }) => within.map((each) => [each.time, Number(instance.read(each))])),
      );
    });
    fc.assert(property, { seed: 1, numRuns: 30 });
  },
);
