const SLICE_MS = 4;

const waiting: (() => void)[] = [];
let sliceEnds = 0;

function grantTurn(): void {
  sliceEnds = performance.now() + SLICE_MS;
  waiting.shift()!();
  if (waiting.length > 0) setImmediate(grantTurn);
}

/** Whether queries have used up their share of this turn of the event loop. */
export function turnIsOver(): boolean {
  return performance.now() > sliceEnds;
}

/** Waits for the next slice. All queries share one slice a turn, so many at once delay heartbeats no more than one. */
export function nextTurn(): Promise<void> {
  return new Promise((resolve) => {
    if (waiting.push(resolve) === 1) setImmediate(grantTurn);
  });
}
