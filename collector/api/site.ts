import { secureHeaders } from "hono/secure-headers";
import type { Log } from "../../shared/log.ts";
import { newApp, type App } from "./app.ts";
import type { Doorman } from "./doorman.ts";
import { mount } from "./mount.ts";
import { servePage } from "./page-files.ts";
import { RequestRate } from "./request-rate.ts";
import type { Route } from "./routes.ts";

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

/** What the view's listener serves: the page to anyone, and each route to those who have its scope. */
export function siteApp(log: Log, doorman: Doorman, routes: readonly Route[]): App {
  const app = newApp(log).use(headers, (context, next) => {
    doorman.checkSite(context.env.incoming);
    context.header("cache-control", "no-store");
    return next();
  });
  const rate = new RequestRate();
  mount(app, routes, (context) => {
    const caller = doorman.callerOf(context.env.incoming);
    rate.admit(caller);
    return caller;
  });
  servePage(app);
  return app;
}
