import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { TimelineEntry } from "../../api/live/view-routes.ts";
import { Fault } from "../parts/fault.tsx";
import { FilterChip, Search } from "../parts/search.tsx";
import { Tabs } from "../parts/tabs.tsx";
import { hrefWith, param, replaceUrl } from "../route.ts";
import { Entry } from "./entry.tsx";
import { MOST_ENTRIES, useTimeline } from "./use-timeline.ts";

const PAGE = 100;
const views: { name: string; title: string; kinds?: string }[] = [
  { name: "", title: "Decisions", kinds: "action,election,gate,pool,power,incident" },
  { name: "actions", title: "Actions", kinds: "action" },
  { name: "elections", title: "Elections", kinds: "election" },
  { name: "alerts", title: "Alerts", kinds: "alert,ack" },
  { name: "nodes", title: "Nodes", kinds: "state,join,node" },
  { name: "all", title: "All" },
];
const dayOf = new Intl.DateTimeFormat(undefined, { dateStyle: "full" });

function Days({ entries }: { entries: readonly TimelineEntry[] }): JSX.Element {
  const days = new Map<string, TimelineEntry[]>();
  for (const entry of entries) {
    const day = dayOf.format(new Date(entry.time));
    if (!days.has(day)) days.set(day, []);
    days.get(day)!.push(entry);
  }
  return (
    <>
      {[...days].map(([day, ofDay]) => (
        <section key={day} class="card">
          <header>
            <h2>{day}</h2>
          </header>
          <ul class="entries">
            {ofDay.map((entry) => (
              <Entry key={entry.action ? `action ${entry.action.id}` : entry.id} entry={entry} />
            ))}
          </ul>
        </section>
      ))}
    </>
  );
}

export function TimelinePage(): JSX.Element {
  const view = views.find(({ name }) => name === param("show")) ?? views[0]!;
  const limit = Math.min(MOST_ENTRIES, Math.max(1, Math.trunc(Number(param("rows"))) || PAGE));
  const [search, day, before] = [param("search"), param("day"), param("before")];
  const dayEnd = new Date(`${day}T23:59:59.999`).getTime();
  const until = dayEnd > 0 ? new Date(dayEnd).toISOString() : undefined;
  const [found, fault] = useTimeline({ search, kinds: view.kinds, node: param("node"), until, before, limit });
  const { entries, hasMore, oldest } = found.value ?? {};
  const list = useMemo(() => entries && <Days entries={entries} />, [entries]);
  const older = limit < MOST_ENTRIES ? { rows: String(limit * 2) } : { rows: "", before: String(oldest) };
  return (
    <>
      <div class="heading">
        <h1>Timeline</h1>
        <div class="chips">
          <FilterChip name="node" />
          <FilterChip name="before" text="older entries" />
        </div>
        <Search label="Search the timeline" placeholder="Node, rule, person or reason" />
      </div>
      <div class="toolbar">
        <Tabs
          label="Kind of entry"
          tabs={views.map(({ name, title }) => ({
            title,
            href: hrefWith({ show: name }),
            current: name === view.name,
          }))}
        />
        <label class="inline">
          Up to
          <input
            type="date"
            value={day ?? ""}
            onChange={({ currentTarget }) => replaceUrl(hrefWith({ day: currentTarget.value, before: "" }))}
          />
        </label>
      </div>
      <Fault text={fault.value && `The timeline could not be loaded: ${fault.value}`} />
      {list}
      {entries?.length === 0 && (
        <p class="card blank">
          {search || day
            ? "Nothing matches."
            : "Nothing yet. Each action, refusal and election appears here with its reason."}
        </p>
      )}
      {hasMore && (
        <a class="link centred" href={hrefWith(older)}>
          Show older entries
        </a>
      )}
    </>
  );
}
