import { once } from "node:events";
import { createServer, type AddressInfo, type Server } from "node:net";
import { labFile, type Holder } from "./holder.ts";
import { relay } from "./relay.ts";

// A listening socket stays in the network where it was made, whichever process accepts on it. So passing one between
// the test and a process in the host's network links a single port, and opens no route.

function farEnd(holder: Holder, host: string) {
  const node = [process.execPath, "--import", labFile("../../node_modules/tsx/dist/loader.mjs")];
  const command = ["nsenter", `--net=/run/netns/${host}`, ...node, labFile("tunnel-main.ts")];
  return holder.spawn(command, ["ignore", "ignore", "inherit", "ipc"]);
}

export async function reachPort(holder: Holder, host: string, port: number): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const near = (server.address() as AddressInfo).port;
  const child = farEnd(holder, host);
  child.send(port, server);
  await once(child, "message");
  server.close();
  return near;
}

export async function offerPort(holder: Holder, host: string, port: number): Promise<void> {
  const child = farEnd(holder, host);
  child.send(port);
  const [, server] = (await once(child, "message")) as [unknown, Server];
  relay(server, port);
  child.once("exit", () => server.close());
}
