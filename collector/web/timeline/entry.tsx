import type { ComponentChildren, JSX } from "preact";
import type { ActionJson } from "../../actions/record.ts";
import type { ElectionExcerpt, TimelineEntry } from "../../api/live/view-routes.ts";
import { api } from "../api.ts";
import { Badge } from "../parts/badge.tsx";
import { Button } from "../parts/button.tsx";
import { confirm } from "../parts/confirm.tsx";
import { EvidenceList } from "../parts/evidence.tsx";
import { NodeLink, Sentence } from "../parts/node-link.tsx";
import { Time } from "../parts/time.tsx";
import { href } from "../route.ts";
import { may } from "../session.ts";
import { Election } from "./election.tsx";
import { deedOf, labelOf, reasonOf } from "./wording.ts";

/** The codes of an action that has begun, and can no longer be called off. */
const IN_FLIGHT = ["sent", "confirming", "confirmed", "expired"];

export function ActionEntry({
  action,
  at,
  children,
}: {
  action: ActionJson;
  at?: string;
  children?: ComponentChildren;
}): JSX.Element {
  const { rule, by } = action;
  return (
    <li data-action={action.action} data-node={action.node} data-outcome={action.outcome}>
      <Badge word={action.outcome} />
      <div>
        <p>
          <strong>{deedOf(action)}</strong> on <NodeLink name={action.node} />: {reasonOf(action)}
        </p>
        <p class="about">
          <span>
            asked by <strong>{by}</strong>
            {rule && !by.includes(rule) && ` for rule ${rule}`}
            {action.why && `: ${action.why}`}
          </span>
          <EvidenceList facts={action.facts} />
        </p>
        {action.output && (
          <details class="figures">
            <summary>Output</summary>
            <pre class="command">{action.output}</pre>
          </details>
        )}
      </div>
      <span class="aside">
        {children}
        <Time at={at ?? action.time} />
      </span>
    </li>
  );
}

function NextStep({ action }: { action: ActionJson }): JSX.Element | null {
  if (!may("operate")) return null;
  if (action.outcome === "proposed") {
    return (
      <a class="link" href={href(["alerts"], { node: action.node })}>
        Decide
      </a>
    );
  }
  if (action.outcome !== "pending" || IN_FLIGHT.includes(action.code)) return null;
  const title = `Call off “${deedOf(action)}” on ${action.node}?`;
  const callOff = (): Promise<unknown> => api("/actions/reject", { body: { ids: [action.id] } });
  return (
    <Button small onClick={() => confirm({ title, body: action.reason, submit: "Call off" }, callOff)}>
      Call off
    </Button>
  );
}

export function Entry({ entry }: { entry: TimelineEntry }): JSX.Element {
  const { kind, node, message, action, time } = entry;
  if (action) {
    return (
      <ActionEntry action={action} at={time}>
        <NextStep action={action} />
      </ActionEntry>
    );
  }
  return (
    <li data-event={kind} data-node={node}>
      <Badge {...labelOf(entry)} />
      <div>
        <p>{node ? <Sentence node={node} text={message} /> : message}</p>
        {kind === "election" && <Election detail={entry.detail as ElectionExcerpt} />}
      </div>
      <span class="aside">
        <Time at={time} />
      </span>
    </li>
  );
}
