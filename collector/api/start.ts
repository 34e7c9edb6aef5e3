import { createServer, type Server } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { withoutRepeats } from "../../shared/log.ts";
import { Lobby } from "../../shared/net/lobby.ts";
import { Refusal } from "../../shared/refusal.ts";
import type { Core } from "../core.ts";
import type { Access } from "./access.ts";
import { apiTokenRoutes } from "./api-token-routes.ts";
import { newApp, type App } from "./app.ts";
import { viewKeyPair, type IssueCertificate, type KeyPair } from "./certificate.ts";
import { usesTls, type ViewConfig } from "./config.ts";
import { Cookies } from "./cookies.ts";
import { Credentials, LOCAL, type Credential } from "./credentials.ts";
import { Doorman } from "./doorman.ts";
import { LiveServer } from "./live/live-server.ts";
import type { ActionSource } from "./live/scene.ts";
import { listenLocally } from "./local-listener.ts";
import { LoginLimits } from "./login-limits.ts";
import { demand, mount } from "./mount.ts";
import { openApiRoutes } from "./openapi-routes.ts";
import { Passwords } from "./passwords.ts";
import type { Route } from "./routes.ts";
import { sessionRoutes } from "./session-routes.ts";
import { siteApp } from "./site.ts";
import { userRoutes } from "./user-routes.ts";
import { Users } from "./users.ts";
import { ViewListener } from "./view-listener.ts";

/** Besides the live feeds. It leaves descriptors for the agents, whatever strangers do on this port. */
const MOST_CONNECTIONS = 2000;

export interface ApiOptions {
  config: ViewConfig;
  /** The caller holds its lock. */
  dataDir: string;
  routes: Route[][];
  actions: ActionSource;
  issueCertificate: IssueCertificate;
  /** scrypt's N, which tests lower. */
  passwordCost?: number;
}

export interface Api {
  /** What to print at a start, if the view has a port: a one-time link until there is an admin, then the plain address. */
  loginLink(): string | undefined;
  /** Why the view has no port, if it has none. */
  viewFault(): string | undefined;
  close(): Promise<void>;
}

function serve(server: Server, app: App): Server {
  const listener = getRequestListener(app.fetch);
  return server.on("request", (request, response) => void listener(request, response));
}

/** Serves every subject's routes twice: on the local socket with no login, and with the live view behind one. */
export async function startApi(core: Core, options: ApiOptions): Promise<Api> {
  const { config, dataDir } = options;
  const credentials = new Credentials(core.database);
  const users = new Users(core.database, credentials);
  const cookies = new Cookies(core.database, config);
  const renew = (): KeyPair => viewKeyPair(config, core.database, options.issueCertificate);
  const view = new ViewListener(config, core.log, usesTls(config) ? { pair: renew(), renew } : undefined);
  const doorman = new Doorman(credentials, cookies, config, (host) => view.isCertified(host));

  // A fragment is never sent to a server, so a chat program's preview of the link does not use it up.
  const linkFor = (token?: Credential): string => {
    if (!view.url) throw new Refusal(view.fault);
    return `${view.url}#login=${credentials.createLink(token)}`;
  };
  const passwords = new Passwords(options.passwordCost);
  const access: Access = { core, credentials, users, cookies, passwords, limits: new LoginLimits(), linkFor };
  const routes: Route[] = [
    ...sessionRoutes(access),
    ...userRoutes(access),
    ...apiTokenRoutes(access),
    ...options.routes.flat(),
    ...openApiRoutes(() => routes),
  ];

  const localApp = newApp(core.log);
  mount(localApp, routes, () => ({ actor: LOCAL, address: "the local socket", may: () => true }));
  const local = serve(createServer(), localApp);
  serve(view.server, siteApp(core.log, doorman, routes));

  const lobby = new Lobby("the view's port", MOST_CONNECTIONS, withoutRepeats(core.log));
  view.server.on("connection", (socket) => lobby.enter(socket));

  const live = new LiveServer(core, options.actions);
  live.attach(local, () => () => true);
  live.attach(view.server, (request) => {
    doorman.checkSite(request);
    const caller = doorman.callerOf(request);
    demand(caller, "read");
    lobby.leave(request.socket);
    return () => caller.may("read");
  });

  // The socket comes last: whoever waits for it may ask for a link at once.
  await view.listen();
  const closeLocal = await listenLocally(local, dataDir).catch(async (error: unknown) => {
    await view.close();
    throw error;
  });
  return {
    loginLink: () => view.url && (users.hasAdmin() ? view.url : linkFor()),
    viewFault: () => (view.url ? undefined : view.fault),
    async close() {
      live.close();
      await Promise.all([view.close(), closeLocal()]);
    },
  };
}
