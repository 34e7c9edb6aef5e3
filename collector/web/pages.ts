import type { ComponentType } from "preact";
import { FleetPage } from "./fleet/fleet-page.tsx";

export interface PageEntry {
  /** The first part of the address. The page reads the rest from `route`. */
  path: string;
  title: string;
  load: () => Promise<ComponentType>;
  /** The path of the tab that it belongs to, if it has none of its own. */
  under?: string;
  /** The figure of the summary that its tab shows. */
  count?: "alerts" | "proposals";
}

/** In the order of the tabs. Each page's script is fetched when it is first shown. */
// oxfmt-ignore
export const pages: PageEntry[] = [
  { path: "", title: "Fleet", load: () => Promise.resolve(FleetPage) },
  { path: "nodes", title: "Node", under: "", load: async () => (await import("./node/node-page.tsx")).NodeRoute },
  { path: "alerts", title: "Alerts", count: "alerts", load: async () => (await import("./log/pages.tsx")).AlertsPage },
  { path: "actions", title: "Actions", count: "proposals", load: async () => (await import("./log/pages.tsx")).ActionsPage },
  { path: "events", title: "Events", load: async () => (await import("./log/pages.tsx")).EventsPage },
];
