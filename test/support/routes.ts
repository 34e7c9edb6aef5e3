import { newApp } from "../../collector/api/app.ts";
import { mount } from "../../collector/api/mount.ts";
import { memoryLog } from "./core.ts";

/** Routes without a server or a login: `served(routes).request("/nodes")`. A fault comes back as `{ error }`. */
export function served(routes, actor = "local") {
  const app = newApp({ ...memoryLog(), error: console.error });
  const atRoot = routes.map((route) => ({ ...route, atRoot: true }));
  mount(app, atRoot, () => ({ actor, address: "127.0.0.1", may: () => true }));
  return app;
}
