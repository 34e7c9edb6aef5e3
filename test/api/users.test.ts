import { readFileSync } from "node:fs";
import { request } from "node:http";
import { once } from "node:events";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { passwordFault } from "../../collector/api/password-rules.ts";
import { Passwords } from "../../collector/api/passwords.ts";
import { bearer, PASSWORD, startServer } from "./server.ts";
import { watch } from "./watcher.ts";

const OTHER = "another long phrase";

test("the first admin comes from the link printed at a start, and after that no link is printed", async () => {
  const { api, ask, logIn, logInAs, useLink, url } = await startServer();
  expect(await ask({}, "GET /session")).toMatchObject({ actor: null, scopes: [], hasUsers: false });
  const unused = api.loginLink();
  const first = { name: " Ada", role: "admin", password: PASSWORD };
  expect((await ask({}, "POST /users", first)).status).toBe(401);
  expect(await ask(await logIn(api.loginLink()), "POST /users", first)).toMatchObject({ status: 200, name: "ada" });
  expect(await ask(await logInAs("ADA "), "GET /session")).toMatchObject({ actor: "ada", user: "ada", role: "admin" });
  expect([api.loginLink(), (await useLink(unused)).status]).toEqual([`${url}/`, 401]);
});

describe.each([
  ["is removed", (server) => server.local("/users/bo", { method: "DELETE" })],
  ["is demoted", (server) => server.local("/users/bo/role", { method: "PUT", body: { role: "viewer" } })],
  ["is logged out", (server) => server.local("/users/bo/sessions", { method: "DELETE" })],
  ["gets a password", (server) => server.local("/users/bo/password", { method: "PUT", body: { password: OTHER } })],
  ["changes password", (server, own) => server.ask(own, "PUT /password", { current: PASSWORD, password: OTHER })],
])("when a user %s", (_, change) => {
  test("their sessions, links and WebSockets end, and nobody else's", async () => {
    const server = await startServer();
    const [ada, bo] = [await server.newUser("ada", "admin"), await server.newUser("bo", "operator")];
    const token = bearer((await server.ask(bo, "POST /api-tokens", { name: "bo" })).token);
    const newLink = async () => (await server.ask(token, "POST /login-links")).url;
    const sessions = [bo, await server.logInAs("bo"), await server.logIn(await newLink()), ada];
    const unused = await newLink();
    const viewer = await watch(server, { events: {} }, bo);
    await change(server, bo);
    const answers = await Promise.all(sessions.map((headers) => server.ask(headers, "GET /whoami")));
    expect(answers.map(({ status }) => status)).toEqual([401, 401, 401, 200]);
    expect((await server.useLink(unused)).status).toBe(401);
    expect((await viewer.closed)[0]).toBe(4001);
    expect(JSON.stringify(viewer.all("events"))).not.toContain(server.events.list({ limit: 1 })[0].message);
  });
});

test("a request whose body is still on its way when its sender is demoted does nothing", async () => {
  const { url, local, newUser } = await startServer();
  const headers = { ...(await newUser("bo", "admin")), expect: "100-continue" };
  const slow = request(`${url}/api/users/bo/role`, { method: "PUT", headers, agent: false });
  await once(slow, "continue");
  await local("/users/bo/role", { method: "PUT", body: { role: "viewer" } });
  const [response] = await once(slow.end('{"role":"admin"}'), "response");
  expect([response.resume().statusCode, (await local("/users"))[0].role]).toEqual([401, "viewer"]);
});

test("a token never exceeds its maker: not when made, not after a demotion, and not in life", async () => {
  const { ask, local, newUser, logIn } = await startServer();
  const bo = await newUser("bo", "operator");
  const make = (headers, name, scopes, expires) => ask(headers, "POST /api-tokens", { name, scopes, expires });
  expect(await make(bo, "x", ["rules"])).toMatchObject({ status: 403, error: expect.stringContaining('"rules"') });
  expect((await make(bo, "plain")).scopes).toEqual(["metrics", "read"]);
  const parent = await make(bo, "ci", ["operate", "account"], "1h");
  const ci = bearer(parent.token);
  expect((await make(ci, "x", ["timetables"])).status).toBe(403);
  expect(await make(ci, "child", ["operate"], "9d")).toMatchObject({ owner: "bo", expires: parent.expires });
  const linked = await logIn((await ask(ci, "POST /login-links")).url);
  expect(await ask(linked, "GET /session")).toMatchObject({ actor: "browser:ci of bo", scopes: parent.scopes });

  for (const role of ["viewer", "admin"]) await local("/users/bo/role", { method: "PUT", body: { role } });
  expect(await ask(ci, "GET /session")).toMatchObject({
    actor: "token:ci of bo",
    scopes: ["metrics", "read", "account"],
  });
  await local("/users/bo", { method: "DELETE" });
  await newUser("bo", "admin");
  expect([(await ask(ci, "GET /whoami")).status, await local("/api-tokens")]).toEqual([401, []]);
});

