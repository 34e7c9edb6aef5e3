import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Access, LINK_LIFE_MS, SESSION_LIFE_MS } from "../../collector/api/access.ts";
import { openCore } from "../support/core.ts";
import { startServer } from "./server.ts";

const bearer = (token) => ({ authorization: `Bearer ${token}` });

test("the page is served before login, under a strict policy, and no data is", async () => {
  const { send } = await startServer();
  const page = await send("/");
  expect(page).toMatchObject({ status: 200, text: expect.stringContaining("<title>Wakeherd</title>") });
  expect(page.headers["content-security-policy"]).toContain("default-src 'none'");
  expect(page.headers["content-security-policy"]).not.toContain("unsafe");
  for (const [, file] of page.text.matchAll(/(?:href|src)="(.*?)"/g)) expect((await send(`/${file}`)).status).toBe(200);
  for (const path of ["/api/whoami", "/api/api-tokens", "/api/nothing", "/%61pi/whoami", "/x/../api/whoami"]) {
    expect((await send(path)).status, path).toBe(401);
  }
  expect((await send("/api/login-links", { method: "POST" })).status).toBe(401);
});

test("a link works once, and fetching it as a preview does not use it up", async () => {
  const { api, send, useLink, logIn } = await startServer();
  const link = api.loginLink();
  expect((await fetch(link)).status).toBe(200);
  const headers = await logIn(link);
  expect(JSON.parse((await send("/api/whoami", { headers })).text).actor).toBe("browser:local");
  expect((await useLink(link)).status).toBe(401);
});

test("links, sessions and tokens expire, and none can stand in for another", () => {
  let now = 1e12;
  const access = new Access(openCore().database, () => now);
  const [early, late] = [access.createLink("local"), access.createLink("local")];
  const token = access.createToken("ci", 2 * LINK_LIFE_MS);
  expect([access.token(early), access.logIn(token)]).toEqual([undefined, undefined]);
  const own = access.logIn(early);
  const borrowed = access.logIn(access.createLink("ci"));
  now += LINK_LIFE_MS;
  expect(access.logIn(late)).toBeUndefined();
  expect(access.session(borrowed.cookie, borrowed.key)).toBeDefined();
  now += LINK_LIFE_MS;
  expect([access.token(token), access.session(borrowed.cookie, borrowed.key)]).toEqual([undefined, undefined]);
  expect(access.session(own.cookie, own.key)).toBeDefined();
  now += SESSION_LIFE_MS;
  expect(access.session(own.cookie, own.key)).toBeUndefined();
});

test("the cookie alone, as another site or another port of the host could use it, opens nothing", async () => {
  const { api, send, logIn, useLink } = await startServer();
  const { cookie, ...key } = await logIn();
  expect((await send("/api/whoami", { headers: { cookie }, body: "{}" })).status).toBe(401);
  expect((await send("/api/whoami", { headers: key })).status).toBe(401);
  expect((await useLink(api.loginLink())).headers["set-cookie"][0]).toMatch(/HttpOnly; SameSite=Strict$/);
});

test("sessions and tokens survive a restart, ended ones stay ended, and no secret is stored", async () => {
  const first = await startServer();
  const [kept, ended] = [await first.logIn(), await first.logIn()];
  const [token, revoked] = [await first.newToken("kept"), await first.newToken("revoked")];
  await first.send("/api/whoami", { headers: bearer(revoked) });
  await first.send("/api/logout", { method: "POST", headers: ended });
  await first.local("/api-tokens/revoked", { method: "DELETE" });
  const stored = ["test.db", "test.db-wal"].map((file) => readFileSync(join(first.dataDir, file), "latin1")).join("");
  await first.close();
  expect(stored).toContain("kept");
  for (const secret of [token, kept["wakeherd-key"], kept.cookie.split("=")[1]]) expect(stored).not.toContain(secret);

  const { send } = await startServer({ dataDir: first.dataDir });
  const answers = [kept, ended, bearer(token), bearer(revoked)].map((headers) => send("/api/whoami", { headers }));
  expect((await Promise.all(answers)).map(({ status }) => status)).toEqual([200, 401, 200, 401]);
});

test("one browser can be logged in to two collectors on one host", async () => {
  const servers = [await startServer(), await startServer()];
  const logins = [await servers[0].logIn(), await servers[1].logIn()];
  const jar = new Map(logins.map(({ cookie }) => cookie.split("=")));
  const cookie = [...jar].map((pair) => pair.join("=")).join("; ");
  for (const [index, { send }] of servers.entries()) {
    expect((await send("/api/whoami", { headers: { ...logins[index], cookie } })).status).toBe(200);
  }
});

test("a token leaves nothing behind that outlives its revocation", async () => {
  const { send, local, logIn, useLink, newToken } = await startServer();
  const headers = bearer(await newToken("ci"));
  const newLink = async () => JSON.parse((await send("/api/login-links", { method: "POST", headers })).text).url;
  expect((await send("/api/api-tokens", { headers, body: '{"name":"heir"}' })).status).toBe(403);
  const [session, unused] = [await logIn(await newLink()), await newLink()];
  expect((await send("/api/login-links", { method: "POST", headers: session })).status).toBe(403);
  await local("/api-tokens/ci", { method: "DELETE" });
  expect((await send("/api/whoami", { headers: session })).status).toBe(401);
  expect((await useLink(unused)).status).toBe(401);
});

test("a foreign Origin or Host is refused despite a valid session; a tunnel's port is not", async () => {
  const { send, logIn, url } = await startServer();
  const session = await logIn();
  const status = async (extra) => (await send("/api/whoami", { headers: { ...session, ...extra }, body: "{}" })).status;
  expect(await status({ origin: url })).toBe(200);
  expect(await status({ host: "localhost:9000", origin: "http://localhost:9000" })).toBe(200);
  for (const origin of ["https://other.example", "http://127.0.0.1:1", "null"])
    expect(await status({ origin })).toBe(403);
  expect(await status({ host: "other.example", origin: "http://other.example" })).toBe(403);
  expect((await send("/", { headers: { host: "127.0.0.1.other.example" } })).status).toBe(403);
});

test("logging in works while the database cannot be written", async () => {
  const { database, send, logIn, newToken } = await startServer();
  database.get("PRAGMA query_only = ON");
  expect((await send("/api/whoami", { headers: await logIn() })).status).toBe(200);
  await expect(newToken("ci")).rejects.toThrow("cannot write to its database");
});
