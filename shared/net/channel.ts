import type { Socket } from "node:net";
import { ByteWriter } from "../wire/bytes.ts";

const LENGTH_BYTES = 4;

export interface ChannelListener {
  message(bytes: Buffer): void;
  closed(): void;
}

/** Whole messages over a connection, each behind its length. */
export class Channel {
  readonly #socket: Socket;
  readonly #mostBytes: number;
  readonly #refused: (reason: string) => void;
  #listener: ChannelListener | undefined;
  /** The start of a message that has not all come, and how long that must get before it is worth another look. */
  #partial: ByteWriter | undefined;
  #needed = 0;
  /** The socket's stream is flowing and holds nothing, so what is read can go past it. */
  #isFlowing = false;
  #isEnded = false;

  /** A message over `mostBytes` ends the connection, and `refused` is told. */
  constructor(socket: Socket, mostBytes: number, refused: (reason: string) => void) {
    this.#socket = socket;
    this.#mostBytes = mostBytes;
    this.#refused = refused;
    socket.setTimeout(0).setNoDelay();
    socket.on("error", () => {});
    socket.on("end", () => socket.destroy());
    socket.on("close", () => this.#listener?.closed());
  }

  /** Call it once, and at once. */
  listen(listener: ChannelListener): void {
    this.#listener = listener;
    const socket = this.#socket;
    socket.on("data", (bytes: Buffer) => {
      this.#isFlowing = socket.readableLength === 0 && !socket.isPaused();
      this.#take(bytes);
    });
    // The stream costs more for a small message than decrypting it does, and Node's `onread` is not open to servers.
    const push = socket.push.bind(socket);
    socket.push = (bytes: Buffer | null): boolean => {
      if (!this.#isFlowing || bytes === null) return push(bytes);
      this.#take(bytes);
      return true;
    };
  }

  send(bytes: Uint8Array): void {
    if (!this.#socket.writable) return;
    const framed = Buffer.allocUnsafe(LENGTH_BYTES + bytes.length);
    framed.set(bytes, framed.writeUInt32LE(bytes.length));
    this.#socket.write(framed);
  }

  /** How much the far end has not taken yet. */
  get unsentBytes(): number {
    return this.#socket.writableLength;
  }

  /** Messages that have been read already still come. */
  pause(): void {
    this.#isFlowing = false;
    this.#socket.pause();
  }

  resume(): void {
    this.#socket.resume();
  }

  /** Closes once the far end has taken all that was sent, or else after `withinMs`. */
  finish(withinMs: number): void {
    const timer = setTimeout(() => this.terminate(), withinMs);
    this.#socket.once("close", () => clearTimeout(timer)).end();
  }

  terminate(): void {
    this.#isEnded = true;
    this.#socket.destroy();
  }

  #take(bytes: Buffer): void {
    if (this.#partial) {
      this.#partial.raw(bytes);
      if (this.#partial.length < this.#needed) return;
      bytes = this.#partial.view();
      this.#partial = undefined;
    }
    for (let at = 0; at < bytes.length && !this.#isEnded;) {
      const length = at + LENGTH_BYTES <= bytes.length ? bytes.readUInt32LE(at) : 0;
      if (length > this.#mostBytes) {
        this.#refused(`a message of ${length} bytes is over the limit of ${this.#mostBytes}`);
        return this.terminate();
      }
      const end = at + LENGTH_BYTES + length;
      if (end > bytes.length) {
        this.#needed = end - at;
        return (this.#partial = new ByteWriter()).raw(bytes.subarray(at));
      }
      this.#listener!.message(bytes.subarray(at + LENGTH_BYTES, end));
      at = end;
    }
  }
}
