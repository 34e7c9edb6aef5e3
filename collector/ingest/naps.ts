const NAP_MS = 2;
/** Messages that follow each other this closely are most likely part of a burst. */
const BURST_MS = 1;

const nothing = new Int32Array(new SharedArrayBuffer(4));

function sleep(ms: number): void {
  Atomics.wait(nothing, 0, 0, ms);
}

/**
 * Waking for a message costs about as much as reading it. So a collector that has little else to do between the
 * messages of a burst takes short naps, and then reads many at once.
 */
export class Naps {
  readonly #sleep: (ms: number) => void;
  #messageAt = -Infinity;
  #isSet = false;

  constructor(sleepFor = sleep) {
    this.#sleep = sleepFor;
  }

  noteMessage(now: number): void {
    const isInBurst = now - this.#messageAt < BURST_MS;
    this.#messageAt = now;
    if (!isInBurst || this.#isSet) return;
    this.#isSet = true;
    setImmediate(() => {
      this.#isSet = false;
      // After a long turn of the event loop, there is enough to read already.
      if (performance.now() - now < NAP_MS) this.#sleep(NAP_MS);
    });
  }
}
