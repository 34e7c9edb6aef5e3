import { OwnProcess } from "./apart.ts";
import type { Generation } from "./generated-fleet.ts";
import { DOMAIN_SIZE } from "./generator.ts";

const GENERATOR = import.meta.resolve("./generator.ts");
/** Whole domains, since members reach their aggregator in memory. More would wait for each other's garbage. */
const NODES_A_PROCESS = 10 * DOMAIN_SIZE;

/** A node's number gives its address, so the fleets of one network share the numbers. */
let nextProcess = 0;

/** Generated nodes in several processes. They give way to the collector, as if it had a machine of its own. */
export class Generators {
  readonly #terms: Pick<Generation, "token" | "folder" | "mayAggregate">;
  readonly #processes: { process: OwnProcess; first: number }[] = [];
  size = 0;

  constructor(terms: Pick<Generation, "token" | "folder" | "mayAggregate">) {
    this.#terms = terms;
  }

  /** They enrol a few at a time, since each costs its generator more than it costs the collector. */
  async growTo(size: number): Promise<void> {
    while (this.size < size) {
      const held = this.size % NODES_A_PROCESS;
      if (held === 0) {
        this.#processes.push({ process: new OwnProcess(["nice", "-n", "3"]), first: NODES_A_PROCESS * nextProcess++ });
      }
      const { process, first } = this.#processes.at(-1)!;
      const count = Math.min(size - this.size, NODES_A_PROCESS - held);
      await process.call(GENERATOR, "add", { ...this.#terms, count, first: first + held });
      this.size += count;
    }
  }

  /** Their names, as a host range. */
  get range(): string {
    const spans = this.#processes.map(({ first }, place) => {
      return `${first}-${first + Math.min(NODES_A_PROCESS, this.size - place * NODES_A_PROCESS) - 1}`;
    });
    return `generated[${spans.join()}]`;
  }

  /** Calls a function that a module exports in each process, where generator.ts holds the nodes. */
  inEach<Result>(moduleUrl: string, name: string, ...args: unknown[]): Promise<Result[]> {
    return Promise.all(this.#processes.map(({ process }) => process.call<Result>(moduleUrl, name, ...args)));
  }

  async areAll(state: "heard" | "settled"): Promise<boolean> {
    return (await this.inEach(GENERATOR, "areAll", state, this.#terms.mayAggregate)).every(Boolean);
  }

  /** How many readings one node in `every` has made, by its name. */
  async readings(every: number): Promise<Map<string, number>> {
    return new Map((await this.inEach<[string, number][]>(GENERATOR, "readings", every)).flat());
  }

  async readingsOf(name: string): Promise<number> {
    return Math.max(...(await this.inEach<number>(GENERATOR, "readingsOf", name)));
  }

  async end(): Promise<void> {
    await Promise.all(this.#processes.map(({ process }) => process.end()));
  }
}
