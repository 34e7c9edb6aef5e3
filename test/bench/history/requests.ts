import { writeFileSync } from "node:fs";
import { Agent, get, type RequestOptions } from "node:http";
import { join } from "node:path";
import { socketAddress } from "../../../collector/api/socket-address.ts";
import { Daemon, until } from "../../support/daemons.ts";

const agent = new Agent({ keepAlive: true });

/** The ms until the last byte of the answer. Its pieces are not joined, which would hold up the caller's other requests. */
export function timed(request: RequestOptions): Promise<{ ms: number; pieces: Buffer[] }> {
  const began = performance.now();
  return new Promise((resolve, reject) => {
    get({ ...request, agent }, (response) => {
      const pieces: Buffer[] = [];
      response.on("data", (piece: Buffer) => pieces.push(piece)).on("error", reject);
      response.on("end", () => {
        if (response.statusCode === 200) resolve({ ms: performance.now() - began, pieces });
        else reject(new Error(`${request.path} answered ${Buffer.concat(pieces).toString()}`));
      });
    }).on("error", reject);
  });
}

/** The first answer and its time, and the times of a server that has had `forMs` to warm up. */
export async function repeated(request: RequestOptions, forMs: number) {
  const first = await timed(request);
  for (const end = performance.now() + forMs - first.ms; performance.now() < end;) await timed(request);
  const warm: number[] = [];
  for (const end = performance.now() + forMs / 2; warm.length < 3 || performance.now() < end;) {
    warm.push((await timed(request)).ms);
  }
  return { answer: JSON.parse(Buffer.concat(first.pieces).toString()), firstMs: first.ms, warm };
}

/** How long the collector takes at most to answer something small, until `work` is done. */
export async function longestWait(socketPath: string, work: Promise<unknown>): Promise<number> {
  let [isRunning, longest] = [true, 0];
  const done = work.finally(() => (isRunning = false));
  done.catch(() => {});
  do longest = Math.max(longest, (await timed({ socketPath, path: "/api/nodes/n1" })).ms);
  while (isRunning);
  await done;
  return longest;
}

/** Runs a collector on a data folder in which n1 is declared, for as long as `use` takes. */
export async function withCollector<Result>(
  data: string,
  use: (socketPath: string) => Promise<Result>,
): Promise<Result> {
  const config = join(data, "bench.json");
  writeFileSync(config, JSON.stringify({ view: { listen: "127.0.0.1:0" } }));
  const collector = new Daemon(["collector", "--data", data, "--address", "127.0.0.1", "--config", config]);
  const socketPath = socketAddress(data).path;
  try {
    await until("the collector answers", () => timed({ socketPath, path: "/api/nodes/n1" }));
    return await use(socketPath);
  } finally {
    agent.destroy();
    await collector.stop();
  }
}
