import type { JSX } from "preact";
import type { PoolJson } from "../../pools/routes.ts";
import { withQuery } from "../api.ts";
import { useAsked } from "../asked.ts";
import { Command } from "../parts/command.tsx";
import { Tabs } from "../parts/tabs.tsx";
import { href, route } from "../route.ts";
import { PoolView } from "./pool-view.tsx";
import "./power.css";
import "./week.css";

const EXAMPLE = `"pools": {
  "lab": { "nodes": "lab[01-30]", "keepAwake": 1 }
}`;

function Pool({ name }: { name: string }): JSX.Element {
  const [answer, , fault] = useAsked<PoolJson[]>(withQuery("/power", { pool: name }));
  const pool = answer.value?.[0];
  return pool ? <PoolView pool={pool} /> : <p class="empty">{fault.value || "Loading…"}</p>;
}

export function PowerPage(): JSX.Element {
  const [names, , fault] = useAsked<string[]>("/power/pools", true, 60_000);
  if (names.value?.length === 0) {
    return (
      <section class="notice card">
        <h1>No node is in a pool</h1>
        <p>
          A pool's nodes are woken for its classes, and switched off while nobody needs them. Add one to the collector's
          config and restart it. Its classes can then be entered here.
        </p>
        <Command>{EXAMPLE}</Command>
      </section>
    );
  }
  const { path, params } = route.value;
  const chosen = path[1] ?? names.value?.[0];
  const tabs = names.value?.map((name) => ({
    title: name,
    href: href(["power", name], Object.fromEntries(params)),
    current: name === chosen,
  }));
  return (
    <>
      <div class="heading">
        <h1>Power</h1>
        {tabs && <Tabs label="Pools" tabs={tabs} />}
      </div>
      {chosen === undefined ? <p class="empty">{fault.value || "Loading…"}</p> : <Pool key={chosen} name={chosen} />}
    </>
  );
}
