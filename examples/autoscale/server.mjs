// A service to try deployments with. Each request but the health check takes 10 ms of CPU.
import { createServer } from "node:http";
import { hostname } from "node:os";

const port = Number(process.argv[2]);

function work(ms) {
  const since = process.cpuUsage();
  for (let used = 0; used < ms * 1000;) {
    const { user, system } = process.cpuUsage(since);
    used = user + system;
  }
}

const server = createServer((request, response) => {
  if (request.url !== "/health") work(10);
  response.end(`${hostname()}:${port}\n`);
}).listen(port);

// The requests that it has taken are answered before it ends.
process.once("SIGTERM", () => server.close());
