import type { JSX } from "preact";
import type { DeploymentDetailJson } from "../../deployments/json.ts";
import { countText, sizeText } from "../../deployments/wording.ts";
import { api } from "../api.ts";
import { useAsked } from "../asked.ts";
import { counted, someOf } from "../format.ts";
import { Button } from "../parts/button.tsx";
import { Card } from "../parts/card.tsx";
import { confirm, openDialog } from "../parts/confirm.tsx";
import { may } from "../session.ts";
import { DecisionsCard } from "./decisions-card.tsx";
import { ReplicasCard } from "./replicas-card.tsx";
import { ScaleDialog } from "./scale-dialog.tsx";
import { StateBadge } from "./state-badge.tsx";

function Figure({ title, value, note }: { title: string; value: string; note: string }): JSX.Element {
  return (
    <div>
      <dt class="muted">{title}</dt>
      <dd>
        <strong>{value}</strong>
        <small>{note}</small>
      </dd>
    </div>
  );
}

function Figures({ deployment }: { deployment: DeploymentDetailJson }): JSX.Element {
  const { ready, wanted, keep, requests, vertical, endpointFiles, replicas } = deployment;
  const recommended = sizeText(vertical.recommended);
  const behind = endpointFiles.filter(({ current }) => !current).map(({ node }) => node);
  const files =
    behind.length > 0 ? `behind on ${someOf(behind)}` : `current on ${someOf(endpointFiles.map(({ node }) => node))}`;
  return (
    <dl class="deployment-figures">
      <Figure
        title="Ready"
        value={`${ready} of ${wanted}`}
        note={`${countText(deployment)}; the budget keeps ${keep}`}
      />
      <Figure
        title="Requests"
        value={sizeText(requests) || "none"}
        note={
          recommended
            ? `history recommends ${recommended} (mode ${vertical.mode})`
            : "too little history for a recommendation"
        }
      />
      <Figure
        title="Runs on"
        value={counted(new Set(replicas.map(({ node }) => node)).size, "node")}
        note={`${deployment.unit} in the pool ${deployment.pool}`}
      />
      {endpointFiles.length > 0 && (
        <Figure title="Endpoints in" value={counted(endpointFiles.length, "file")} note={files} />
      )}
    </dl>
  );
}

export function DeploymentView({ name }: { name: string }): JSX.Element {
  const path = `/deployments/${encodeURIComponent(name)}`;
  const [answer, askNow, fault] = useAsked<DeploymentDetailJson>(path);
  const deployment = answer.value;
  if (!deployment) return <p class="empty">{fault.value || "Loading…"}</p>;
  const { state, verdict, waitsFor } = deployment;
  const scaleTo = (replicas: number | null): Promise<void> => api(`${path}/scale`, { body: { replicas } }).then(askNow);
  const askScale = (): void => openDialog((close) => <ScaleDialog {...{ deployment, scaleTo, close }} />);
  const askRestart = (): void =>
    confirm(
      {
        title: `Restart ${name}?`,
        body: "Every replica is replaced, each once its replacement is ready.",
        submit: "Restart",
      },
      () => api(`${path}/restart`, { method: "POST" }).then(askNow),
    );
  const aside = (
    <div class="buttons">
      <StateBadge state={state} />
      {may("operate") && (
        <>
          {deployment.fixedBy !== null && <Button onClick={() => scaleTo(null)}>Leave to the config</Button>}
          <Button onClick={askScale}>Set count</Button>
          <Button onClick={askRestart}>Rolling restart</Button>
        </>
      )}
    </div>
  );
  return (
    <>
      <Card title={name} aside={aside}>
        <Figures deployment={deployment} />
        {(verdict || waitsFor.length > 0) && (
          <ul class="deployment-rows">
            {verdict && (
              <li>
                <span class="muted">Scaling</span>
                <p>{verdict}</p>
              </li>
            )}
            {waitsFor.map((wait) => (
              <li key={wait}>
                <span class="muted">Waits</span>
                <p>{wait}</p>
              </li>
            ))}
          </ul>
        )}
      </Card>
      <div class="deployment-columns">
        <DecisionsCard decisions={deployment.decisions} />
        <ReplicasCard replicas={deployment.replicas} />
      </div>
    </>
  );
}
