import { EventEmitter } from "node:events";
import { request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import * as z from "zod";
import { viewConfig } from "../../collector/api/config.ts";
import { SCOPE_NAMES } from "../../collector/api/roles.ts";
import { route } from "../../collector/api/routes.ts";
import { startApi } from "../../collector/api/start.ts";
import { callCollector } from "../../cli/client.ts";
import { Refusal } from "../../shared/refusal.ts";
import { openCore, scratch } from "../support/core.ts";

const probe = (method, path, handle, body) =>
  route({ method, path, scope: "read", summary: path, body, answer: z.unknown(), handle });
const whoami = ({ actor, address, body }) => ({ actor, address, body });

const ownRoutes = [
  probe("GET", "/whoami", whoami),
  probe("POST", "/whoami", whoami, z.unknown()),
  probe("DELETE", "/whoami", whoami, z.unknown()),
  probe("GET", "/refusal", () => Promise.reject(new Refusal("not today"))),
  probe("GET", "/never", () => new Promise(() => {})),
  probe("GET", "/bug", () => Promise.reject(new Error("an inner detail"))),
];

export const PASSWORD = "correct horse battery";
export const bearer = (token) => ({ authorization: `Bearer ${token}` });

/** The headers with which a page goes on after the answer to a login. */
export function pageHeaders(cookies, { key }) {
  return { cookie: cookies.map((cookie) => cookie.split(";")[0]).join("; "), "wakeherd-key": key };
}

/** The real API server on a real core, with a few routes of its own in place of the subjects'. */
export async function startServer({ view = {}, dataDir = scratch(), issueCertificate, passwordCost = 16 } = {}) {
  const core = openCore(join(dataDir, "test.db"));
  const journal = [];
  const actions = Object.assign(new EventEmitter(), { journal, recent: (limit) => journal.slice(-limit) });
  const config = viewConfig(dataDir).parse({ listen: "127.0.0.1:0", ...view });
  const api = await startApi(core, { config, dataDir, routes: [ownRoutes], actions, issueCertificate, passwordCost });
  let closing;
  const close = () => (closing ??= api.close().then(() => core.database.close()));
  onTestFinished(close);
  const local = (route, call) => callCollector({ data: dataDir }, route, call);
  const url = view.url ? `http://${view.listen}` : api.loginLink()?.replace(/\/(#.*)?$/, "");

  /** A plain request, since fetch() does not let a caller set Host. */
  const send = (path, { method, headers, body, localAddress } = {}) =>
    new Promise((resolve, reject) => {
      request(
        url + path,
        { method: method ?? (body ? "POST" : "GET"), headers, localAddress, agent: false },
        (response) => {
          const { statusCode: status, headers } = response;
          text(response).then((text) => resolve({ status, headers, text }), reject);
        },
      )
        .on("error", reject)
        .end(body);
    });
  const useLink = (link, headers) =>
    send("/api/login", { headers, body: JSON.stringify({ secret: link.split("#login=")[1] }) });
  const pageAfter = ({ headers, text }) => pageHeaders(headers["set-cookie"], JSON.parse(text));
  /** Gives the headers of a logged-in page. */
  const logIn = async (link) => pageAfter(await useLink(link ?? (await local("/login-links", { method: "POST" })).url));
  const tryPassword = (name, password, options) =>
    send("/api/login", { body: JSON.stringify({ name, password }), ...options });
  const logInAs = async (name, password = PASSWORD) => pageAfter(await tryPassword(name, password));
  /** Adds a user, and logs them in. */
  const newUser = async (name, role) => {
    await local("/users", { body: { name, role, password: PASSWORD } });
    return logInAs(name);
  };
  const newToken = async (name, scopes = SCOPE_NAMES) => (await local("/api-tokens", { body: { name, scopes } })).token;
  /** `ask(headers, "PUT /password", body)` gives the answer's fields or `list`, with its `status`. */
  const ask = async (headers, line, body) => {
    const [method, path] = line.split(" ");
    const { status, text } = await send(`/api${path}`, { method, headers, body: JSON.stringify(body) });
    const answer = JSON.parse(text);
    return { status, ...(Array.isArray(answer) ? { list: answer } : answer) };
  };
  const calls = { local, send, ask, useLink, tryPassword, logIn, logInAs, newUser, newToken };
  return { ...core, api, actions, dataDir, url, close, ...calls };
}
