import { request as plainRequest, type IncomingMessage } from "node:http";
import { request as tlsRequest } from "node:https";
import { TLSSocket } from "node:tls";
import type { HttpTarget, Request } from "../../../shared/checks/check.ts";
import type { Source } from "../source.ts";
import { authoritiesOf, chainExpiry } from "./trust.ts";

const MOST_BODY_BYTES = 1024 * 1024;

export function get(target: Request, over: AbortSignal, headers?: Record<string, string>): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    const options = {
      // A connection kept from the last attempt would hide a server that accepts no new ones.
      agent: false,
      headers: { "user-agent": "wakeherd", ...headers, ...target.headers },
      ca: authoritiesOf(target),
      rejectUnauthorized: target.verifyCertificate ?? true,
    };
    const request = (target.url.protocol === "https:" ? tlsRequest : plainRequest)(target.url, options, resolve);
    over.addEventListener("abort", () => request.destroy());
    request.on("error", reject).end();
  });
}

async function faultInBody(response: IncomingMessage, text: string): Promise<string | undefined> {
  const wanted = Buffer.from(text);
  let tail = Buffer.alloc(0);
  let room = MOST_BODY_BYTES;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    const window = Buffer.concat([tail, chunk.subarray(0, room)]);
    room -= chunk.length;
    tail = window.subarray(-wanted.length);
    if (window.includes(wanted)) return undefined;
    if (room <= 0) return "the first MiB of the body lacks the expected text";
  }
  return "the body lacks the expected text";
}

export function httpSource(target: HttpTarget): Source {
  return {
    async ask(over) {
      const response = await get(target, over);
      const { statusCode: status = 0, socket } = response;
      const answer = { status, ...(socket instanceof TLSSocket && chainExpiry(socket)) };
      const passes = target.status?.includes(status) ?? (status >= 200 && status < 400);
      if (!passes) return { ...answer, problem: `status ${status}` };
      if (target.body === undefined) return answer;
      return { ...answer, problem: await faultInBody(response, target.body).catch(() => "the body was cut short") };
    },
  };
}
