import type { JSX } from "preact";
import type { DeploymentJson } from "../../deployments/json.ts";
import { countText } from "../../deployments/wording.ts";
import { useAsked } from "../asked.ts";
import { Command } from "../parts/command.tsx";
import { href, route } from "../route.ts";
import { DeploymentView } from "./deployment-view.tsx";
import { StateBadge } from "./state-badge.tsx";
import "./deployments.css";

const EXAMPLE = `"deployments": {
  "shop": { "unit": "shop@.service", "pool": "web", "replicas": 3 }
}`;

function Choice({ deployment, current }: { deployment: DeploymentJson; current: boolean }): JSX.Element {
  const { name, state, ready, wanted } = deployment;
  return (
    <a class="chip" href={href(["deployments", name])} aria-current={current} title={countText(deployment)}>
      <strong>{name}</strong>
      <span class="muted">
        {ready}/{wanted}
      </span>
      <StateBadge state={state} />
    </a>
  );
}

export function DeploymentsPage(): JSX.Element {
  const [all, , fault] = useAsked<DeploymentJson[]>("/deployments");
  if (all.value?.length === 0) {
    return (
      <section class="notice card">
        <h1>There are no deployments</h1>
        <p>
          A deployment keeps instances of a systemd template unit running across a pool, and scales them with their
          load. Add one to the collector's config, and its unit to "templates" in each node's.
        </p>
        <Command>{EXAMPLE}</Command>
      </section>
    );
  }
  const chosen = route.value.path[1] ?? all.value?.[0]?.name;
  return (
    <>
      <div class="heading">
        <h1>Deployments</h1>
      </div>
      <nav class="chips" aria-label="Deployments">
        {all.value?.map((each) => (
          <Choice key={each.name} deployment={each} current={each.name === chosen} />
        ))}
      </nav>
      {chosen === undefined ? (
        <p class="empty">{fault.value || "Loading…"}</p>
      ) : (
        <DeploymentView key={chosen} name={chosen} />
      )}
    </>
  );
}
