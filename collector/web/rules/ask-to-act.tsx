import type { JSX } from "preact";
import type { OutlookJson, SavingJson } from "../../alerts/editing/json.ts";
import { counted } from "../format.ts";
import { Badge } from "../parts/badge.tsx";
import { openDialog } from "../parts/confirm.tsx";
import { Dialog } from "../parts/dialog.tsx";
import { Table } from "../parts/table.tsx";

const TONES = { passes: "good", waits: "busy", refuses: "bad" } as const;

function Outlook({ rule, plan, nodes, count, now }: OutlookJson): JSX.Element {
  return (
    <div class="stack">
      <p>
        Whenever <strong>{rule}</strong> fires, it will do this without asking: <strong>{plan}</strong>. It watches{" "}
        {counted(nodes, "node")}.
      </p>
      <div class="card">
        <header>
          <h3 class="rules-subtitle">What it would do now</h3>
          {count > now.length && (
            <small>
              The first {now.length} of {counted(count, "alert")}
            </small>
          )}
        </header>
        <Table
          label={`What ${rule} would do now`}
          rows={now}
          keyOf={(row) => String(now.indexOf(row))}
          whenEmpty="Nothing: it is firing on no node now."
          columns={[
            { title: "Node", cell: ({ node }) => <strong>{node}</strong> },
            { title: "Alert", cell: ({ message }) => message },
            { title: "Action", cell: ({ action }) => action },
            {
              title: "The gate",
              cell: ({ gate, reason }) => (
                <>
                  <Badge word={gate} tone={TONES[gate]} /> {gate !== "passes" && <small>{reason}</small>}
                </>
              ),
            },
          ]}
        />
      </div>
    </div>
  );
}

/** Saves, and asks first if the collector says that rules would begin to act. `seen` is its answer to the first try. */
export async function saveOrAsk(
  save: (seen?: SavingJson) => Promise<SavingJson>,
  saved: (saving: SavingJson) => Promise<void>,
): Promise<void> {
  const seen = await save();
  if (seen.saved) return saved(seen);
  const { acting } = seen;
  const title = `Let ${acting.length === 1 ? acting[0]!.rule : counted(acting.length, "rule")} act?`;
  openDialog((close) => (
    <Dialog
      wide
      danger
      title={title}
      submit="Save and act"
      onClose={close}
      onSubmit={async () => saved(await save(seen))}
    >
      {acting.map((outlook) => (
        <Outlook key={outlook.rule} {...outlook} />
      ))}
    </Dialog>
  ));
}
