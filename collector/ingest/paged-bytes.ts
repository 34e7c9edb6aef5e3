import type { Footprint } from "../../shared/footprint.ts";
import { ByteWriter } from "../../shared/wire/bytes.ts";

export const PAGE_BYTES = 4096;
const MOST_SPARE_PAGES = 4096;
const LONGEST_VARINT = 8;

const spare: ByteWriter[] = [];
const emptyPage = (): ByteWriter => spare.pop() ?? new ByteWriter(Buffer.allocUnsafeSlow(PAGE_BYTES));

/**
 * Bytes that wait a while, in pages that are used again. V8 forces a full garbage collection for every 64 MB of
 * buffers that do not die young, and in a large fleet that holds up the event loop for over 100 ms.
 */
export class PagedBytes {
  length = 0;
  #last = emptyPage();
  readonly #pages = [this.#last];

  /** Bytes behind their length, as `ByteWriter` writes them. */
  delimited(bytes: Uint8Array): void {
    if (this.#last.length + LONGEST_VARINT > PAGE_BYTES) this.#turnPage();
    const before = this.#last.length;
    this.#last.varint(bytes.length);
    this.length += this.#last.length - before;
    this.raw(bytes);
  }

  raw(bytes: Uint8Array): this {
    this.length += bytes.length;
    for (let room = PAGE_BYTES - this.#last.length; bytes.length > room; room = PAGE_BYTES) {
      this.#last.raw(bytes.subarray(0, room));
      bytes = bytes.subarray(room);
      this.#turnPage();
    }
    this.#last.raw(bytes);
    return this;
  }

  copy(): Buffer {
    return Buffer.concat(this.#pages.map((page) => page.view()));
  }

  /** Gives the pages to others, so it must not be used again. Without this call they are only garbage. */
  release(): void {
    for (const page of this.#pages.splice(0)) {
      page.length = 0;
      if (spare.length < MOST_SPARE_PAGES) spare.push(page);
    }
  }

  mark(footprint: Footprint): void {
    footprint.add(this);
    this.#last.mark(footprint);
  }

  #turnPage(): void {
    this.#pages.push((this.#last = emptyPage()));
  }
}
