import type { ComponentChildren, JSX } from "preact";
import type { AlertJson } from "../../alerts/alert-json.ts";
import type { AckJson } from "../../notify/ack-routes.ts";
import { useAsked } from "../asked.ts";
import { Badge, toneOf } from "../parts/badge.tsx";
import { Sentence } from "../parts/node-link.tsx";
import { Age } from "../parts/time.tsx";
import { useList } from "../subscriptions.ts";
import { Acknowledgement } from "./acknowledgement.tsx";
import { EvidenceList } from "./evidence.tsx";
import { ListCard, type ListProps } from "./list-card.tsx";

function AlertEntry({ alert, children }: { alert: AlertJson; children?: ComponentChildren }): JSX.Element {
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
          {children}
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
  const [acks, askAgain] = useAsked<AckJson[]>("/acks", list?.rows.some(({ firedAt }) => firedAt) ?? false);
  const ackOf = new Map(acks.value?.map((ack) => [ack.key, ack]));
  if (hideIfEmpty && !list?.total) return null;
  return (
    <ListCard
      {...{ node, limit, list }}
      topic="alerts"
      title="Open alerts"
      whenEmpty="No alert is open."
      row={(alert, key) => (
        <AlertEntry key={key} alert={alert}>
          {alert.firedAt && acks.value && <Acknowledgement alertKey={key} ack={ackOf.get(key)} onChange={askAgain} />}
        </AlertEntry>
      )}
    />
  );
}
