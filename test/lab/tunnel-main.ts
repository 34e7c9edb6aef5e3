// The end of a tunnel that runs in a host's network. It is given a socket to accept on, or else makes one.
import { createServer, Server } from "node:net";
import { relay } from "./relay.ts";

process.on("message", (port: number, given) => {
  if (given instanceof Server) {
    relay(given, port);
    process.send!("relaying");
    return;
  }
  const made = createServer().listen(port, "127.0.0.1", () => process.send!("listening", made, {}, () => made.close()));
});
