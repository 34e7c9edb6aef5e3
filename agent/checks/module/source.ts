import { MOST_MODULE_BYTES, type ModuleTarget } from "../../../shared/checks/check.ts";
import { formatDuration } from "../../../shared/duration.ts";
import { ExpositionReader } from "../exposition.ts";
import { MetricList } from "../metric-list.ts";
import { oneAtATime, readSmallFile } from "../small-file.ts";
import type { Attempt, Source } from "../source.ts";
import { readForModule } from "./files.ts";
import { ModuleRun } from "./run.ts";

const LONGEST_PAUSE_MS = 600_000;
/** A process is replaced at this age, which ends slow leaks. Its unit allows twice as long. */
const LIFE_MS = 3_600_000;
/** One that has lasted this long starts afresh when it breaks. */
const STEADY_MS = 600_000;

/** Keeps a module's process, and waits ever longer to start another after each that broke. */
class ModuleSource implements Source {
  readonly #target: ModuleTarget;
  readonly #everyMs: number;
  readonly #readCode = oneAtATime(readSmallFile);
  readonly #readFile = oneAtATime(readForModule);
  #run: ModuleRun | undefined;
  #breaks = 0;
  #pause = { until: -Infinity, why: "" };

  constructor(target: ModuleTarget, everyMs: number) {
    this.#target = target;
    this.#everyMs = everyMs;
  }

  async ask(over: AbortSignal): Promise<Attempt> {
    if (this.#run && performance.now() - this.#run.startedAt > LIFE_MS) this.close();
    if (this.#run?.ending !== undefined) this.#broke(this.#run);
    if (performance.now() < this.#pause.until) throw new Error(this.#pause.why);
    const run = this.#run ?? (await this.#start(over));
    const hung = (): void => run.end("gave no answer in time, and was killed");
    over.addEventListener("abort", hung);
    const answer = await run.ask();
    over.removeEventListener("abort", hung);
    // Buffers lie outside the heap, so at the limit the module only gets an error, and keeps what it has taken.
    if (answer && "error" in answer && /allocation failed|failed to allocate/i.test(answer.error))
      run.end("ran out of memory");
    if (!answer || run.ending !== undefined) throw new Error(this.#broke(run));
    if ("error" in answer) throw new Error(`the module threw ${answer.error.slice(0, 300)}`);
    const list = new MetricList(this.#target);
    const reader = new ExpositionReader(list);
    reader.take(answer.metrics);
    reader.end();
    return { metrics: list.metrics, warning: list.warning };
  }

  close(): void {
    this.#run?.end("was closed");
    this.#run = undefined;
  }

  async #start(over: AbortSignal): Promise<ModuleRun> {
    const { path, options, files } = this.#target;
    const code = this.#target.code ?? (await this.#readCode(path, MOST_MODULE_BYTES)).bytes.toString();
    over.throwIfAborted();
    return (this.#run = new ModuleRun(code, options, (file) => this.#readFile(file, files)));
  }

  #broke(run: ModuleRun): string {
    const now = performance.now();
    this.#breaks = now - run.startedAt > STEADY_MS ? 1 : this.#breaks + 1;
    const pauseMs = Math.min(LONGEST_PAUSE_MS, Math.max(1000, this.#everyMs) * 2 ** (this.#breaks - 1));
    this.#run = undefined;
    this.#pause = { until: now + pauseMs, why: `the module ${run.ending}; it rests for ${formatDuration(pauseMs)}` };
    return this.#pause.why;
  }
}

export function moduleSource(target: ModuleTarget, everyMs: number): Source {
  return new ModuleSource(target, everyMs);
}
