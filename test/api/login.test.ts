import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Credentials, LINK_LIFE_MS, MOST_HELD, SESSION_LIFE_MS } from "../../collector/api/credentials.ts";
import { openCore } from "../support/core.ts";
import { bearer, startServer } from "./server.ts";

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
  const credentials = new Credentials(openCore().database, () => now);
  const [early, late] = [credentials.createLink(), credentials.createLink()];
  const grant = { name: "ci", user: null, parent: null, scopes: ["read"] };
  const { secret, token } = credentials.createToken(grant, 2 * LINK_LIFE_MS);
  expect([credentials.use("token", early), credentials.use("link", secret)]).toEqual([undefined, undefined]);
  const [own, borrowed] = [early, credentials.createLink(token)].map((link) =>
    credentials.createSession(credentials.use("link", link)),
  );
  const sessionOf = ({ cookie, key }) => credentials.use("session", `${cookie} ${key}`);
  now += LINK_LIFE_MS;
  expect(credentials.use("link", late)).toBeUndefined();
  expect(sessionOf(borrowed)).toBeDefined();
  now += LINK_LIFE_MS;
  expect([credentials.use("token", secret), sessionOf(borrowed)]).toEqual([undefined, undefined]);
  expect(sessionOf(own)).toBeDefined();
  now += SESSION_LIFE_MS;
  expect(sessionOf(own)).toBeUndefined();
});

test("one user's many sessions crowd out only their own", () => {
  const credentials = new Credentials(openCore().database);
  const open = (user) => credentials.createSession({ name: user, user, parent: null, scopes: [] }).session;
  const sessions = [open("ada"), ...Array.from({ length: MOST_HELD + 1 }, () => open("bo"))];
  expect(sessions.filter((session) => !credentials.isValid(session))).toEqual([sessions[1]]);
});

test("the cookie alone, as another site or another port of the host could use it, opens nothing", async () => {
  const { api, send, logIn, useLink } = await startServer();
  const { cookie, ...key } = await logIn();
  expect((await send("/api/whoami", { headers: { cookie }, body: "{}" })).status).toBe(401);
  expect((await send("/api/whoami", { headers: key })).status).toBe(401);
  expect((await useLink(api.loginLink())).headers["set-cookie"][0]).toMatch(/; HttpOnly; SameSite=Strict$/);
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
  const { send, ask, local, logIn, useLink, newToken } = await startServer();
  const headers = bearer(await newToken("ci"));
  const newLink = async () => JSON.parse((await send("/api/login-links", { method: "POST", headers })).text).url;
  const heirOf = async (headers, name) =>
    bearer((await ask(headers, "POST /api-tokens", { name, scopes: ["account"] })).token);
  const [session, unused] = [await logIn(await newLink()), await newLink()];
  expect((await send("/api/login-links", { method: "POST", headers: session })).status).toBe(403);
  const child = await heirOf(headers, "child");
  const heirs = [session, child, await heirOf(child, "grandchild"), await heirOf(session, "ward")];
  const statuses = () => Promise.all(heirs.map(async (heir) => (await ask(heir, "GET /whoami")).status));
  expect(await statuses()).toEqual([200, 200, 200, 200]);
  expect(await local("/api-tokens/ci", { method: "DELETE" })).toEqual({
    revoked: ["ci", "child", "grandchild", "ward"],
  });
  expect(await statuses()).toEqual([401, 401, 401, 401]);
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
