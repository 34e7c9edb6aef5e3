import { useSignal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import { messageOf } from "../../../shared/refusal.ts";
import type { ActionJson } from "../../actions/record.ts";
import { Badge } from "../parts/badge.tsx";
import { NodeLink } from "../parts/node-link.tsx";
import { Time } from "../parts/time.tsx";
import { call } from "../session.ts";
import { useList } from "../subscriptions.ts";
import { EvidenceList } from "./evidence.tsx";
import { ListCard, MOST_ROWS, type ListProps } from "./list-card.tsx";

const wording = ({ action, target }: ActionJson): string => (target ? `${action} ${target}` : action);

function ActionEntry({ action, children }: { action: ActionJson; children?: ComponentChildren }): JSX.Element {
  const { rule, by } = action;
  return (
    <li data-action={action.action} data-node={action.node} data-outcome={action.outcome}>
      <Badge word={action.outcome} />
      <div>
        <p>
          <strong>{wording(action)}</strong> on <NodeLink name={action.node} />
        </p>
        <p>{action.reason}</p>
        <p class="about">
          <span>
            asked by <strong>{by}</strong>
            {rule && !by.includes(rule) && ` for rule ${rule}`}
          </span>
          <EvidenceList facts={action.facts} />
        </p>
        {action.output && (
          <details class="figures">
            <summary>Output</summary>
            <pre class="command">{action.output}</pre>
          </details>
        )}
        {children}
      </div>
      <span class="when">
        <Time at={action.time} />
      </span>
    </li>
  );
}

/** Approving takes two clicks, because a live list can move another proposal under the pointer. */
function Decision({ action }: { action: ActionJson }): JSX.Element {
  const stage = useSignal<"open" | "confirming" | "sent">("open");
  const fault = useSignal("");
  const decide = (verdict: "approve" | "reject"): void => {
    stage.value = "sent";
    call(`/actions/${verdict}`, { ids: [action.id] })
      .then(
        () => (fault.value = ""),
        (error: unknown) => (fault.value = messageOf(error)),
      )
      .finally(() => (stage.value = "open"));
  };
  const isConfirming = stage.value === "confirming";
  return (
    <fieldset class="decision" disabled={stage.value === "sent"}>
      <button
        class={isConfirming ? "" : "primary"}
        onClick={() => (stage.value = isConfirming ? "open" : "confirming")}
      >
        {isConfirming ? "Cancel" : "Approve"}
      </button>
      {isConfirming ? (
        <button key="confirm" class="primary" onClick={() => decide("approve")}>
          Yes, {wording(action)} on {action.node}
        </button>
      ) : (
        <button key="reject" onClick={() => decide("reject")}>
          Reject
        </button>
      )}
      {fault.value && (
        <span class="fault" role="alert">
          {fault.value}
        </span>
      )}
    </fieldset>
  );
}

export function Proposals({ node }: { node?: string }): JSX.Element | null {
  const list = useList("proposals", { node, limit: MOST_ROWS });
  if (!list?.total) return null;
  return (
    <ListCard
      {...{ node, list }}
      limit={MOST_ROWS}
      topic="actions"
      title="Waiting for approval"
      whenEmpty=""
      row={(action, key) => (
        <ActionEntry key={key} action={action}>
          <Decision action={action} />
        </ActionEntry>
      )}
    />
  );
}

export function Actions({ node, limit }: ListProps): JSX.Element {
  return (
    <ListCard
      {...{ node, limit }}
      list={useList("actions", { node, limit })}
      topic="actions"
      title="Recent actions"
      whenEmpty="No action has been taken. Each one appears here with its reason, and so does each refusal."
      row={(action, key) => action.outcome !== "proposed" && <ActionEntry key={key} action={action} />}
    />
  );
}
