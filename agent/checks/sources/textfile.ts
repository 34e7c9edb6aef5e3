import type { Stats } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import type { TextfileTarget } from "../../../shared/checks/check.ts";
import { formatDuration } from "../../../shared/duration.ts";
import { codeOf, messageOf } from "../../../shared/refusal.ts";
import { ExpositionReader } from "../exposition.ts";
import { MetricList, type Metric } from "../metric-list.ts";
import { oneAtATime, readSmallFile } from "../small-file.ts";
import type { Attempt, Source } from "../source.ts";

const MOST_FILES = 200;
const MOST_BYTES = 1024 * 1024;
/** How long a file that looks half-written is given, while its last whole content stands in. */
const WRITING_MS = 60_000;

interface Content {
  stats: Stats;
  metrics: Metric[];
  warning: string | undefined;
}

interface Known {
  whole?: Content;
  /** Since when it has looked half-written. */
  doubtedAt?: number;
}

const versionOf = ({ ino, size, mtimeMs, ctimeMs }: Stats): string => `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
const withoutValues = (metrics: Metric[] = []): Metric[] => metrics.map((metric) => ({ ...metric, value: NaN }));

async function contentOf(path: string, target: TextfileTarget, last: Content | undefined): Promise<Content> {
  const before = await stat(path);
  if (last && versionOf(last.stats) === versionOf(before)) return last;
  const { bytes, stats } = await readSmallFile(path, MOST_BYTES);
  if (stats.ino === before.ino && versionOf(stats) !== versionOf(before)) throw new Error("it is being written");
  const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  const list = new MetricList(target);
  new ExpositionReader(list).take(text);
  // The last number may lack digits.
  if (text.slice(text.lastIndexOf("\n") + 1).trim() !== "")
    throw new Error("its last line has no line break, so it may be cut short; end it with one");
  return { stats, metrics: list.metrics.map((metric) => ({ ...metric, at: stats.mtimeMs })), warning: list.warning };
}

/** A folder of `*.prom` files, which other programs write at their own pace, and not always by a rename. */
class Folder {
  readonly #target: TextfileTarget;
  #files = new Map<string, Known>();

  constructor(target: TextfileTarget) {
    this.#target = target;
  }

  async read(): Promise<Attempt> {
    const names = (await readdir(this.#target.path)).filter((name) => /^[^.].*\.prom$/i.test(name)).sort();
    const warnings = names.length > MOST_FILES ? [`only the first ${MOST_FILES} of its files are read`] : [];
    this.#files = new Map(names.slice(0, MOST_FILES).map((name) => [name, this.#files.get(name) ?? {}]));
    const list = new MetricList(this.#target);
    for (const [name, known] of this.#files) {
      // Every file's content is remembered, so the limit must stop the reading too.
      if (list.warning) known.whole = undefined;
      const { metrics, warning } = list.warning ? { metrics: [] } : await this.#readFile(name, known);
      const repeated = metrics.filter((metric) => !list.add(metric))[0];
      const fault = warning ?? (repeated && `an earlier file has ${repeated.name} too`);
      if (fault) warnings.push(`${name}: ${fault}`);
    }
    if (list.warning) warnings.unshift(list.warning);
    return { metrics: list.metrics, warning: warnings.slice(0, 3).join("; ") || undefined };
  }

  async #readFile(name: string, known: Known): Promise<{ metrics: Metric[]; warning?: string | undefined }> {
    const last = known.whole;
    const mayBeWriting = (): boolean => performance.now() - (known.doubtedAt ??= performance.now()) < WRITING_MS;
    try {
      const content = await contentOf(join(this.#target.path, name), this.#target, last);
      // A file that is written in place can also be caught empty, or at the end of a line.
      const hasShrunk = last && last.stats.ino === content.stats.ino && content.metrics.length < last.metrics.length;
      if (!hasShrunk || !mayBeWriting()) [known.whole, known.doubtedAt] = [content, undefined];
    } catch (error) {
      if (codeOf(error) === "ENOENT" && !last) return { metrics: [] };
      if (!last || !mayBeWriting()) return { metrics: withoutValues(last?.metrics), warning: messageOf(error) };
    }
    const { stats, metrics, warning } = known.whole!;
    const { maxAgeMs = Infinity } = this.#target;
    const ageMs = Math.max(0, Date.now() - stats.mtimeMs);
    const value = Math.round(ageMs / 1000);
    const age: Metric = { name: "textfile_age_seconds", labels: { file: name }, type: "gauge", value };
    if (ageMs <= maxAgeMs) return { metrics: [age, ...metrics], warning };
    const stale = `it is stale, as it was not written within "maxAge" (${formatDuration(maxAgeMs)})`;
    return { metrics: [age, ...withoutValues(metrics)], warning: stale };
  }
}

export function textfileSource(target: TextfileTarget): Source {
  const folder = new Folder(target);
  return { ask: oneAtATime(() => folder.read()) };
}
