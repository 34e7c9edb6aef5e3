import { useComputed } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { connect, link, linkFault, now, summary } from "./connection.ts";
import { CurrentPage, currentEntry } from "./current-page.tsx";
import { formatNumber, formatTime } from "./format.ts";
import { pages } from "./pages.ts";
import { Badge } from "./parts/badge.tsx";
import { Confirmations } from "./parts/confirm.tsx";
import { Menu } from "./parts/menu.tsx";
import { Toasts } from "./parts/toast.tsx";
import { go, route } from "./route.ts";
import { hasUsers, logOut, may, me } from "./session.ts";
import { switchTheme, theme } from "./theme.ts";

function Count({ of }: { of: "alerts" | "proposals" }): JSX.Element | null {
  const count = useComputed(() => summary.value?.[of]).value;
  if (!count) return null;
  return (
    <span class={`count ${of}`} title={`${count} ${of === "alerts" ? "firing" : "to approve"}`}>
      {formatNumber(count)}
      {of === "proposals" && <span> to approve</span>}
    </span>
  );
}

function Navigation(): JSX.Element {
  const element = useRef<HTMLElement>(null);
  const entry = currentEntry();
  const alerts = useComputed(() => summary.value?.alerts).value;
  const hasCounts = useComputed(() => summary.value !== undefined).value;
  const title = (entry?.under === undefined ? undefined : route.value.path[1]) ?? entry?.title ?? "Not found";
  useEffect(() => void (document.title = `${alerts ? `(${alerts}) ` : ""}${title} · Wakeherd`), [alerts, title]);
  useEffect(() => {
    const nav = element.current!;
    const tab = nav.querySelector<HTMLElement>("[aria-current]");
    if (tab) nav.scrollLeft = tab.offsetLeft - nav.offsetLeft - (nav.clientWidth - tab.clientWidth) / 2;
  }, [entry, hasCounts]);
  return (
    <nav ref={element} aria-label="Pages">
      {pages
        .filter(({ under }) => under === undefined)
        .map(({ path, title, counts }) => (
          <a key={path} href={`#/${path}`} aria-current={path === (entry?.under ?? entry?.path) ? "page" : undefined}>
            {title}
            {counts?.map((of) => (
              <Count key={of} of={of} />
            ))}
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

function Account(): JSX.Element {
  return (
    <Menu
      title={me.value?.user ?? "Menu"}
      items={[
        may("access") && !hasUsers.value && { title: "Add the first admin", onClick: () => go("#/settings/users") },
        { title: theme.value === "dark" ? "Light theme" : "Dark theme", onClick: switchTheme },
        { title: "Log out", onClick: () => logOut().then(connect) },
      ]}
    >
      {me.value && `${me.value.actor}, ${me.value.role}`}
    </Menu>
  );
}

export function Shell(): JSX.Element {
  const main = useRef<HTMLElement>(null);
  const isBehind = link.value === "lost" || link.value === "stale";
  const isPaused = useComputed(() => summary.value?.paused).value;
  const place = useComputed(() => route.value.path.join("/")).value;
  const lastPlace = useRef(place);
  useEffect(() => {
    // A link that led here has gone with its page, and would leave the keyboard nowhere.
    if (place !== lastPlace.current && document.activeElement === document.body)
      main.current!.focus({ preventScroll: true });
    lastPlace.current = place;
  }, [place]);
  return (
    <>
      <header class="top">
        <div>
          <button class="skip" onClick={() => main.current!.focus()}>
            Skip to the page
          </button>
          <a class="brand" href="#/" aria-label="Wakeherd">
            <span class="logo" />
            <span>Wakeherd</span>
          </a>
          <Navigation />
          {isPaused && (
            <a class="pill warn" href="#/alerts">
              actions paused
            </a>
          )}
          <span role="status" aria-label="Connection">
            <Badge word={link.value === "lost" ? "disconnected" : link.value} />
          </span>
          <Account />
        </div>
      </header>
      <main ref={main} class={isBehind ? "page behind" : "page"} tabIndex={-1}>
        <CurrentPage />
      </main>
      {isBehind && <LinkNotice />}
      <Confirmations />
      <Toasts />
    </>
  );
}
