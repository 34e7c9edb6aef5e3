type Job = () => Promise<unknown> | undefined | void;

/** Runs jobs in order. They run at once, unless one before them is waiting for the engine, which is asynchronous. */
export class Backlog {
  #jobs: Job[] = [];
  #draining: Promise<void> | undefined;
  #isRunning = false;
  readonly #onError: (error: unknown) => void;

  constructor(onError: (error: unknown) => void) {
    this.#onError = onError;
  }

  /** Resolves when every job is done. There is none if they already are. */
  get draining(): Promise<void> | undefined {
    return this.#draining;
  }

  run(job: Job): void {
    // A listener that a job calls may add the next.
    if (this.#isRunning) return void this.#jobs.push(job);
    this.#isRunning = true;
    const waiting = this.#attempt(job);
    if (waiting || this.#jobs.length > 0) this.#draining = this.#drain(waiting);
    else this.#isRunning = false;
  }

  #attempt(job: Job): Promise<unknown> | undefined {
    try {
      const result = job();
      return result ? result.catch(this.#onError) : undefined;
    } catch (error) {
      this.#onError(error);
      return undefined;
    }
  }

  async #drain(first: Promise<unknown> | undefined): Promise<void> {
    await first;
    while (this.#jobs.length > 0) {
      for (const job of this.#jobs.splice(0)) {
        const waiting = this.#attempt(job);
        if (waiting) await waiting;
      }
    }
    this.#isRunning = false;
    this.#draining = undefined;
  }
}
