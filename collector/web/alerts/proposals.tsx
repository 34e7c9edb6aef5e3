import type { JSX } from "preact";
import type { ActionJson } from "../../actions/record.ts";
import { askText } from "../act/ask-text.tsx";
import { GateDialog } from "../act/gate-dialog.tsx";
import { api } from "../api.ts";
import { counted, formatNumber } from "../format.ts";
import { Button } from "../parts/button.tsx";
import { Card } from "../parts/card.tsx";
import { openDialog } from "../parts/confirm.tsx";
import { may } from "../session.ts";
import { useList } from "../subscriptions.ts";
import { ActionEntry } from "../timeline/entry.tsx";
import { deedOf, reasonOf } from "../timeline/wording.ts";

const MOST_SHOWN = 50;

/** It decides on the proposals that were on the screen at the click, whatever the list does afterwards. */
function Decision({ proposals }: { proposals: readonly ActionJson[] }): JSX.Element | null {
  if (!may("operate")) return null;
  const ids = proposals.map(({ id }) => id);
  const only = proposals.length === 1 ? proposals[0] : undefined;
  const what = only ? `“${deedOf(only)}” on ${only.node}` : counted(ids.length, "proposal");
  const approve = (): void =>
    openDialog((close) => (
      <GateDialog
        title={`Approve ${what}?`}
        submit="Approve"
        routes={["/actions/approve/preview", "/actions/approve"]}
        body={{ ids }}
        close={close}
      >
        {only && (
          <p>
            The rule {only.rule} proposes it: {reasonOf(only)}
          </p>
        )}
      </GateDialog>
    ));
  const about = "Its rule proposes it again only when the alert has ended and comes back.";
  const reject = (): void =>
    askText({ title: `Reject ${what}?`, submit: "Reject", about, label: "Reason" }, (reason) =>
      api("/actions/reject", { body: { ids, reason } }),
    );
  return (
    <span class="buttons">
      <Button small kind={only && "primary"} onClick={approve}>
        Approve{!only && ` these ${ids.length}`}
      </Button>
      <Button small onClick={reject}>
        Reject{!only && ` these ${ids.length}`}
      </Button>
    </span>
  );
}

export function Proposals({ node }: { node?: string }): JSX.Element | null {
  const list = useList("proposals", { node, limit: MOST_SHOWN });
  if (!list?.total) return null;
  const { rows, total } = list;
  return (
    <Card title="Waiting for approval" aside={rows.length > 1 && <Decision proposals={rows} />}>
      <ul class="entries">
        {rows.map((action) => (
          <ActionEntry key={action.id} action={action}>
            <Decision proposals={[action]} />
          </ActionEntry>
        ))}
      </ul>
      {total > rows.length && (
        <p class="more">{formatNumber(total - rows.length)} more follow once these are decided.</p>
      )}
    </Card>
  );
}
