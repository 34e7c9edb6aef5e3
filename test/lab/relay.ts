import { connect, type Server } from "node:net";

/** Passes each connection that the server accepts to a port on this process's loopback. */
export function relay(server: Server, port: number): void {
  server.on("connection", (near) => {
    const far = connect({ port, host: "127.0.0.1", noDelay: true });
    near.setNoDelay().on("error", () => far.destroy());
    far.on("error", () => near.destroy());
    near.pipe(far).pipe(near);
  });
}
