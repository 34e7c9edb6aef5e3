// WriteRequest of remote write 1.0. Nearly all of a request is labels that never change, so each metric's are encoded
// once and copied, which a protobuf library cannot do.
import type { Labels } from "../../shared/node.ts";
import { ByteWriter } from "../../shared/wire/bytes.ts";
import type { Metric } from "../metrics/metric.ts";

const [FIELD_1, FIELD_2] = [0x0a, 0x12];
const [SAMPLE_VALUE, SAMPLE_TIME] = [0x09, 0x10];
/** A series' length is filled in afterwards, as a varint padded to this width. */
const LENGTH_BYTES = 4;
const MOST_SAMPLE_BYTES = 20;
/** The NaN that says that a series has ended, in little-endian order. A JavaScript number would not keep its bits. */
const STALE = Buffer.from("020000000000f07f", "hex");

export function encodeLabels(labels: Labels, wanted = (_name: string): boolean => true): Uint8Array {
  const all = new ByteWriter();
  for (const name of Object.keys(labels).filter(wanted).sort()) {
    const label = new ByteWriter();
    label.varint(FIELD_1);
    label.delimited(Buffer.from(name));
    label.varint(FIELD_2);
    label.delimited(Buffer.from(labels[name]!));
    all.varint(FIELD_1);
    all.delimited(label.view());
  }
  return Uint8Array.from(all.view());
}

/** Builds one request after another. */
export class WriteRequest {
  samples = 0;
  length = 0;
  readonly #job: string;
  /** Each metric's labels that sort before and after the node's, which all start with `instance`. */
  readonly #labels = new WeakMap<Metric, [before: Uint8Array, after: Uint8Array]>();
  #buffer = Buffer.allocUnsafeSlow(0);
  #view = new DataView(this.#buffer.buffer);
  #seriesAt = 0;

  constructor(job: string) {
    this.#job = job;
  }

  /** Begins a series of up to `most` samples. `node` is from `encodeLabels`. */
  begin(metric: Metric, node: Uint8Array, most: number): void {
    const [before, after] = this.#labels.get(metric) ?? this.#encode(metric);
    const buffer = this.#room(1 + LENGTH_BYTES + before.length + node.length + after.length + most * MOST_SAMPLE_BYTES);
    let at = (this.#seriesAt = this.length);
    buffer[at] = FIELD_1;
    buffer.set(before, (at += 1 + LENGTH_BYTES));
    buffer.set(node, (at += before.length));
    buffer.set(after, (at += node.length));
    this.length = at + after.length;
  }

  /** NaN is sent as a stale marker. */
  sample(time: number, value: number): void {
    const buffer = this.#buffer;
    const start = this.length;
    buffer[start] = FIELD_2;
    buffer[start + 2] = SAMPLE_VALUE;
    if (Number.isNaN(value)) buffer.set(STALE, start + 3);
    else this.#view.setFloat64(start + 3, value, true);
    buffer[start + 11] = SAMPLE_TIME;
    let at = start + 12;
    for (; time > 0x7f; time = Math.floor(time / 0x80)) buffer[at++] = (time & 0x7f) | 0x80;
    buffer[at++] = time;
    buffer[start + 1] = at - start - 2;
    this.length = at;
    this.samples++;
  }

  end(): void {
    let length = this.length - this.#seriesAt - 1 - LENGTH_BYTES;
    for (let byte = 1; byte <= LENGTH_BYTES; byte++, length >>>= 7) {
      this.#buffer[this.#seriesAt + byte] = (length & 0x7f) | (byte < LENGTH_BYTES ? 0x80 : 0);
    }
  }

  /** The request so far, which is valid until the next series begins. */
  take(): { bytes: Buffer; samples: number } {
    const request = { bytes: this.#buffer.subarray(0, this.length), samples: this.samples };
    this.length = this.samples = 0;
    return request;
  }

  #encode(metric: Metric): [Uint8Array, Uint8Array] {
    const labels = { ...metric.labels, __name__: metric.name, job: this.#job };
    const before = encodeLabels(labels, (name) => name < "instance");
    const after = encodeLabels(labels, (name) => name > "instance");
    this.#labels.set(metric, [before, after]);
    return [before, after];
  }

  #room(more: number): Buffer {
    if (this.length + more > this.#buffer.length) {
      const larger = Buffer.allocUnsafeSlow(2 * (this.length + more));
      larger.set(this.#buffer.subarray(0, this.length));
      this.#buffer = larger;
      this.#view = new DataView(larger.buffer);
    }
    return this.#buffer;
  }
}
