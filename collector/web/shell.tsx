import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { connect, link, linkFault, now, summary } from "./connection.ts";
import { FleetPage } from "./fleet/fleet-page.tsx";
import { formatTime } from "./format.ts";
import { ActionsPage, AlertsPage, EventsPage } from "./log/pages.tsx";
import { NodePage } from "./node/node-page.tsx";
import { Badge } from "./parts/badge.tsx";
import { route } from "./route.ts";
import { logOut } from "./session.ts";

const tabs = [
  { path: "", title: "Fleet", Page: FleetPage, count: undefined },
  { path: "alerts", title: "Alerts", Page: AlertsPage, count: "alerts" },
  { path: "actions", title: "Actions", Page: ActionsPage, count: "proposals" },
  { path: "events", title: "Events", Page: EventsPage, count: undefined },
] as const;

function Tabs(): JSX.Element {
  const [first = "", name] = route.value.path;
  const alerts = summary.value?.alerts;
  const title = name ?? tabs.find(({ path }) => path === first)?.title ?? "Not found";
  useEffect(() => void (document.title = `${alerts ? `(${alerts}) ` : ""}${title} · Wakeherd`), [alerts, title]);
  return (
    <nav aria-label="Pages">
      {tabs.map(({ path, title, count }) => (
        <a key={path} href={`#/${path}`} aria-current={path === (first === "nodes" ? "" : first) ? "page" : undefined}>
          {title}
          {count && !!summary.value?.[count] && <span class={`count ${count}`}>{summary.value[count]}</span>}
        </a>
      ))}
    </nav>
  );
}

function LinkNotice(): JSX.Element {
  const heard = summary.value?.time;
  return (
    <p class="link-notice" role="alert">
      <strong>{link.value === "lost" ? "Disconnected from the collector." : "The collector has gone quiet."}</strong>{" "}
      {link.value === "lost" && linkFault.value && `(${linkFault.value}) `}
      {heard && `This is how things stood at ${formatTime(heard, now.value)}. `}
      Trying again…
    </p>
  );
}

function Page(): JSX.Element {
  const [first = "", name] = route.value.path;
  if (first === "nodes" && name) return <NodePage key={name} name={name} />;
  const tab = tabs.find(({ path }) => path === first);
  return tab ? <tab.Page /> : <p class="notice card">There is no such page.</p>;
}

export function Shell(): JSX.Element {
  const isBehind = link.value === "lost" || link.value === "stale";
  return (
    <>
      <header class="top">
        <div>
          <a class="brand" href="#/" aria-label="Wakeherd">
            <span class="logo" />
            <span>Wakeherd</span>
          </a>
          <Tabs />
          <span role="status" aria-label="Connection">
            <Badge word={link.value === "lost" ? "disconnected" : link.value} />
          </span>
          <button class="plain" onClick={() => void logOut().then(connect)}>
            Log out
          </button>
        </div>
      </header>
      <main class={isBehind ? "page behind" : "page"}>
        <Page />
      </main>
      {isBehind && <LinkNotice />}
    </>
  );
}
