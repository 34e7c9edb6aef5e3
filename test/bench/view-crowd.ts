import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { WebSocket } from "ws";
import { USUAL_FACTS } from "../../collector/api/live/fact-spec.ts";
import type { Subscription } from "../../collector/api/live/protocol.ts";
import { STAMP_FACT, STAMP_MODULUS } from "./view-in-page.ts";

const facts = [...Object.values(USUAL_FACTS), STAMP_FACT];
/** Picking the stamps out of the text spares the machine a parser for each viewer, which real ones bring along. */
const STAMP = new RegExp(`"${STAMP_FACT}":\\[?\\{"params":\\{\\},"value":(\\d+)`, "g");

/** Six in ten watch a stretch of the table of their own, two the heat map, and two a node. */
function wishOf(viewer: number, viewers: number, nodes: number): Subscription {
  const place = Math.floor((viewer * nodes) / viewers);
  const above = { overview: {}, causes: { each: 1, limit: 3 } };
  if (viewer % 5 === 0) return { node: { name: `generated${place}`, facts } };
  if (viewer % 5 === 1) return { ...above, map: { fact: USUAL_FACTS.cpu, group: "domain" } };
  return { ...above, fleet: { facts, offset: place, limit: 150 } };
}

/** Watches as pages do. It gives the delay of each reading after the first seconds, and how many viewers lasted. */
export async function crowd({ url, token, viewers, nodes, settleMs, forMs }) {
  const delays: number[] = [];
  let isTiming = false;
  const sockets: WebSocket[] = [];
  for (let viewer = 0; viewer < viewers; viewer++) {
    const socket = new WebSocket(url, { headers: { authorization: `Bearer ${token}` } });
    socket.on("message", (data: Buffer) => {
      if (!isTiming) return;
      for (const [, stamp] of data.toString("latin1").matchAll(STAMP))
        delays.push((Date.now() - Number(stamp)) % STAMP_MODULUS);
    });
    await once(socket, "open");
    socket.send(JSON.stringify(wishOf(viewer, viewers, nodes)));
    sockets.push(socket);
  }
  await sleep(settleMs);
  isTiming = true;
  await sleep(forMs);
  return { delays, lasted: sockets.filter(({ readyState }) => readyState === WebSocket.OPEN).length };
}
