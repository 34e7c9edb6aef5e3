import { getHeapStatistics, setFlagsFromString } from "node:v8";

const LEAST_ROOM_BYTES = 80 * 1024 * 1024;
const [LEAST_PERCENT, MOST_PERCENT] = [60, 300];
const EVERY_MS = 10_000;

/**
 * Sets how far the heap may grow between full collections. V8 would let a large fleet's grow to four times what is
 * alive, and would collect a small one's during every large query.
 */
export function keepHeapRoom(): void {
  const adjust = (): void => {
    const percent = Math.round((100 * LEAST_ROOM_BYTES) / getHeapStatistics().used_heap_size);
    setFlagsFromString(`--heap-growing-percent=${Math.min(MOST_PERCENT, Math.max(LEAST_PERCENT, percent))}`);
  };
  adjust();
  // Sharing these small jobs with other threads costs more in wake-ups and in waits than doing them at once.
  setFlagsFromString("--no-concurrent-array-buffer-sweeping");
  setFlagsFromString("--no-parallel-scavenge");
  setInterval(adjust, EVERY_MS).unref();
}
