import { formatDuration } from "../../shared/duration.ts";
import { printable } from "../../shared/printable.ts";
import { isScreen } from "./colour.ts";
import { shorten } from "./width.ts";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 100;
/** A wait shorter than this needs no explaining. */
const QUIET_MS = 500;
const ERASE = "\r\u001B[K";

let isTaken = false;

/** Makes room for other text on the line of progress, if there is one. Its next frame draws it again. */
export function eraseProgress(): void {
  if (isTaken) process.stderr.write(ERASE);
}

/** Keeps one line on a terminal's standard error up to date during `work`, and then erases it. The outer of two has the line. */
export async function withProgress<Result>(status: () => string, work: () => Promise<Result>): Promise<Result> {
  const { stderr } = process;
  if (isTaken || !isScreen(stderr)) return work();
  isTaken = true;
  const start = performance.now();
  let frame = 0;
  const timer = setInterval(() => {
    const waited = performance.now() - start;
    if (waited < QUIET_MS) return;
    const line = `${FRAMES[frame++ % FRAMES.length]} ${formatDuration(Math.ceil(waited / 1000) * 1000)}  ${status()}`;
    stderr.write(ERASE + shorten(printable(line), (stderr.columns || 80) - 1));
  }, FRAME_MS);
  try {
    return await work();
  } finally {
    clearInterval(timer);
    if (frame > 0) stderr.write(ERASE);
    isTaken = false;
  }
}
