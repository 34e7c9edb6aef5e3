import { existsSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { join } from "node:path";
import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { listening, tryOnce } from "../checks/rig.ts";
import { scratchFolder, startNode, startProcess } from "./node.ts";
import { selfSigned } from "./self-signed.ts";

function* endless() {
  for (;;) yield "x".repeat(65_536);
}

const pages = {
  "/ok": (response) => response.write("all he", () => setImmediate(() => response.end("althy"))),
  "/moved": (response) => response.writeHead(302, { location: "/broken" }).end(),
  "/broken": (response) => response.writeHead(503).end("healthy"),
  "/endless": (response) => Readable.from(endless()).pipe(response),
  "/cut": (response) => response.write("all", () => response.destroy()),
  "/stalls": (response) => response.write("all"),
  "/late": (response) => setTimeout(() => response.end(), 100),
  "/host": (response) => response.end(response.req.headers.host),
};

test.each([
  ["/ok", { body: "healthy" }, 200, undefined],
  ["/ok", { body: "ready" }, 200, "the body lacks the expected text"],
  ["/ok", { status: 204 }, 200, "status 200"],
  ["/moved", {}, 302, undefined],
  ["/broken", { body: "healthy" }, 503, "status 503"],
  ["/broken", { status: [200, 503] }, 503, undefined],
  ["/endless", {}, 200, undefined],
  ["/endless", { body: "healthy" }, 200, "the first MiB of the body lacks the expected text"],
  ["/cut", { body: "healthy" }, 200, "the body was cut short"],
  ["/stalls", { body: "healthy", timeout: "100ms" }, undefined, "no answer within 100ms"],
  ["/late", { maxLatency: "50ms" }, 200, expect.stringContaining("the answer took")],
  ["/host", { headers: { Host: "shop.example" }, body: "shop.example" }, 200, undefined],
])("%s with %j", async (path, settings, status, problem) => {
  const address = await listening(createServer((request, response) => pages[request.url](response)));
  const result = await tryOnce({ http: `http://${address}${path}`, timeout: "30s", ...settings });
  expect([result.status, result.problem]).toEqual([status, problem]);
});

test("a certificate is verified unless the check says otherwise", async () => {
  const identity = await selfSigned("127.0.0.1");
  const http = `https://${await listening(createTlsServer(identity, (_, response) => response.end()))}/`;
  const folder = scratchFolder();
  writeFileSync(join(folder, "ca.pem"), identity.cert);
  expect((await tryOnce({ http })).problem).toMatch(/self.signed/);
  expect(await tryOnce({ http, caFile: "ca.pem" }, folder)).toMatchObject({ status: 200, problem: undefined });
  expect(await tryOnce({ http, verifyCertificate: false })).toMatchObject({ status: 200, problem: undefined });
  expect(await tryOnce({ http, caFile: "lost.pem" }, folder)).toMatchObject({ inconclusive: true });
});

test("a TCP check follows its port, and has no latency while nothing answers", async () => {
  const server = createServer();
  const node = await startNode({ checks: { db: { tcp: await listening(server), every: "50ms" } } });
  await expect.poll(() => node.facts.db).toEqual({ up: true, state: "ok", latencySeconds: expect.any(Number) });
  server.close();
  await expect.poll(() => node.facts.db).toEqual({ up: false, state: "critical" });
  expect(node.failures.checks).toContain("db: connect ECONNREFUSED");
});

test.each([
  [undefined, "..+..+...+", [undefined, undefined, true, true, true, true, true, true, false, true]],
  [undefined, "....", [undefined, undefined, false, false]],
  [1, "+.+", [true, false, true]],
])("with failures: %s, the answers %s give a verdict only after a full run", async (failures, answers, verdicts) => {
  const seen = [];
  let node;
  // Each request shows that the attempt before it has been judged.
  const server = createServer((_, response) => {
    seen.push(node.facts.shop.up);
    response.writeHead(answers[seen.length - 1] === "+" ? 200 : 500).end();
  });
  node = await startNode({ checks: { shop: { http: `http://${await listening(server)}/`, every: "50ms", failures } } });
  await expect.poll(() => seen.slice(0, answers.length + 1)).toEqual([undefined, ...verdicts]);
});

test("a service that has not answered yet has its start time, and its check does not wait for its turn", async () => {
  let status = 503;
  const http = `http://${await listening(createServer((_, response) => response.writeHead(status).end()))}/`;
  const node = await startNode({
    services: { app: { pidFile: "app.pid", restart: ["sh", "-c", "kill $(cat app.pid)"], startTime: "1h" } },
    checks: { shop: { http, every: "1h", failures: 1, service: "app" } },
  });
  await expect.poll(() => node.facts.shop).toMatchObject({ up: false, status: 503 });
  writeFileSync(join(node.folder, "app.pid"), `${startProcess("sleep", "600").pid}\n`);
  await expect.poll(() => node.facts.app.up).toBe(true);
  const restart = () => node.send({ type: "restart", service: "app" });
  expect(await restart()).toMatchObject({ status: "refused", reason: expect.stringContaining("has 1h to answer") });
  status = 200;
  await expect.poll(() => node.facts.shop.up).toBe(true);
  expect(await restart()).toMatchObject({ status: "done" });
});

test.each(["app", undefined])("a pass does not outlast its process, with service: %s", async (service) => {
  let [status, requests] = [200, 0];
  const server = createServer((_, response) => (requests++, response.writeHead(status).end()));
  const folder = scratchFolder();
  const serve = () => {
    const child = startProcess("sleep", "600");
    writeFileSync(join(folder, "app.pid"), `${child.pid}\n`);
    return child;
  };
  const first = serve();
  const services = { app: { pidFile: "app.pid", restart: ["true"], startTime: "1h" } };
  const shop = { http: `http://${await listening(server)}/`, every: "1h", timeout: "30s", failures: 2, service };
  const node = await startNode({ services, checks: { shop } }, folder);
  await expect.poll(() => node.facts.shop.up).toBe(true);

  [status, requests] = [503, 0];
  serve();
  first.kill();
  // The extra attempts that follow a start are no failures in a row.
  await expect.poll(() => requests).toBeGreaterThan(2);
  expect([node.facts.app.up, node.facts.shop.up]).toEqual([true, undefined]);
  status = 200;
  await expect.poll(() => node.facts.shop.up).toBe(true);
});

test("a last answer from a process that is being restarted is no cure", async () => {
  let [status, requests] = [503, 0];
  const server = createServer((_, response) => (requests++, response.writeHead(status).end()));
  const folder = scratchFolder();
  writeFileSync(join(folder, "app.pid"), `${startProcess("sleep", "600").pid}\n`);
  const restart = ["sh", "-c", "touch begun; for _ in $(seq 600); do [ -e end ] && break; sleep 0.1; done; exit 1"];
  const services = { app: { pidFile: "app.pid", restart, startTime: "1h" } };
  const shop = { http: `http://${await listening(server)}/`, every: "50ms", failures: 1, service: "app" };
  const node = await startNode({ services, checks: { shop } }, folder);
  await expect.poll(() => node.facts.shop.up).toBe(false);

  const result = node.send({ type: "restart", service: "app" }, { automatic: false });
  await expect.poll(() => existsSync(join(folder, "begun"))).toBe(true);
  [status, requests] = [200, 0];
  await expect.poll(() => requests).toBeGreaterThan(2);
  expect(node.facts.shop.up).toBe(false);
  // The restart fails, so this process is there to stay.
  writeFileSync(join(folder, "end"), "");
  expect(await result).toMatchObject({ status: "failed" });
  await expect.poll(() => node.facts.shop.up).toBe(true);
});
