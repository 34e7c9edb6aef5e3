import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import type { TokenJson } from "../../identity/join-tokens.ts";
import { api } from "../api.ts";
import { useAsked } from "../asked.ts";
import { Badge } from "../parts/badge.tsx";
import { Button } from "../parts/button.tsx";
import { confirm, openDialog } from "../parts/confirm.tsx";
import { Dialog } from "../parts/dialog.tsx";
import { SelectField } from "../parts/field.tsx";
import { Time } from "../parts/time.tsx";
import { toast } from "../parts/toast.tsx";
import { ListCard } from "./list-card.tsx";
import { showSecret } from "./secret-dialog.tsx";

const LIVES = { "1h": "In an hour", "1d": "In a day", "7d": "In a week", "30d": "In 30 days" };
/** Of those that no longer work. Every valid one is listed. */
const MOST_ENDED = 50;

function CreateToken({ close, done }: { close: () => void; done: () => Promise<void> }): JSX.Element {
  const life = useSignal<keyof typeof LIVES>("1d");
  const create = async (): Promise<void> => {
    const { id, command } = await api<TokenJson & { command: string }>("/tokens", { body: { expires: life.value } });
    showSecret(`Join token ${id}`, "Paste this on each machine, to install the agent and join.", command);
    await done();
  };
  return (
    <Dialog title="Create a join token" submit="Create" onSubmit={create} onClose={close}>
      <p>Whoever has it can add any number of machines to the fleet until it expires.</p>
      <SelectField label="Expires" value={life} options={LIVES} />
    </Dialog>
  );
}

function listed(tokens: TokenJson[]): TokenJson[] {
  const newest = tokens.toReversed();
  const ended = newest.filter(({ state }) => state !== "valid").slice(0, MOST_ENDED);
  return [...newest.filter(({ state }) => state === "valid"), ...ended];
}

export function JoinTokens(): JSX.Element {
  const [tokens, askNow, fault] = useAsked<TokenJson[]>("/tokens", true, 5000);
  const revoke = (id: string): void => {
    const body = "No more machines can join with it. Those that have joined stay.";
    confirm({ title: `Revoke join token ${id}?`, body, submit: "Revoke", danger: true }, async () => {
      await api("/tokens/revoke", { body: { token: id } });
      toast(`Join token ${id} is revoked.`);
      await askNow();
    });
  };
  const creator = (
    <Button kind="primary" onClick={() => openDialog((close) => <CreateToken close={close} done={askNow} />)}>
      Create a join token
    </Button>
  );
  return (
    <ListCard
      title="Join tokens"
      note="A machine needs one once, to join the fleet."
      aside={creator}
      rows={tokens.value && listed(tokens.value)}
      fault={fault}
      keyOf={({ id }) => id}
      whenEmpty="There are no join tokens."
      columns={[
        { title: "Token", cell: ({ id }) => <strong>{id}</strong> },
        { title: "State", cell: ({ state }) => <Badge word={state} tone={state === "valid" ? "good" : "quiet"} /> },
        { title: "Created", cell: ({ created }) => <Time at={created} /> },
        { title: "Expires", cell: ({ expires }) => <Time at={expires} /> },
        { title: "Nodes joined", kind: "number", cell: ({ uses }) => uses },
        {
          title: "Changes",
          kind: "buttons",
          cell: ({ id, state }) =>
            state === "valid" && (
              <Button small label={`Revoke join token ${id}`} onClick={() => revoke(id)}>
                Revoke
              </Button>
            ),
        },
      ]}
    />
  );
}
