import type { JSX } from "preact";
import type { EnergyReport } from "../../pools/energy-report.ts";
import type { PlanJson, PoolJson } from "../../pools/routes.ts";
import type { CalendarJson, ChangesJson } from "../../timetable/editing/json.ts";
import { withQuery } from "../api.ts";
import { useAsked } from "../asked.ts";
import { counted, formatNumber, MISSING } from "../format.ts";
import { Fault } from "../parts/fault.tsx";
import { route } from "../route.ts";
import { CalendarCard } from "./calendar-card.tsx";
import { ChangesCard } from "./changes-card.tsx";
import { EnergyCard, formatEnergy } from "./energy-card.tsx";
import { mondayOf } from "./local-time.ts";
import { NodesCard } from "./nodes-card.tsx";
import { clockIn, movesOf, PlanCard, wordsFor } from "./plan-card.tsx";

/** A plan costs the collector more, the more nodes it has to rehearse. */
const planEveryMs = (nodes: number): number => Math.max(3000, 10 * nodes);

function Figure({ label, value, note }: { label: string; value: string; note: string }): JSX.Element {
  return (
    <div class="card">
      <dt class="muted">{label}</dt>
      <dd>
        <strong>{value}</strong> <small>{note}</small>
      </dd>
    </div>
  );
}

function Figures({
  pool,
  plan,
  energy,
}: {
  pool: PoolJson;
  plan: PlanJson | undefined;
  energy: EnergyReport | undefined;
}): JSX.Element {
  const count = (state: string): number => pool.nodes.filter((node) => node.state === state).length;
  const [up, off] = [count("up"), count("off")];
  const others = pool.nodes.length - up - off;
  const [next] = plan ? movesOf(plan) : [];
  const { savedKWh = null, usedKWh = null, savedCost = null, savedCo2Kg = null } = energy?.total ?? {};
  const share =
    savedKWh && usedKWh !== null ? `${Math.round((100 * savedKWh) / (savedKWh + usedKWh))}% less than always on` : "";
  return (
    <dl class="power-figures">
      <Figure
        label="Up now"
        value={`${up} of ${pool.nodes.length}`}
        note={`${off} off${others > 0 ? `, ${others} in other states` : ""} · ${counted(pool.seats, "seat")}`}
      />
      <Figure
        label="Next"
        value={next ? clockIn(plan!.timeZone)(next[0]!.time) : MISSING}
        note={next ? wordsFor(next) : "Nothing is due"}
      />
      <Figure label="Saved in 30 days" value={formatEnergy(savedKWh)} note={share} />
      <Figure
        label="That is worth"
        value={
          savedCost === null
            ? MISSING
            : `${savedCost > 0 && savedCost < 0.005 ? "< 0.01" : savedCost.toFixed(2)} ${energy!.currency ?? ""}`
        }
        note={
          savedCo2Kg !== null
            ? `${savedCo2Kg < 1 ? `${formatNumber(savedCo2Kg * 1000)} g` : `${formatNumber(savedCo2Kg)} kg`} of CO₂`
            : savedKWh !== null && savedCost === null
              ? 'Set a price under "energy"'
              : ""
        }
      />
    </dl>
  );
}

export function PoolView({ pool }: { pool: PoolJson }): JSX.Element {
  const { params } = route.value;
  const week = params.get("week") ?? "";
  const from = /^2\d{3}-\d\d-\d\d$/.test(week) && Date.parse(week) ? mondayOf(week) : undefined;
  const ahead = params.get("ahead") === "7d" ? "7d" : "1d";
  const of = (path: string, query = {}): string => withQuery(path, { pool: pool.name, ...query });
  const [calendar, askForClasses, fault] = useAsked<CalendarJson>(of("/classes", { from }), true, 5000);
  const [changes, askForChanges] = useAsked<ChangesJson>(of("/classes/changes"), true, 5000);
  const [plan, askForPlan, planFault] = useAsked<PlanJson>(
    of("/power/plan", { ahead }),
    true,
    planEveryMs(pool.nodes.length),
  );
  const [energy] = useAsked<EnergyReport>(of("/energy", { by: "day" }), true, 10_000);
  const changed = (): Promise<unknown> => (void askForPlan(), Promise.all([askForClasses(), askForChanges()]));
  const trouble = fault.value || planFault.value;
  return (
    <>
      <Fault text={trouble} />
      <Figures pool={pool} plan={plan.value} energy={energy.value} />
      <div class="power-columns">
        {calendar.value ? (
          <CalendarCard calendar={calendar.value} poolSeats={pool.seats} changed={changed} />
        ) : (
          <p class="card empty">Loading…</p>
        )}
        <div class="stack">
          <NodesCard pool={pool} />
          <PlanCard plan={plan.value} ahead={ahead} />
          <ChangesCard pool={pool.name} changes={changes.value} changed={changed} />
        </div>
        <EnergyCard report={energy.value} />
      </div>
    </>
  );
}
