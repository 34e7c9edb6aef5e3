// The demo's stand-in for a web server. The agent starts it again in a session of its own, out of the demo's reach, so
// each copy holds a connection to the demo and lives only as long as that.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { connect, createServer, type Server } from "node:net";
import { join } from "node:path";
import { socketAddress } from "../../collector/api/socket-address.ts";
import { killGroup } from "../../shared/process-group.ts";
import { SAMPLE_PORT } from "./addresses.ts";
import type { Reaper } from "./reaper.ts";

export const SAMPLE_NAME = "sample";
export const SAMPLE_BODY = "The sample service is well.";

export const samplePidFile = (folder: string): string => join(folder, "sample.pid");

export async function runSampleService(folder: string, address: string): Promise<void> {
  const lifeline = connect(socketAddress(folder).path)
    .on("error", () => {})
    .on("close", () => process.exit());
  lifeline.write(String(process.pid));
  await once(lifeline, "data");
  const server = createHttpServer((_, response) => response.end(`${SAMPLE_BODY}\n`));
  // The copy before this one may not have let go of the port yet.
  server.on("error", () => setTimeout(() => server.listen(SAMPLE_PORT, address), 50));
  server.listen(SAMPLE_PORT, address, () => writeFileSync(samplePidFile(folder), `${process.pid}\n`));
}

/** The demo's end of those connections. A new copy ends the last, which may be frozen and so cannot leave by itself. */
export async function holdSampleService(folder: string, reaper: Reaper): Promise<Server> {
  let current: number | undefined;
  const server = createServer((socket) => {
    const closed = new Promise((resolve) => socket.on("error", () => {}).on("close", resolve));
    socket.once("data", (text) => {
      const pid = Number(text.toString());
      if (!(pid > 1)) return void socket.destroy();
      if (current !== undefined) killGroup({ pid: current });
      current = pid;
      reaper.adopt(pid, closed);
      void closed.then(() => (current = current === pid ? undefined : current));
      socket.write("go");
    });
  });
  await once(server.listen(socketAddress(folder).path), "listening");
  return server.unref();
}
