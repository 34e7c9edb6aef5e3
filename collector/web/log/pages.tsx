import type { ComponentChildren, JSX } from "preact";
import { hrefWith, route } from "../route.ts";
import { Actions, Proposals } from "./actions.tsx";
import { Alerts } from "./alerts.tsx";
import { Events } from "./events.tsx";
import { Holds } from "./holds.tsx";
import { MOST_ROWS, type ListProps } from "./list-card.tsx";

const kinds = { All: "", States: "state", Elections: "election", Joins: "join" };

const param = (name: string): string | undefined => route.value.params.get(name)?.slice(0, 256) || undefined;

function filter(): ListProps {
  return { node: param("node"), limit: Math.min(MOST_ROWS, Math.max(1, Math.trunc(Number(param("rows"))) || 100)) };
}

function Heading({ title, children }: { title: string; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="heading">
      <h1>{title}</h1>
      <div class="chips">
        {param("node") && (
          <a class="chip" aria-current href={hrefWith({ node: "" })} title="Show all nodes">
            only {param("node")} ×
          </a>
        )}
      </div>
      {children}
    </div>
  );
}

export function AlertsPage(): JSX.Element {
  return (
    <>
      <Heading title="Alerts" />
      <Alerts {...filter()} />
    </>
  );
}

export function ActionsPage(): JSX.Element {
  return (
    <>
      <Heading title="Actions" />
      <Holds />
      <Proposals node={param("node")} />
      <Actions {...filter()} />
    </>
  );
}

export function EventsPage(): JSX.Element {
  const kind = param("kind") ?? "";
  const choices = Object.values(kinds).includes(kind) ? kinds : { ...kinds, [kind]: kind };
  return (
    <>
      <Heading title="Events">
        <nav class="segments" aria-label="Kind of event">
          {Object.entries(choices).map(([title, each]) => (
            <a key={each} href={hrefWith({ kind: each })} aria-current={each === kind}>
              {title}
            </a>
          ))}
        </nav>
      </Heading>
      <Events {...filter()} kind={param("kind")} />
    </>
  );
}
