import { signal } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { askAction } from "../act/ask-action.tsx";
import { askSilence } from "../act/ask-silence.tsx";
import { rosterItems } from "../act/roster-items.tsx";
import { api } from "../api.ts";
import { formatNumber } from "../format.ts";
import { Button } from "../parts/button.tsx";
import { Menu } from "../parts/menu.tsx";
import { currentFilter } from "./filter.ts";

/** It holds names, not a search, so that a node which matches later is never acted on unseen. */
export const selection = signal<ReadonlySet<string>>(new Set());

export function select(names: Iterable<string>, isSelected: boolean): void {
  const next = new Set(selection.value);
  for (const name of names) next[isSelected ? "add" : "delete"](name);
  selection.value = next;
}

export function clearSelection(): void {
  selection.value = new Set();
}

export async function selectMatches(): Promise<void> {
  select(await api<string[]>("/matches", { query: currentFilter() }), true);
}

export function SelectionBar(): JSX.Element | null {
  useEffect(() => clearSelection, []);
  const nodes = [...selection.value];
  if (nodes.length === 0) return null;
  const ofService = (type: "restart" | "start" | "stop", title: string) => ({
    title,
    onClick: () => askAction(nodes, { type, service: "" }),
  });
  return (
    <section class="selection" aria-label="Selection">
      <strong role="status">{formatNumber(nodes.length)} selected</strong>
      <Button onClick={() => askAction(nodes, { type: "wake" })}>Wake</Button>
      <Button onClick={() => askAction(nodes, { type: "reboot" })}>Reboot</Button>
      <Button onClick={() => askAction(nodes, { type: "shutdown" })}>Shut down</Button>
      <Button onClick={() => askSilence({ nodes })}>Silence</Button>
      <Menu
        title="More"
        items={[
          { title: "Select all that match", onClick: selectMatches },
          ofService("restart", "Restart a service…"),
          ofService("start", "Start a service…"),
          ofService("stop", "Stop a service…"),
          { title: "Run a command…", onClick: () => askAction(nodes, { type: "run", command: "" }) },
          { title: "Drain…", onClick: () => askAction(nodes, { type: "drain" }) },
          { title: "Uncordon…", onClick: () => askAction(nodes, { type: "uncordon" }) },
          { title: "Power-cycle…", onClick: () => askAction(nodes, { type: "power-cycle" }) },
          ...rosterItems(nodes, clearSelection),
        ]}
      />
      <Button kind="plain" onClick={clearSelection}>
        Clear
      </Button>
    </section>
  );
}
