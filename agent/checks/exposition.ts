// Prometheus' text format 0.0.4, with the parts of OpenMetrics that exporters send unasked.
import { METRIC_TYPES, type MetricType } from "../../shared/facts/metrics.ts";
import type { MetricList } from "./metric-list.ts";

const LONGEST_LINE = 64 * 1024;
const MOST_FAMILIES = 50_000;

const TYPE_LINE = /^#\s+TYPE\s+(\S+)\s+(\S+)/;
const NAME = /^[a-zA-Z_:][\w:]*/;
const LABEL = /\s*([a-zA-Z_]\w*)\s*=\s*"((?:[^"\\]|\\.)*)"\s*(?:,|(?=\}))/suy;
/** The value, then perhaps a timestamp and an exemplar. */
const REST = /^\s*(\S+)(?:\s+[+-]?\d+(?:\.\d*)?(?:e[+-]?\d+)?)?(?:\s+#.*)?$/is;
const NUMBER = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
const NOT_FINITE = /^(?:nan|[+-]?inf(?:inity)?)$/i;
const PART = /_(bucket|sum|count|total)$/;

const escapes: Record<string, string> = { n: "\n", "\\": "\\", '"': '"' };

/** Reads a document as it arrives, and keeps only what the list takes. It throws at the first faulty line. */
export class ExpositionReader {
  readonly #list: MetricList;
  readonly #types = new Map<string, MetricType>();
  #unfinished = "";
  #line = 0;
  #last: { name: string; type: MetricType; isWanted: boolean } | undefined;

  constructor(list: MetricList) {
    this.#list = list;
  }

  take(text: string): void {
    const lines = `${this.#unfinished}${text}`.split("\n");
    this.#unfinished = lines.pop()!;
    for (const line of lines) this.#read(line);
    if (this.#unfinished.length > LONGEST_LINE) this.#read(this.#unfinished);
  }

  /** For a document that is known to be whole, whose last line may then lack its line break. */
  end(): void {
    this.take("\n");
  }

  #read(raw: string): void {
    this.#line++;
    if (raw.length > LONGEST_LINE) throw this.#fault(raw, "is over the limit of 64 KiB");
    const line = raw.trim();
    if (line === "") return;
    if (line.startsWith("#")) return this.#comment(line);
    const name = NAME.exec(line)?.[0];
    if (name === undefined || !/^[\s{]/.test(line.slice(name.length))) {
      throw this.#fault(line, "is not a metric's name (letters, digits, _ and :) and a value");
    }
    if (this.#last?.name !== name) this.#last = this.#classify(name);
    if (!this.#last.isWanted) return;

    const { labels, rest } = this.#labels(line, name.length);
    const text = REST.exec(rest)?.[1] ?? "";
    if (!NUMBER.test(text) && !NOT_FINITE.test(text)) {
      throw this.#fault(line, "must end in one number, with a decimal point and no unit");
    }
    const value = Number(text);
    this.#list.add({ name, labels, type: this.#last.type, value: Number.isFinite(value) ? value : NaN });
  }

  #comment(line: string): void {
    const [, family, given] = TYPE_LINE.exec(line) ?? [];
    if (family === undefined) return;
    if (this.#types.size >= MOST_FAMILIES) throw this.#fault(line, `is past the limit of ${MOST_FAMILIES} metrics`);
    this.#types.set(family, METRIC_TYPES.find((type) => type === given!.toLowerCase()) ?? "untyped");
    this.#last = undefined;
  }

  #classify(name: string): { name: string; type: MetricType; isWanted: boolean } {
    const own = this.#types.get(name);
    const stem = name.replace(PART, "");
    const ofStem = this.#types.get(stem);
    const isPart = name.endsWith("_total") ? ofStem === "counter" : ofStem === "histogram" || ofStem === "summary";
    const [family, type] = !own && isPart ? [stem, ofStem!] : [name, own ?? "untyped"];
    return { name, type, isWanted: this.#list.wants(name, family) };
  }

  #labels(line: string, from: number): { labels: Record<string, string>; rest: string } {
    const inner = line.slice(from).trimStart();
    if (!inner.startsWith("{")) return { labels: {}, rest: inner };
    const pairs = new Map<string, string>();
    let at = (LABEL.lastIndex = 1);
    for (let match; (match = LABEL.exec(inner)); at = LABEL.lastIndex) {
      // Names that start with two underscores are reserved, in Prometheus and here.
      const key = match[1]!.replace(/^__/, "exported__");
      if (pairs.has(key)) throw this.#fault(line, `has the label "${key}" twice`);
      pairs.set(
        key,
        match[2]!.replaceAll(/\\(.)/gs, (whole, character: string) => escapes[character] ?? whole),
      );
    }
    const tail = inner.slice(at).trimStart();
    if (!tail.startsWith("}")) throw this.#fault(line, 'must have its labels as {name="value",…}');
    // An empty label is the same as none.
    const labels = [...pairs].filter(([, value]) => value !== "").sort(([a], [b]) => (a < b ? -1 : 1));
    return { labels: Object.fromEntries(labels), rest: tail.slice(1) };
  }

  #fault(line: string, cause: string): Error {
    return new Error(`line ${this.#line} ${cause}: ${line.slice(0, 60)}`);
  }
}
