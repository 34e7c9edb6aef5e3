import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { Agent, get, type RequestOptions } from "node:http";
import { join } from "node:path";
import { promisify } from "node:util";
import { socketAddress } from "../../../collector/api/socket-address.ts";
import { Daemon, until } from "../../support/daemons.ts";

const execute = promisify(execFile);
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

/**
 * Asks again and again for about `forMs`, and gives the ms of each. It uses curl, since Node would spend half a core on
 * collecting the garbage of large answers, and take that from the server.
 */
async function timesOver({ socketPath, hostname, port, path }: RequestOptions, forMs: number): Promise<number[]> {
  const flags = ["--silent", "--show-error", "--fail", "--fail-early", "--noproxy", "*", "--output", "/dev/null"];
  if (socketPath) flags.push("--unix-socket", socketPath);
  const url = `http://${socketPath ? "localhost" : `${hostname}:${port}`}${path}`;
  const times: number[] = [];
  for (const end = performance.now() + forMs; times.length === 0 || performance.now() < end;) {
    // Each number of the range is one more request on the same connection.
    const count = Math.max(1, Math.floor(forMs / 4 / (times.at(-1) ?? Infinity)));
    const { stdout } = await execute("curl", [...flags, "--write-out", "%{time_total} ", `${url}#[1-${count}]`]);
    for (const seconds of stdout.trim().split(" ")) times.push(1000 * Number(seconds));
  }
  return times;
}

const ROUNDS = 4;

/**
 * Each server's first answer and its time, and its times once it has had `forMs` to warm up. They take turns, so that
 * a slow spell of the machine falls on all.
 */
export async function repeated(requests: readonly RequestOptions[], forMs: number) {
  const results: { answer; firstMs: number; warm: number[] }[] = [];
  for (const request of requests) {
    const { ms, pieces } = await timed(request);
    await timesOver(request, forMs - ms);
    results.push({ answer: JSON.parse(Buffer.concat(pieces).toString()), firstMs: ms, warm: [] });
  }
  for (let round = 0; round < ROUNDS; round++) {
    for (const [at, request] of requests.entries())
      results[at]!.warm.push(...(await timesOver(request, forMs / ROUNDS)));
  }
  return results;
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
