import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { connect, link, linkFault, now, summary } from "./connection.ts";
import { CurrentPage, currentEntry } from "./current-page.tsx";
import { formatTime } from "./format.ts";
import { pages } from "./pages.ts";
import { Badge } from "./parts/badge.tsx";
import { Confirmations } from "./parts/confirm.tsx";
import { Toasts } from "./parts/toast.tsx";
import { route } from "./route.ts";
import { logOut } from "./session.ts";

function Navigation(): JSX.Element {
  const entry = currentEntry();
  const alerts = summary.value?.alerts;
  const title = (entry?.under === undefined ? undefined : route.value.path[1]) ?? entry?.title ?? "Not found";
  useEffect(() => void (document.title = `${alerts ? `(${alerts}) ` : ""}${title} · Wakeherd`), [alerts, title]);
  return (
    <nav aria-label="Pages">
      {pages
        .filter(({ under }) => under === undefined)
        .map(({ path, title, count }) => (
          <a key={path} href={`#/${path}`} aria-current={path === (entry?.under ?? entry?.path) ? "page" : undefined}>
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
          <Navigation />
          <span role="status" aria-label="Connection">
            <Badge word={link.value === "lost" ? "disconnected" : link.value} />
          </span>
          <button class="plain" onClick={() => void logOut().then(connect)}>
            Log out
          </button>
        </div>
      </header>
      <main class={isBehind ? "page behind" : "page"}>
        <CurrentPage />
      </main>
      {isBehind && <LinkNotice />}
      <Confirmations />
      <Toasts />
    </>
  );
}
