import type { JSX } from "preact";
import type { CauseRow } from "../../api/live/protocol.ts";
import { askSilence } from "../act/ask-silence.tsx";
import { askText } from "../act/ask-text.tsx";
import { api } from "../api.ts";
import { summary } from "../connection.ts";
import { counted, formatNumber } from "../format.ts";
import { Badge, toneOf } from "../parts/badge.tsx";
import { Button } from "../parts/button.tsx";
import { FilterChip, Search } from "../parts/search.tsx";
import { href, hrefWith, param } from "../route.ts";
import { may } from "../session.ts";
import { useList } from "../subscriptions.ts";
import { acknowledge, AlertEntry } from "./alert-entry.tsx";
import { Holds } from "./holds.tsx";
import { Proposals } from "./proposals.tsx";

function Cause({ cause: { rule, count, unacknowledged, alerts } }: { cause: CauseRow }): JSX.Element {
  const { level } = alerts[0]!;
  // These buttons reach all of a rule's alerts, so they are not offered while a filter hides some.
  const isWhole = count > 1 && !param("search") && !param("node") && may("operate");
  return (
    <section class="card" aria-label={`Alerts of ${rule}`} data-cause={rule}>
      <header>
        <h2>
          {rule.startsWith("wakeherd.") ? (
            rule
          ) : (
            <a href={href(["rules"], { search: rule })} title="Show the rule">
              {rule}
            </a>
          )}{" "}
          <span class={`pill ${toneOf(level)}`}>{level}</span> {count > 1 && <small>{counted(count, "alert")}</small>}
        </h2>
        {isWhole && (
          <span class="buttons">
            {unacknowledged > 0 && (
              <Button small onClick={() => acknowledge(`all alerts of ${rule}`, { rule })}>
                Acknowledge all
              </Button>
            )}
            <Button small onClick={() => askSilence({ rule })}>
              Silence rule
            </Button>
          </span>
        )}
      </header>
      <ul class="entries">
        {alerts.map((alert) => (
          <AlertEntry key={alert.key} alert={alert} />
        ))}
      </ul>
      {count > alerts.length && (
        <p class="more">
          {param("rule") ? (
            `${formatNumber(count - alerts.length)} more; search to narrow them down.`
          ) : (
            <a href={hrefWith({ rule })}>Show all {formatNumber(count)}</a>
          )}
        </p>
      )}
    </section>
  );
}

function Causes(): JSX.Element | null {
  const [node, rule, search] = [param("node"), param("rule"), param("search")];
  const list = useList("causes", { node, rule, search, ...(rule && { each: 200, limit: 1 }) }, search !== undefined);
  if (!list) return null;
  return (
    <>
      {list.rows.map((cause) => (
        <Cause key={cause.rule} cause={cause} />
      ))}
      {list.total > list.rows.length && (
        <p class="muted">{counted(list.total - list.rows.length, "more rule")}; search to narrow them down.</p>
      )}
      {list.total === 0 && (
        <p class="card blank">
          {node || rule || search ? "No open alert matches." : <Badge word="No alert is open." tone="good" />}
        </p>
      )}
    </>
  );
}

function Pause(): JSX.Element | null {
  if (!may("operate") || summary.value?.paused !== false) return null;
  const about = "No rule, pool or person begins an action until somebody resumes. Alerts and notifications go on.";
  const pause = (): void =>
    askText({ title: "Pause all actions?", submit: "Pause", about, label: "Reason" }, (reason) =>
      api("/gate/pause", { body: { reason } }),
    );
  return <Button onClick={pause}>Pause all actions</Button>;
}

export function AlertsPage(): JSX.Element {
  return (
    <>
      <div class="heading">
        <h1>Alerts</h1>
        <div class="chips">
          <FilterChip name="node" />
          <FilterChip name="rule" />
        </div>
        <Pause />
        <Search label="Search alerts" placeholder="Node, rule, level or message" />
      </div>
      <Proposals node={param("node")} />
      <Holds />
      <Causes />
    </>
  );
}
