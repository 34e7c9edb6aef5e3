import { GeneratedMachine } from "../bench/generated-machine.ts";
import { segmentBytes } from "./frames.ts";

export const SEGMENT_FRAMES = 120;

/** Segments of two minutes, from a function that gives each second's samples. Frames come up to 2 ms late. */
export function segmentsOf(count, samplesAt) {
  let [state, last] = [1, -1000];
  function* frames(first) {
    for (let second = first; second < first + SEGMENT_FRAMES; second++) {
      const time = 1000 * second + ((state = (state * 48_271) % 2_147_483_647) % 3);
      const samples = samplesAt(second);
      for (const sample of samples) sample.elapsedMs = time - last;
      yield { time, samples };
      last = time;
    }
  }
  return Array.from({ length: count }, (_, index) => segmentBytes(frames(SEGMENT_FRAMES * index)));
}

/** The segments of a busy machine's 50 series, the same for the same seed. */
export function generatedSegments(seed, count) {
  const machine = new GeneratedMachine(seed);
  return segmentsOf(count, () => machine.step());
}
