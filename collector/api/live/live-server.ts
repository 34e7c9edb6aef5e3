import { STATUS_CODES, type IncomingMessage, type Server } from "node:http";
import type { Duplex } from "node:stream";
import { HTTPException } from "hono/http-exception";
import { WebSocketServer, type WebSocket } from "ws";
import { withoutRepeats, type Log } from "../../../shared/log.ts";
import { messageOf } from "../../../shared/refusal.ts";
import type { Core } from "../../core.ts";
import { Broadcast } from "./broadcast.ts";
import type { ActionSource } from "./scene.ts";
import { Viewer } from "./viewer.ts";

const MOST_VIEWERS = 500;
const MOST_FRAME_BYTES = 16 * 1024;

/** Throws an `HTTPException`, or gives a test of whether the caller is still allowed in. */
export type Admit = (request: IncomingMessage) => () => boolean;

function refuse(socket: Duplex, { status, message }: HTTPException): void {
  const head = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nconnection: close\r\ncontent-type: application/json`;
  socket.on("error", () => {}).end(`${head}\r\n\r\n${JSON.stringify({ error: message })}`, () => socket.destroy());
}

/** The WebSocket at /api/live. */
export class LiveServer {
  readonly #core: Core;
  readonly #log: Log;
  readonly #actions: ActionSource;
  readonly #sockets = new WebSocketServer({ noServer: true, maxPayload: MOST_FRAME_BYTES });
  readonly #viewers = new Set<Viewer>();
  #broadcast: Broadcast | undefined;

  constructor(core: Core, actions: ActionSource) {
    this.#core = core;
    this.#log = withoutRepeats(core.log);
    this.#actions = actions;
    actions.on("change", (action) => this.#broadcast?.noteAction(action));
  }

  attach(server: Server, admit: Admit): void {
    server.on("upgrade", (request, socket, head) => {
      try {
        const url = URL.parse(request.url ?? "", "http://collector");
        if (url?.pathname !== "/api/live") throw new HTTPException(404, { message: "the WebSocket is at /api/live" });
        const isAllowed = admit(request);
        if (this.#viewers.size >= MOST_VIEWERS) {
          throw new HTTPException(503, { message: `the limit is ${MOST_VIEWERS} viewers at once` });
        }
        this.#sockets.handleUpgrade(request, socket, head, (webSocket) => this.#welcome(webSocket, socket, isAllowed));
      } catch (error) {
        if (error instanceof HTTPException) return refuse(socket, error);
        this.#log.error(`the live view cannot be served: ${messageOf(error)}`);
        socket.destroy();
      }
    });
  }

  close(): void {
    this.#stopBroadcast();
    this.#sockets.close();
    for (const socket of this.#sockets.clients) socket.terminate();
  }

  #welcome(socket: WebSocket, stream: Duplex, isAllowed: () => boolean): void {
    this.#broadcast ??= new Broadcast(this.#core, this.#actions, (changes, summary) => {
      for (const viewer of this.#viewers) viewer.update(changes, summary);
    });
    const viewer = new Viewer(socket, stream, this.#broadcast, isAllowed, this.#log);
    this.#broadcast.viewers = this.#viewers.add(viewer).size;
    socket.on("close", () => {
      this.#viewers.delete(viewer);
      if (this.#broadcast) this.#broadcast.viewers = this.#viewers.size;
      if (this.#viewers.size === 0) this.#stopBroadcast();
    });
  }

  #stopBroadcast(): void {
    this.#broadcast?.stop();
    this.#broadcast = undefined;
  }
}
