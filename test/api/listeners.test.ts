import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { createServer } from "node:net";
import { hostname } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { usesTls, viewConfig, viewUrl } from "../../collector/api/config.ts";
import { scratch } from "../support/core.ts";
import { startServer } from "./server.ts";

const read = (view) => viewConfig("/etc/wakeherd").parse(view);

test.each([
  [undefined, "http://127.0.0.1:7411/", false],
  [{ listen: "[0::1]:80" }, "http://[::1]:80/", false],
  [{ listen: " LocalHost:1 " }, "http://localhost:1/", false],
  [{ listen: "0.0.0.0:7411" }, `https://${hostname().toLowerCase()}:7411/`, true],
  [{ listen: "127.example.org:7411" }, "https://127.example.org:7411/", true],
  [{ listen: "192.0.2.1:443", url: "HTTPS://Herd.example/view" }, "https://herd.example/view/", true],
  [{ certificate: "a.pem", key: "a.key" }, "https://127.0.0.1:7411/", true],
])("the view of %j is at %s", (view, url, tls) => {
  expect([viewUrl(read(view)), usesTls(read(view))]).toEqual([url, tls]);
});

test.each([
  [{ listen: 7411 }, "HOST:PORT"],
  [{ listen: ":7411" }, "HOST:PORT"],
  [{ listen: "127.0.0.1:70000" }, "HOST:PORT"],
  [{ listen: "http://127.0.0.1:7411" }, "HOST:PORT"],
  [{ url: "http://herd.example" }, "must start with https"],
  [{ url: "herd.example:7411" }, "must be a URL"],
  [{ key: "a.key" }, "together"],
])("%j is refused", (view, cause) => {
  expect(() => read(view)).toThrow(cause);
});

test("the local socket is its owner's alone, needs no login, and replaces one left by a crash", async () => {
  const dataDir = scratch();
  const path = join(dataDir, "api.sock");
  const crash = `net.createServer().listen(process.argv[1], () => process.kill(process.pid, "SIGKILL"))`;
  spawnSync(process.execPath, ["-e", crash, path]);
  expect(statSync(path).isSocket()).toBe(true);
  const { local, close } = await startServer({ dataDir });
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect(await local("/whoami", { method: "DELETE", body: ["é"] })).toMatchObject({ actor: "local", body: ["é"] });
  await close();
  expect(existsSync(path)).toBe(false);
});

test("data folders too deep for a socket address each get their own socket", async () => {
  const parent = scratch();
  const folders = ["a", "b"].map((name) => join(parent, "ü".repeat(60), name));
  const servers = [];
  for (const dataDir of folders) {
    mkdirSync(dataDir, { recursive: true });
    servers.push(await startServer({ dataDir }));
  }
  await servers[0].newToken("first");
  expect([(await servers[0].local("/api-tokens")).length, await servers[1].local("/api-tokens")]).toEqual([1, []]);
  expect([readdirSync(parent).length, existsSync(join(folders[1], "api.sock"))]).toEqual([1, true]);
});

test("while its port is taken the view says so and gives no link; it starts once the port is free", async () => {
  const squatter = createServer().listen(0, "127.0.0.1");
  await once(squatter, "listening");
  const { port } = squatter.address();
  const { api, log, local } = await startServer({ view: { listen: `127.0.0.1:${port}` } });
  expect([api.loginLink(), log.lines]).toEqual([undefined, [expect.stringContaining("another program has that port")]]);
  await expect(local("/login-links", { method: "POST" })).rejects.toThrow(`port ${port}`);
  expect((await local("/whoami")).actor).toBe("local");
  squatter.close();
  await expect.poll(() => api.loginLink()).toContain(`http://127.0.0.1:${port}/#login=`);
  expect(log.lines.at(-1)).toContain("the live view is now at");
});

test("faults are JSON: a refusal has its sentence, and a bug's details go only to the log", async () => {
  const { send, logIn, log } = await startServer();
  const headers = await logIn();
  const answer = async (path, body) => {
    const { status, text } = await send(path, { headers, body });
    return `${status} ${JSON.parse(text).error}`;
  };
  expect(await answer("/api/refusal")).toBe("400 not today");
  expect(await answer("/api/nothing")).toBe("404 there is no GET /api/nothing");
  expect(await answer("/api/login", "{")).toBe("400 the request's body is not JSON");
  expect(await answer("/api/bug")).toBe("500 the collector failed to answer; its log says why");
  expect(log.lines.at(-1)).toContain("an inner detail");
});

test("a body over the limit is refused, whether or not it states its length", async () => {
  const { send, local, logIn } = await startServer();
  const body = "x".repeat(1024 * 1024 + 1);
  await expect(local("/whoami", { body })).rejects.toThrow("over the limit of 1024 KiB");
  const chunked = { "transfer-encoding": "chunked" };
  expect((await send("/api/whoami", { body, headers: { ...chunked, ...(await logIn()) } })).status).toBe(413);
  expect((await send("/api/login", { body: body.slice(0, 4097), headers: chunked })).status).toBe(413);
});
