import { deleteCookie, setCookie } from "hono/cookie";
import { HTTPException } from "hono/http-exception";
import { secureHeaders } from "hono/secure-headers";
import * as z from "zod";
import { withoutRepeats } from "../../shared/log.ts";
import type { Core } from "../core.ts";
import { actorOf, SESSION_LIFE_MS, type Access } from "./access.ts";
import { limitBody, newApp, type App } from "./app.ts";
import type { Doorman } from "./doorman.ts";
import { servePage } from "./page-files.ts";
import { bodyOf, type Routes } from "./routes.ts";

const KEY_HEADER = "wakeherd-key";
const self = ["'self'"];
const none = ["'none'"];

const headers = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: none,
    scriptSrc: self,
    styleSrc: self,
    imgSrc: self,
    connectSrc: self,
    baseUri: none,
    formAction: none,
    frameAncestors: none,
  },
  // It would bind every port of the host to HTTPS, and leave no way past the warning about the collector's own CA.
  strictTransportSecurity: false,
  referrerPolicy: "same-origin",
  xFrameOptions: "DENY",
});

/** What the view's listener serves: the page to anyone, and `api` behind the login. */
export function siteApp(core: Core, access: Access, doorman: Doorman, api: Routes): App {
  const strangers = withoutRepeats(core.log);
  const app = newApp(core.log).use(headers, (context, next) => {
    doorman.checkSite(context.env.incoming);
    context.header("cache-control", "no-store");
    return next();
  });
  servePage(app);

  // No other body is read before its sender is known.
  app.post("/api/login", limitBody(1), async (context) => {
    const { secret } = await bodyOf(context, z.object({ secret: z.string() }));
    const from = context.env.incoming.socket.remoteAddress;
    const session = access.logIn(secret);
    if (!session) {
      strangers.warn(`refused a used or expired login link from ${from}`);
      throw new HTTPException(401, { message: "This link has been used or has expired." });
    }
    core.events.record({ kind: "access", message: `a browser logged in from ${from}` });
    setCookie(context, access.cookieName, session.cookie, {
      httpOnly: true,
      sameSite: "Strict",
      // Behind a proxy, only the page's origin shows that the browser uses HTTPS.
      secure: (context.req.header("origin") ?? context.req.url).startsWith("https:"),
      maxAge: SESSION_LIFE_MS / 1000,
    });
    return context.json({ key: session.key });
  });

  // The page asks this to tell an ended session from a lost connection, which a WebSocket does not reveal.
  app.get("/api/session", (context) => {
    const credential = doorman.find(context.env.incoming, context.req.header(KEY_HEADER));
    return context.json({ actor: credential ? actorOf(credential) : null });
  });

  app.post("/api/logout", (context) => {
    const credential = doorman.identify(context.env.incoming, context.req.header(KEY_HEADER));
    if (credential.kind === "session") access.revoke([credential]);
    deleteCookie(context, access.cookieName);
    return context.json({});
  });

  app.use("/api/*", (context, next) => {
    context.set("actor", actorOf(doorman.identify(context.env.incoming, context.req.header(KEY_HEADER))));
    return next();
  });
  return app.route("/api", api);
}
