/** Joins a job's chunks of output. That of several workers comes in whole lines, each behind its worker's rank. */
export class OutputLines {
  readonly #unfinished = new Map<number, string>();

  add({ job, chunks }: { job: { workers: number }; chunks: { rank: number; text: string }[] }): string {
    const joined = chunks.map(({ rank, text }) => {
      if (job.workers === 1) return text;
      const lines = ((this.#unfinished.get(rank) ?? "") + text).split("\n");
      this.#unfinished.set(rank, lines.pop()!);
      return lines.map((line) => `${rank}: ${line}\n`).join("");
    });
    return joined.join("");
  }

  end(): string {
    return [...this.#unfinished].map(([rank, line]) => line && `${rank}: ${line}\n`).join("");
  }
}
