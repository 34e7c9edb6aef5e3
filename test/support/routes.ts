import { Hono } from "hono";
import { mounted } from "../../collector/api/routes.ts";

/** Routes without a server or a login: `served(routes).request("/nodes")`. A fault comes back as `{ error }`. */
export function served(routes, actor = "local") {
  return new Hono()
    .use((context, next) => (context.set("actor", actor), next()))
    .route("/", mounted(routes))
    .onError((error, context) => context.json({ error: error.message }, error.status ?? 400));
}
