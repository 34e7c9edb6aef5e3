import { signal } from "@preact/signals";
import type { ComponentType, JSX } from "preact";
import { useErrorBoundary, useLayoutEffect } from "preact/hooks";
import { messageOf } from "../../shared/refusal.ts";
import { pages, type PageEntry } from "./pages.ts";
import { route } from "./route.ts";

const loaded = signal(new Map<PageEntry, ComponentType | undefined>());

export function currentEntry(): PageEntry | undefined {
  return pages.find(({ path }) => path === (route.value.path[0] ?? ""));
}

function Broken({ cause }: { cause: string }): JSX.Element {
  return (
    <section class="notice card" role="alert">
      <h1>This page cannot be shown</h1>
      <p>{cause}</p>
      <p>
        <button onClick={() => location.reload()}>Reload</button>
      </p>
    </section>
  );
}

function Loaded({ entry }: { entry: PageEntry }): JSX.Element | null {
  const [error] = useErrorBoundary((thrown: unknown) => reportError(thrown)) as [unknown, unknown];
  useLayoutEffect(() => {
    const keep = (Page?: ComponentType): void => void (loaded.value = new Map(loaded.value).set(entry, Page));
    if (!loaded.value.get(entry)) entry.load().then(keep, () => keep());
  }, []);
  const Page = loaded.value.get(entry);
  if (error) return <Broken cause={messageOf(error)} />;
  if (Page) return <Page />;
  if (!loaded.value.has(entry)) return null;
  return <Broken cause="Its script could not be fetched. The collector is out of reach, or has been upgraded." />;
}

export function CurrentPage(): JSX.Element {
  const entry = currentEntry();
  if (entry) return <Loaded key={entry.path} entry={entry} />;
  return (
    <section class="notice card">
      <h1>There is no such page</h1>
    </section>
  );
}
