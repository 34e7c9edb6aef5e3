import type { JSX } from "preact";
import type { DeploymentDetailJson } from "../../deployments/json.ts";
import { changeText } from "../../deployments/wording.ts";
import { Card } from "../parts/card.tsx";
import { Time } from "../parts/time.tsx";

const tones = { scale: "busy", resize: "busy", restart: "", replace: "warn", backoff: "bad" };

export function DecisionsCard({ decisions }: Pick<DeploymentDetailJson, "decisions">): JSX.Element {
  return (
    <Card title="Decisions">
      {decisions.length === 0 ? (
        <p class="empty">It has decided nothing yet.</p>
      ) : (
        <ol class="deployment-rows scrolled" tabIndex={0} aria-label="Decisions, the latest first">
          {decisions.toReversed().map((decision, at) => (
            <li key={decisions.length - at} data-decision={decision.kind}>
              <span class={`pill ${tones[decision.kind]}`}>{changeText(decision)}</span>
              <p>
                {decision.reason}
                <small>
                  <Time at={decision.time} />
                </small>
              </p>
            </li>
          ))}
        </ol>
      )}
    </Card>
  );
}
