import type { JSX } from "preact";
import type { CordonJson } from "../../actions/cordon-routes.ts";
import { askAction } from "../act/ask-action.tsx";
import { useAsked } from "../asked.ts";
import { someOf } from "../format.ts";
import { Badge } from "../parts/badge.tsx";
import { Button } from "../parts/button.tsx";
import { Card } from "../parts/card.tsx";
import { NodeLink } from "../parts/node-link.tsx";
import { Age } from "../parts/time.tsx";
import { may } from "../session.ts";

const MOST_ROWS = 3;

function wordOf({ action, waitsFor }: CordonJson): string {
  if (action === "cordon") return "cordoned";
  return waitsFor === null ? "drained" : "draining";
}

/** The nodes that people and rules have cordoned, or only the cordons of one. Such a node is `up` like any other. */
export function Cordons({ node }: { node?: string }): JSX.Element | null {
  const [all] = useAsked<CordonJson[]>("/cordons", true, 3000);
  const cordons = all.value?.filter((each) => node === undefined || each.node === node) ?? [];
  if (cordons.length === 0) return null;
  const shown = node === undefined ? cordons.slice(0, MOST_ROWS) : cordons;
  const rest = [...new Set(cordons.slice(shown.length).map((each) => each.node))];
  return (
    <Card title="Taking no work" aside={rest.length > 0 && <span>also {someOf(rest)}</span>}>
      <ul class="entries">
        {shown.map((cordon) => (
          <li key={`${cordon.node} ${cordon.by} ${cordon.since}`} data-cordon={wordOf(cordon)}>
            <Badge word={wordOf(cordon)} tone="warn" />
            <div>
              <span>
                <NodeLink name={cordon.node} />, by {cordon.by}
                {cordon.reason && `: ${cordon.reason}`}
              </span>
              {cordon.waitsFor && <p class="muted">{cordon.waitsFor}</p>}
            </div>
            <span class="aside">
              <span>
                for <Age since={cordon.since} />
              </span>
              {may("operate") && (
                <Button small onClick={() => askAction([cordon.node], { type: "uncordon" })}>
                  Uncordon
                </Button>
              )}
            </span>
          </li>
        ))}
      </ul>
    </Card>
  );
}
