import { running } from "./generator.ts";
import { STAMP_MODULUS } from "./view-in-page.ts";

const layout = { probe: "power", periodMs: 1000, series: [{ name: "users" }] };

/** Makes each node of this generator report the time of its reading, as a fact that the page can show. */
export function addStamps(): void {
  for (const { machine } of running.values()) {
    const stamp = { layout, values: Float64Array.of(0), deltas: Float64Array.of(NaN), elapsedMs: 1000 };
    const [step, samples] = [machine.step.bind(machine), [...machine.samples, stamp]];
    machine.step = () => {
      step();
      const now = Date.now() % STAMP_MODULUS;
      [stamp.deltas[0], stamp.values[0]] = [now - stamp.values[0]!, now];
      return samples;
    };
  }
}
