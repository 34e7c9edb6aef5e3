import type { JSX } from "preact";
import type { AlertJson } from "../../alerts/alert-json.ts";
import { Badge, toneOf } from "../parts/badge.tsx";
import { Sentence } from "../parts/node-link.tsx";
import { Age } from "../parts/time.tsx";
import { useList } from "../subscriptions.ts";
import { EvidenceList } from "./evidence.tsx";
import { ListCard, type ListProps } from "./list-card.tsx";

function AlertEntry({ alert }: { alert: AlertJson }): JSX.Element {
  const { rule, node, domain, level, state, message } = alert;
  return (
    <li data-alert={rule} data-node={node} data-state={state}>
      <Badge word={state} tone={state === "firing" ? toneOf(level) : toneOf(state)} />
      <div>
        <p>{node ? <Sentence node={node} text={message} /> : message}</p>
        <p class="about">
          <span>
            rule <strong>{rule}</strong> at level <strong>{level}</strong>
            {!node && domain && `, in ${domain}`}
          </span>
          <EvidenceList facts={alert.evidence} />
        </p>
      </div>
      <span class="when">
        for <Age since={alert.since} />
      </span>
    </li>
  );
}

export function Alerts({ node, limit, hideIfEmpty }: ListProps & { hideIfEmpty?: boolean }): JSX.Element | null {
  const list = useList("alerts", { node, limit });
  if (hideIfEmpty && !list?.total) return null;
  return (
    <ListCard
      {...{ node, limit, list }}
      topic="alerts"
      title="Open alerts"
      whenEmpty="No alert is open."
      row={(alert, key) => <AlertEntry key={key} alert={alert} />}
    />
  );
}
