import "./fleet.css";
import "./overview.css";
import { useComputed } from "@preact/signals";
import type { JSX } from "preact";
import { NODE_STATES } from "../../../shared/node.ts";
import { summary } from "../connection.ts";
import { useCatalogue } from "../facts.ts";
import { counted, formatNumber } from "../format.ts";
import { Badge, toneOf, type Tone } from "../parts/badge.tsx";
import { hrefWith, param } from "../route.ts";
import { Cordons } from "./cordons.tsx";
import { Domains } from "./domains.tsx";
import { EmptyFleet } from "./empty-fleet.tsx";
import { FleetTable } from "./fleet-table.tsx";
import { HeatMap } from "./map/heat-map.tsx";
import { figures, Overview } from "./overview.tsx";
import { SelectionBar } from "./selection.tsx";
import { currentView, mappedFact, Toolbar } from "./toolbar.tsx";

function StateChips(): JSX.Element {
  const chosen = param("state");
  const chip = (state: string, count = 0, word = state, tone: Tone = toneOf(state)): JSX.Element | false =>
    (count > 0 || state === chosen) && (
      <a
        key={state}
        class="chip"
        href={hrefWith({ state: state === chosen ? "" : state })}
        aria-current={state === chosen}
      >
        <strong>{formatNumber(count)}</strong> <Badge word={word} tone={tone} />
      </a>
    );
  return (
    <div class="chips" role="group" aria-label="Filter by state">
      {NODE_STATES.map((state) => chip(state, summary.value?.nodes[state]))}
      {chip("attention", figures.value?.attention, "to look at", "warn")}
    </div>
  );
}

function Nodes(): JSX.Element | null {
  const catalogue = useCatalogue();
  const view = currentView();
  if (view !== "map") return view === "domains" ? <Domains /> : <FleetTable />;
  const fact = mappedFact();
  if (fact) return <HeatMap fact={fact} />;
  return catalogue ? <p class="card blank">No fact is named “{param("fact")}”.</p> : null;
}

export function FleetPage(): JSX.Element | null {
  const total = useComputed(
    () => summary.value && Object.values(summary.value.nodes).reduce((sum, count) => sum + count, 0),
  ).value;
  if (total === undefined) return null;
  if (total === 0) return <EmptyFleet />;
  return (
    <>
      <div class="heading">
        <h1>{counted(total, "node")}</h1>
        <StateChips />
      </div>
      <Overview />
      <Cordons />
      <Toolbar />
      <SelectionBar />
      <Nodes />
    </>
  );
}
