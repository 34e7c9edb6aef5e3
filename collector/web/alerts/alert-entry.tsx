import type { JSX } from "preact";
import type { AlertRow } from "../../api/live/protocol.ts";
import { askSilence } from "../act/ask-silence.tsx";
import { askText } from "../act/ask-text.tsx";
import { api } from "../api.ts";
import { counted, formatNumber } from "../format.ts";
import { Badge, toneOf } from "../parts/badge.tsx";
import { Button } from "../parts/button.tsx";
import { EvidenceList } from "../parts/evidence.tsx";
import { Sentence } from "../parts/node-link.tsx";
import { Age } from "../parts/time.tsx";
import { may } from "../session.ts";

export function acknowledge(what: string, choice: { key: string } | { rule: string; nodes?: string }): void {
  const about = "This tells the others that somebody is on it, and stops its reminders. Repairs go on.";
  askText({ title: `Acknowledge ${what}?`, submit: "Acknowledge", about, label: "Comment" }, (comment) =>
    api("/acks", { body: { ...choice, comment } }),
  );
}

function Message({ node, message }: Pick<AlertRow, "node" | "message">): JSX.Element {
  return node ? <Sentence node={node} text={message} /> : <>{message}</>;
}

function Effects({ count, first }: AlertRow["explains"]): JSX.Element {
  return (
    <details class="figures effects" open={count <= 3}>
      <summary>Explains {counted(count, "other alert")}</summary>
      <ul>
        {first.map(({ key, rule, node, message }) => (
          <li key={key} data-effect={rule}>
            <Message node={node} message={message} /> <small>{rule}</small>
          </li>
        ))}
        {count > first.length && <li class="muted">and {formatNumber(count - first.length)} more</li>}
      </ul>
    </details>
  );
}

function Controls({ alert: { key, rule, node, domain, ack, firedAt, silenced } }: { alert: AlertRow }): JSX.Element {
  const scope = node ? { nodes: [node] } : { domain: domain ?? undefined };
  const toggle = (): unknown =>
    ack ? api("/acks/undo", { body: { key } }) : acknowledge(node ? `${rule} on ${node}` : rule, { key });
  return (
    <span class="buttons">
      {firedAt && (
        <Button small onClick={toggle}>
          {ack ? "Take back" : "Acknowledge"}
        </Button>
      )}
      {!silenced && (
        <Button small onClick={() => askSilence({ ...scope, rule })}>
          Silence
        </Button>
      )}
    </span>
  );
}

export function AlertEntry({ alert, namesRule }: { alert: AlertRow; namesRule?: boolean }): JSX.Element {
  const { rule, node, domain, level, state, message, ack } = alert;
  return (
    <li data-alert={rule} data-node={node} data-state={state}>
      <Badge word={state} tone={state === "firing" ? toneOf(level) : toneOf(state)} />
      <div>
        <p>
          <Message node={node} message={message} />
        </p>
        <p class="about">
          <span>
            {namesRule && `rule ${rule}, level ${level}, `}
            for <Age since={alert.since} />
            {domain && `, in ${domain}`}
          </span>
          <EvidenceList facts={alert.evidence} />
          {alert.silenced && <span class="pill warn">silenced</span>}
          {ack && (
            <span class="pill busy">
              acknowledged by {ack.by}
              {ack.comment && `: ${ack.comment}`}
            </span>
          )}
        </p>
        {alert.explains.count > 0 && <Effects {...alert.explains} />}
      </div>
      <span class="aside">{may("operate") && <Controls alert={alert} />}</span>
    </li>
  );
}
