import { readFileSync } from "node:fs";
import { request as plainRequest } from "node:http";
import { request as tlsRequest } from "node:https";
import { connect } from "node:net";
import { formatDuration } from "../../shared/duration.ts";
import { codeOf, messageOf } from "../../shared/refusal.ts";
import type { CheckConfig, HttpTarget, TcpTarget } from "./config.ts";

export interface Attempt {
  /** Why it did not pass. */
  problem?: string;
  /** The fault was the agent's own, so the attempt says nothing about the target. */
  inconclusive?: boolean;
  latencyMs?: number;
  status?: number;
}

interface Exchange {
  answered(answer: Attempt): void;
  failed(error: unknown): void;
}

const MOST_BODY_BYTES = 1024 * 1024;
const OUT_OF_RESOURCES = new Set(["EMFILE", "ENFILE", "ENOMEM", "ENOBUFS"]);

function askTcp(target: TcpTarget, exchange: Exchange): { destroy(): void } {
  return connect(target, () => exchange.answered({})).on("error", (error) => exchange.failed(error));
}

function askHttp(target: HttpTarget, exchange: Exchange): { destroy(): void } {
  const options = {
    // A connection kept from the last attempt would hide a server that accepts no new ones.
    agent: false,
    headers: { "user-agent": "wakeherd", ...target.headers },
    ca: target.caFile && readFileSync(target.caFile),
    rejectUnauthorized: target.verifyCertificate ?? true,
  };
  const request = (target.url.protocol === "https:" ? tlsRequest : plainRequest)(target.url, options, (response) => {
    const status = response.statusCode ?? 0;
    const answer = (problem?: string): void => exchange.answered({ status, problem });
    response.on("error", () => answer("the body was cut short"));
    if (!(target.status?.includes(status) ?? (status >= 200 && status < 400))) return answer(`status ${status}`);
    if (target.body === undefined) return answer();

    const wanted = Buffer.from(target.body);
    let tail = Buffer.alloc(0);
    let room = MOST_BODY_BYTES;
    response.on("data", (chunk: Buffer) => {
      const window = Buffer.concat([tail, chunk.subarray(0, Math.max(0, room))]);
      room -= chunk.length;
      tail = window.subarray(-wanted.length);
      if (window.includes(wanted)) answer();
      else if (room <= 0) answer("the first MiB of the body lacks the expected text");
    });
    response.on("end", () => answer("the body lacks the expected text"));
  });
  return request.on("error", (error) => exchange.failed(error)).end();
}

/** Tries a check once, and calls `done` once unless it is cancelled through the returned function. */
export function attempt({ target, timeoutMs, maxLatencyMs }: CheckConfig, done: (result: Attempt) => void): () => void {
  const began = performance.now();
  let connection: { destroy(): void } | undefined;
  let over = false;
  const cancel = (): void => {
    over = true;
    clearTimeout(timer);
    connection?.destroy();
  };
  const finish = (result: Attempt): void => {
    if (over) return;
    cancel();
    done(result);
  };
  const timer = setTimeout(() => finish({ problem: `no answer within ${formatDuration(timeoutMs)}` }), timeoutMs);
  const exchange: Exchange = {
    answered(answer) {
      const latencyMs = performance.now() - began;
      const slow = latencyMs > (maxLatencyMs ?? Infinity) ? `the answer took ${formatDuration(latencyMs)}` : undefined;
      finish({ ...answer, latencyMs, problem: answer.problem ?? slow });
    },
    failed: (error) => finish({ problem: messageOf(error), inconclusive: OUT_OF_RESOURCES.has(codeOf(error) ?? "") }),
  };
  try {
    connection = "url" in target ? askHttp(target, exchange) : askTcp(target, exchange);
  } catch (error) {
    queueMicrotask(() => finish({ problem: messageOf(error), inconclusive: true }));
  }
  return cancel;
}
