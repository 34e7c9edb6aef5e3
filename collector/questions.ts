/** Questions to agents that wait for their answers. A key names the node too, so that no other can answer for it. */
export class Questions<Answer> {
  readonly #waiting = new Map<string, (answer: Answer) => void>();

  /** `send` says whether the node had a session. Gives nothing if it had none, or does not answer in time. */
  ask(key: string, withinMs: number, send: () => boolean): Promise<Answer | undefined> {
    return new Promise((resolve) => {
      const end = (answer?: Answer): void => {
        clearTimeout(timer);
        this.#waiting.delete(key);
        resolve(answer);
      };
      const timer = setTimeout(end, withinMs).unref();
      this.#waiting.set(key, end);
      if (!send()) end();
    });
  }

  answered(key: string, answer: Answer): void {
    this.#waiting.get(key)?.(answer);
  }
}