test("users have only their own tokens in hand, a token only its descendants, and an admin all", async () => {
  const { ask, newUser, newToken } = await startServer();
  const [ada, bo] = [await newUser("ada", "admin"), await newUser("bo", "viewer")];
  const make = async (headers, name) =>
    bearer((await ask(headers, "POST /api-tokens", { name, scopes: ["account"] })).token);
  await newToken("host");
  await make(bo, "b1");
  const b2 = await make(bo, "b2");
  await make(b2, "b3");
  const names = async (headers) => (await ask(headers, "GET /api-tokens")).list.map(({ name }) => name).join();
  expect([await names(ada), await names(bo), await names(b2)]).toEqual(["host,b1,b2,b3", "b1,b2,b3", "b2,b3"]);
  expect((await ask(bo, "DELETE /api-tokens/host")).status).toBe(400);
  expect((await ask(b2, "DELETE /api-tokens/b1")).status).toBe(400);
  expect((await ask(ada, "DELETE /api-tokens/b2")).revoked).toEqual(["b2", "b3"]);
});

test("the last admin stays, unless the collector's host says otherwise", async () => {
  const { ask, local, newUser } = await startServer();
  const ada = await newUser("ada", "admin");
  expect((await ask(ada, "DELETE /users/ada")).error).toContain("the last admin");
  expect((await ask(ada, "PUT /users/ada/role", { role: "operator" })).error).toContain("the last admin");
  await newUser("bo", "admin");
  expect((await ask(ada, "DELETE /users/ada")).status).toBe(200);
  expect((await local("/users/bo", { method: "DELETE" })).name).toBe("bo");
});

test("changing one's password takes the current one, and a name is taken once, in any letter case", async () => {
  const { ask, local, newUser, tryPassword } = await startServer();
  const bo = await newUser("bo", "viewer");
  expect((await ask(bo, "PUT /password", { current: OTHER, password: OTHER })).error).toContain("is wrong");
  expect((await ask(bo, "PUT /password", { current: PASSWORD, password: "short" })).error).toContain("12 to 256");
  expect((await ask(bo, "PUT /password", { current: PASSWORD, password: "café au lait, merci" })).status).toBe(200);
  expect((await tryPassword("bo", PASSWORD)).status).toBe(401);
  expect((await tryPassword("bo", "café au lait, merci".normalize("NFD"))).status).toBe(200);
  for (const name of ["BO", "local", "stranger"]) {
    await expect(local("/users", { body: { name, password: OTHER } })).rejects.toThrow("is taken");
  }
  await expect(local("/users", { body: { name: "token:ci", password: OTHER } })).rejects.toThrow("name: must be");
});

test.each([
  "password1234",
  "aaaaaaaaaaaaaa",
  "Wakeherd2027",
  "123456789012",
  "a space at the end ",
  "margaretmargaret1",
  "two\nlines of text",
])("%j is no password", (password) => expect(passwordFault(password, "margaret")).toBeDefined());

test("users survive a restart, each change is an event with its author, and no secret is kept or logged", async () => {
  const first = await startServer();
  const ada = await first.newUser("ada", "admin");
  await first.ask(ada, "POST /users", { name: "bo", password: PASSWORD });
  await first.ask(ada, "PUT /users/bo/password", { password: OTHER });
  const { token } = await first.ask(ada, "POST /api-tokens", { name: "ci", scopes: ["access"] });
  await first.ask(bearer(token), "PUT /users/bo/role", { role: "operator" });
  await first.tryPassword(OTHER, "");
  expect(first.events.list({ limit: 10 }).map(({ actor, message }) => [actor, message.replace(actor, "")])).toEqual([
    ["local", " added the user ada as admin"],
    ["ada", " logged in from 127.0.0.1"],
    ["ada", " added the user bo as viewer"],
    ["ada", " set the password of bo"],
    ["ada", ' created the API token "ci" with the scopes metrics, read, access'],
    ["token:ci of ada", " changed the role of bo from viewer to operator"],
  ]);
  const files = ["test.db", "test.db-wal"].map((file) => readFileSync(join(first.dataDir, file), "latin1"));
  const kept = [...files, ...first.log.lines].join();
  const cookies = ada.cookie.split("; ").map((cookie) => cookie.split("=")[1]);
  for (const secret of [PASSWORD, OTHER, token, ada["wakeherd-key"], ...cookies]) expect(kept).not.toContain(secret);
  await first.close();

  const { ask, logInAs } = await startServer({ dataDir: first.dataDir, passwordCost: 32 });
  expect((await ask(await logInAs("bo", OTHER), "GET /session")).role).toBe("operator");
  await ask(ada, "DELETE /users/bo");
  expect((await ask(bearer(token), "GET /users")).list).toMatchObject([{ name: "ada", sessions: 1, apiTokens: 1 }]);
});

test("on a full disk a user can log in and can be removed, and the admin is told that it may not last", async () => {
  const { ask, local, database, newUser, logInAs } = await startServer();
  await newUser("bo", "operator");
  database.get("PRAGMA query_only = ON");
  const bo = await logInAs("bo");
  await expect(local("/users/bo", { method: "DELETE" })).rejects.toThrow("a restart undoes it");
  expect((await ask(bo, "GET /whoami")).status).toBe(401);
});

test("a hash is salted scrypt at full cost, and the event loop turns meanwhile", async () => {
  let turned = false;
  setImmediate(() => (turned = true));
  expect(await new Passwords().hash(PASSWORD)).toMatchObject({ N: 32_768, r: 8, p: 3 });
  expect(turned).toBe(true);
  const cheap = new Passwords(16);
  expect((await cheap.hash(PASSWORD)).key).not.toBe((await cheap.hash(PASSWORD)).key);
});
