import { EventEmitter } from "node:events";
import { request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { viewConfig } from "../../collector/api/config.ts";
import { newRoutes } from "../../collector/api/routes.ts";
import { startApi } from "../../collector/api/start.ts";
import { callCollector } from "../../cli/client.ts";
import { Refusal } from "../../shared/refusal.ts";
import { openCore, scratch } from "../support/core.ts";

const routes = newRoutes()
  .all("/whoami", async (context) => context.json({ actor: context.var.actor, body: await context.req.text() }))
  .get("/refusal", () => {
    throw new Refusal("not today");
  })
  .get("/never", () => new Promise(() => {}))
  .get("/bug", () => {
    throw new Error("an inner detail");
  });

/** The real API server on a real core, with a few routes of its own in place of the subjects'. */
export async function startServer({ view = {}, dataDir = scratch(), issueCertificate } = {}) {
  const core = openCore(join(dataDir, "test.db"));
  const journal = [];
  const actions = Object.assign(new EventEmitter(), { journal, recent: (limit) => journal.slice(-limit) });
  const config = viewConfig(dataDir).parse({ listen: "127.0.0.1:0", ...view });
  const api = await startApi(core, { config, dataDir, routes: [routes], actions, issueCertificate });
  let closing;
  const close = () => (closing ??= api.close().then(() => core.database.close()));
  onTestFinished(close);
  const local = (route, call) => callCollector({ data: dataDir }, route, call);
  const url = view.url ? `http://${view.listen}` : api.loginLink()?.split("/#")[0];

  /** A plain request, since fetch() does not let a caller set Host. */
  const send = (path, { method, headers, body } = {}) =>
    new Promise((resolve, reject) => {
      request(url + path, { method: method ?? (body ? "POST" : "GET"), headers, agent: false }, (response) => {
        const { statusCode: status, headers } = response;
        text(response).then((text) => resolve({ status, headers, text }), reject);
      })
        .on("error", reject)
        .end(body);
    });
  const useLink = (link, headers) =>
    send("/api/login", { headers, body: JSON.stringify({ secret: link.split("#login=")[1] }) });
  /** Gives the headers of a logged-in page. */
  const logIn = async (link = api.loginLink()) => {
    const { headers, text } = await useLink(link);
    return { cookie: headers["set-cookie"][0].split(";")[0], "wakeherd-key": JSON.parse(text).key };
  };
  const newToken = async (name) => (await local("/api-tokens", { body: { name } })).token;
  return { ...core, api, actions, dataDir, url, close, local, send, useLink, logIn, newToken };
}
