import { spawn } from "node:child_process";
import { once } from "node:events";
import { Agent, request, type IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { finished } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { callCollector } from "../../cli/client.ts";
import { socketAddress } from "../../collector/api/socket-address.ts";
import { BIN } from "../support/daemons.ts";
import { changes, commandLines, everyGet, searches, type Call } from "./route-calls.ts";
import { row, type Row } from "./row.ts";

const TRIALS = 3;
const PING_EVERY_MS = 2;
const PING: Call = { method: "GET", path: "/api/session" };

export async function runNode(args: string[], env: NodeJS.ProcessEnv): Promise<void> {
  // Node reads extra certificates at every start, which is the machine's cost and not the command's.
  const child = spawn(process.execPath, args, {
    env: { PATH: process.env.PATH, ...env },
    stdio: ["ignore", "ignore", 2],
  });
  const [status] = (await once(child, "close")) as [number | null];
  if (status !== 0) throw new Error(`${args.join(" ")} ended with status ${status}`);
}

/**
 * Times each route and command. The collector's longest stall is the longest that a trivial request, sent again and
 * again meanwhile, waits for its answer. Run it in a process of its own, so that nothing else delays that one.
 */
export async function timeAll(data: string, nodes: number): Promise<Row[]> {
  const address = socketAddress(data);
  const agent = new Agent({ keepAlive: true });
  const send = async ({ method, path, query, body }: Call, trial = 0): Promise<void> => {
    const place = `${path}?${new URLSearchParams(query).toString()}`;
    const asking = request({ socketPath: address.path, agent, method, path: place });
    const [answer] = (await once(asking.end(body && JSON.stringify(body(trial))), "response")) as [IncomingMessage];
    if (answer.statusCode !== 200) throw new Error(`${method} ${place}: ${answer.statusCode} ${await text(answer)}`);
    await finished(answer.resume());
  };
  const longestWait = async (signal: AbortSignal): Promise<number> => {
    let longest = 0;
    for (; !signal.aborted; await sleep(PING_EVERY_MS)) {
      const start = performance.now();
      await send(PING);
      longest = Math.max(longest, performance.now() - start);
    }
    return longest;
  };

  const rows: Row[] = [];
  const time = async (what: string, work: (trial: number) => Promise<void>, aftermathMs = 0): Promise<void> => {
    const [times, stalls]: number[][] = [[], []];
    for (let trial = 0; trial < TRIALS; trial++) {
      const [done, start] = [new AbortController(), performance.now()];
      const working = work(trial).then(() => sleep(aftermathMs, times.push(performance.now() - start)));
      const [stall] = await Promise.all([longestWait(done.signal), working.finally(() => done.abort())]);
      stalls.push(stall);
    }
    const quantity = `${what}, ${nodes.toLocaleString("en")} nodes`;
    rows.push(row({ quantity, unit: "ms", ours: times }));
    rows.push(row({ quantity: `${quantity}: the collector's longest stall`, unit: "ms", ours: stalls }));
  };

  await time("Nothing for a second", () => sleep(1000));
  for (const call of [...changes(nodes), ...everyGet(await callCollector({ data }, "/openapi.json")), ...searches]) {
    const what = `${call.method} ${call.path}${call.note ? ` (${call.note})` : ""}`;
    await time(what, (trial) => send(call, trial), call.aftermathMs);
  }
  for (const line of commandLines(nodes)) {
    await time(`wakeherd ${line}`, () => runNode([BIN, ...line.split(" ")], { WAKEHERD_DATA: data }));
  }
  agent.destroy();
  address.release();
  return rows;
}
