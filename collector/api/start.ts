import { createServer, type Server } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { Refusal } from "../../shared/refusal.ts";
import type { Core } from "../core.ts";
import { accessRoutes } from "./access-routes.ts";
import { Access, LOCAL } from "./access.ts";
import { limitBody, newApp, type App } from "./app.ts";
import { viewKeyPair, type IssueCertificate, type KeyPair } from "./certificate.ts";
import { usesTls, type ViewConfig } from "./config.ts";
import { Doorman } from "./doorman.ts";
import { LiveServer } from "./live/live-server.ts";
import type { ActionSource } from "./live/scene.ts";
import { listenLocally } from "./local-listener.ts";
import { mounted, newRoutes, type Route, type Routes } from "./routes.ts";
import { siteApp } from "./site.ts";
import { ViewListener } from "./view-listener.ts";

export interface ApiOptions {
  config: ViewConfig;
  /** The caller holds its lock. */
  dataDir: string;
  routes: (Route[] | Routes)[];
  actions: ActionSource;
  issueCertificate: IssueCertificate;
}

export interface Api {
  /** A new one-time link, unless the view has no port at the moment. */
  loginLink(): string | undefined;
  close(): Promise<void>;
}

function serve(server: Server, app: App): Server {
  const listener = getRequestListener(app.fetch);
  return server.on("request", (request, response) => void listener(request, response));
}

/** Serves every subject's routes twice: on the local socket with no login, and with the live view behind one. */
export async function startApi(core: Core, options: ApiOptions): Promise<Api> {
  const { config, dataDir } = options;
  const access = new Access(core.database);
  const renew = (): Promise<KeyPair> => viewKeyPair(config, core.database, options.issueCertificate);
  const view = new ViewListener(config, core.log, usesTls(config) ? { pair: await renew(), renew } : undefined);
  const doorman = new Doorman(access, config, (host) => view.isCertified(host));

  // A fragment is never sent to a server, so a chat program's preview of the link does not use it up.
  const linkFor = (name: string): string => {
    if (!view.url) throw new Refusal(view.fault);
    return `${view.url}#login=${access.createLink(name)}`;
  };
  const api = newRoutes().use(limitBody());
  for (const routes of [accessRoutes(access, core.events, linkFor), ...options.routes])
    api.route("/", Array.isArray(routes) ? mounted(routes) : routes);

  const localApp = newApp(core.log).use((context, next) => {
    context.set("actor", LOCAL);
    return next();
  });
  const local = serve(createServer(), localApp.route("/api", api));
  serve(view.server, siteApp(core, access, doorman, api));

  const live = new LiveServer(core, options.actions);
  live.attach(local, () => () => true);
  live.attach(view.server, (request, key) => {
    doorman.checkSite(request);
    const credential = doorman.identify(request, key);
    return () => access.isValid(credential);
  });

  // The socket comes last: whoever waits for it may ask for a link at once.
  await view.listen();
  const closeLocal = await listenLocally(local, dataDir).catch(async (error: unknown) => {
    await view.close();
    throw error;
  });
  return {
    loginLink: () => view.url && linkFor(LOCAL),
    async close() {
      live.close();
      await Promise.all([view.close(), closeLocal()]);
    },
  };
}
