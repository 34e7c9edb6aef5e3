import type { Duplex } from "node:stream";
import type { WebSocket } from "ws";
import * as z from "zod";
import type { Log } from "../../../shared/log.ts";
import { messageOf } from "../../../shared/refusal.ts";
import type { Broadcast } from "./broadcast.ts";
import { noChanges, type Changes, type Feed } from "./feed.ts";
import { subscription, type LiveMessage, type Topic } from "./protocol.ts";

/** A viewer that falls this far behind is dropped. The page reconnects and is sent the present. */
export const MOST_WAITING_BYTES = 4 * 1024 * 1024;
const PING_EVERY_MS = 30_000;
const MOST_MESSAGES_PER_TICK = 100;
const POLICY_VIOLATION = 1008;
const INTERNAL_ERROR = 1011;
const LOGGED_OUT = 4001;

const topics = subscription.keyof().options;

/** One WebSocket and what it has subscribed to. */
export class Viewer {
  readonly #socket: WebSocket;
  readonly #stream: Duplex;
  readonly #broadcast: Broadcast;
  readonly #isAllowed: () => boolean;
  readonly #log: Log;
  readonly #feeds = new Map<Topic, { wish: string; feed: Feed }>();
  #longest = 0;
  #messages = 0;
  #answered = true;
  #waking: NodeJS.Timeout | undefined;
  #caughtUpAt = -Infinity;

  constructor(socket: WebSocket, stream: Duplex, broadcast: Broadcast, isAllowed: () => boolean, log: Log) {
    this.#log = log;
    this.#socket = socket;
    this.#stream = stream;
    this.#broadcast = broadcast;
    this.#isAllowed = isAllowed;
    const pinger = setInterval(() => {
      if (!this.#answered) return socket.terminate();
      this.#answered = false;
      socket.ping();
    }, PING_EVERY_MS);
    socket.on("pong", () => (this.#answered = true));
    socket.on("message", (data: Buffer) => this.#guarded(() => this.#receive(data.toString())));
    // ws has already closed with the fitting code, such as 1009 for an oversize frame.
    socket.on("error", () => {});
    socket.on("close", () => {
      clearInterval(pinger);
      clearTimeout(this.#waking);
      for (const { feed } of this.#feeds.values()) feed.stop?.();
    });
    this.#send(broadcast.summary());
  }

  update(changes: Changes, summary: string | undefined): void {
    if (changes.tick) this.#messages = 0;
    if (summary) this.#send(summary);
    this.#guarded(() => this.#feeds.forEach(({ feed }) => feed.update(changes)));
  }

  /** Feeds read the database. If that fails it costs this connection, as it would cost a request, and not the collector. */
  #guarded(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.#log.error(`the live view cannot be served: ${messageOf(error)}`);
      this.#socket.close(INTERNAL_ERROR, "the collector failed to answer; its log says why");
    }
  }

  /** News after a lull goes out at once. Only what follows it closely is gathered, for half a round. */
  readonly #wake = (): void => {
    this.#waking ??= setTimeout(
      () => {
        this.#waking = undefined;
        this.#caughtUpAt = performance.now();
        this.#guarded(() => this.#feeds.forEach(({ feed }) => feed.catchUp?.()));
      },
      Math.max(1, Math.round(this.#caughtUpAt + this.#broadcast.gatherMs / 2 - performance.now())),
    );
  };

  readonly #send = (message: LiveMessage | string): void => {
    if (this.#socket.readyState !== this.#socket.OPEN) return;
    if (!this.#isAllowed()) return this.#socket.close(LOGGED_OUT, "the session or token has ended");
    // One long list on a slow line is not falling behind, and would be sent again after a reconnect.
    if (this.#socket.bufferedAmount > MOST_WAITING_BYTES + this.#longest) return this.#socket.terminate();
    const text = typeof message === "string" ? message : JSON.stringify(message);
    this.#longest = Math.max(this.#longest, Buffer.byteLength(text));
    // One write for all that is sent in one go, such as a round's messages or a frame's samples.
    if (this.#stream.writableCorked === 0) {
      this.#stream.cork();
      process.nextTick(() => this.#stream.uncork());
    }
    this.#socket.send(text);
  };

  #receive(text: string): void {
    if (this.#socket.readyState !== this.#socket.OPEN) return;
    if (++this.#messages > MOST_MESSAGES_PER_TICK)
      return this.#refuse(`over ${MOST_MESSAGES_PER_TICK} messages a second`);
    let input: unknown;
    try {
      input = JSON.parse(text);
    } catch {
      return this.#refuse("a subscription is a JSON object");
    }
    const { data: wishes, error } = subscription.safeParse(input);
    if (error) return this.#refuse(`${z.core.toDotPath(error.issues[0]!.path)}: ${error.issues[0]!.message}`);
    for (const topic of topics) {
      const wish = wishes[topic];
      const running = this.#feeds.get(topic);
      if (running?.wish === JSON.stringify(wish)) continue;
      running?.feed.stop?.();
      this.#feeds.delete(topic);
      if (!wish) continue;
      const feed = this.#broadcast.feed(topic, wish, this.#send, this.#wake);
      this.#feeds.set(topic, { wish: JSON.stringify(wish), feed });
      feed.update({ ...noChanges(), tick: true });
    }
  }

  /** A close frame has room for 123 bytes. */
  #refuse(reason: string): void {
    this.#socket.close(POLICY_VIOLATION, reason.replaceAll(/[^ -~]/g, "?").slice(0, 123));
  }
}
