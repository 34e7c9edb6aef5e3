import { useComputed } from "@preact/signals";
import type { JSX } from "preact";
import { USUAL_FACTS } from "../../api/live/fact-spec.ts";
import { chooseFact } from "../parts/fact-dialog.tsx";
import { Menu } from "../parts/menu.tsx";
import { Search } from "../parts/search.tsx";
import { Tabs } from "../parts/tabs.tsx";
import { go, hrefWith, param } from "../route.ts";
import { currentFacts, MOST_FACTS, titleOf, unitOf, usualFacts } from "./columns.tsx";
import { currentGroup } from "./filter.ts";
import { figures } from "./overview.tsx";

const views = { "": "Table", map: "Heat map", domains: "Domains" };

export function currentView(): string {
  return Object.keys(views).find((view) => view === param("view")) ?? "";
}

/** The heat map's fact, unless the address names one that the collector is not known to have. */
export function mappedFact(): string | undefined {
  const fact = param("fact") ?? USUAL_FACTS.cpu;
  return unitOf(fact) === undefined ? undefined : fact;
}

function Grouping(): JSX.Element {
  const labels = useComputed(() => figures.value?.labels.join(" ") ?? "")
    .value.split(" ")
    .filter(Boolean);
  const group = currentGroup() ?? "";
  const choices = new Set(["", "domain", "role", "state", ...labels.map((label) => `label:${label}`), group]);
  return (
    <select
      aria-label="Group by"
      value={group}
      onChange={({ currentTarget }) => go(hrefWith({ group: currentTarget.value }))}
    >
      {[...choices].map((each) => (
        <option key={each} value={each}>
          {each ? `By ${each.replace(":", " ")}` : "No groups"}
        </option>
      ))}
    </select>
  );
}

function ColumnMenu(): JSX.Element {
  const facts = currentFacts();
  // A new column comes first, where a phone shows it too.
  const add = (spec: string): void =>
    go(hrefWith({ columns: [...new Set([spec, ...facts])].slice(0, MOST_FACTS).join(), sort: spec, order: "down" }));
  const drop = (spec: string) => ({
    title: `Hide ${titleOf(spec)}`,
    onClick: () => go(hrefWith({ columns: facts.filter((other) => other !== spec).join() })),
  });
  return (
    <Menu
      title="Columns"
      items={[
        { title: "Add a fact…", onClick: () => chooseFact({ title: "Add a column", onChoose: add }) },
        ...(facts.length > 1 ? facts.map(drop) : []),
        param("columns") !== undefined && { title: "Back to the usual", onClick: () => go(hrefWith({ columns: "" })) },
      ]}
    />
  );
}

function FactMenu(): JSX.Element {
  const show = (fact: string): void => go(hrefWith({ fact }));
  return (
    <Menu
      title={`Shows ${titleOf(mappedFact() ?? "nothing")}`}
      items={[
        ...usualFacts.map((fact) => ({ title: titleOf(fact), onClick: () => show(fact) })),
        { title: "Another fact…", onClick: () => chooseFact({ title: "Colour the map by", onChoose: show }) },
      ]}
    />
  );
}

export function Toolbar(): JSX.Element {
  const current = currentView();
  const tabs = Object.entries(views).map(([view, title]) => ({
    title,
    href: hrefWith({ view }),
    current: view === current,
  }));
  return (
    <div class="toolbar">
      <Tabs label="View" tabs={tabs} />
      <Search
        label="Search nodes"
        placeholder={current === "domains" ? "Domain, aggregator or successor" : "Search: lab[01-30] room=b12 cpu>80"}
      />
      {current !== "domains" && <Grouping />}
      {current === "" && <ColumnMenu />}
      {current === "map" && <FactMenu />}
    </div>
  );
}
