import type { ComponentType } from "preact";
import { FleetPage } from "./fleet/fleet-page.tsx";

export interface PageEntry {
  /** The first part of the address. The page reads the rest from `route`. */
  path: string;
  title: string;
  load: () => Promise<ComponentType>;
  /** The path of the tab that it belongs to, if it has none of its own. */
  under?: string;
  /** The figures of the summary that its tab shows. */
  counts?: ("alerts" | "proposals")[];
}

/** In the order of the tabs. Each page's script is fetched when it is first shown. */
// oxfmt-ignore
export const pages: PageEntry[] = [
  { path: "", title: "Fleet", load: () => Promise.resolve(FleetPage) },
  { path: "nodes", title: "Node", under: "", load: async () => (await import("./node/node-page.tsx")).NodeRoute },
  { path: "alerts", title: "Alerts", counts: ["alerts", "proposals"], load: async () => (await import("./alerts/alerts-page.tsx")).AlertsPage },
  { path: "timeline", title: "Timeline", load: async () => (await import("./timeline/timeline-page.tsx")).TimelinePage },
  { path: "rules", title: "Rules", load: async () => (await import("./rules/rules-page.tsx")).RulesPage },
  { path: "deployments", title: "Deployments", load: async () => (await import("./deployments/deployments-page.tsx")).DeploymentsPage },
  { path: "jobs", title: "Jobs", load: async () => (await import("./jobs/jobs-page.tsx")).JobsPage },
  { path: "power", title: "Power", load: async () => (await import("./power/power-page.tsx")).PowerPage },
  { path: "settings", title: "Settings", load: async () => (await import("./settings/settings-page.tsx")).SettingsPage },
];
