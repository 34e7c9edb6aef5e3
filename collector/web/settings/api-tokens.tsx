import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import type { ApiTokenJson } from "../../api/api-token-routes.ts";
import { SCOPES, withImplied, type Scope } from "../../api/roles.ts";
import { api } from "../api.ts";
import { useAsked } from "../asked.ts";
import { now } from "../connection.ts";
import { Badge } from "../parts/badge.tsx";
import { Button } from "../parts/button.tsx";
import { confirm, openDialog } from "../parts/confirm.tsx";
import { Dialog } from "../parts/dialog.tsx";
import { SelectField, TextField } from "../parts/field.tsx";
import { toast } from "../parts/toast.tsx";
import { me } from "../session.ts";
import { ListCard, TimeOrNever } from "./list-card.tsx";
import { showSecret } from "./secret-dialog.tsx";

const LIVES = { "7d": "In a week", "30d": "In 30 days", "90d": "In 90 days", "365d": "In a year", never: "Never" };

function CreateToken({ close, done }: { close: () => void; done: () => Promise<void> }): JSX.Element {
  const name = useSignal("");
  const life = useSignal<keyof typeof LIVES>("90d");
  const chosen = useSignal<Scope[]>(["read"]);
  const toggle = (scope: Scope, isOn: boolean): void => {
    chosen.value = isOn ? [...chosen.value, scope] : chosen.value.filter((each) => each !== scope);
  };
  const create = async (): Promise<void> => {
    const body = {
      name: name.value.trim(),
      scopes: chosen.value,
      expires: life.value === "never" ? undefined : life.value,
    };
    const { token } = await api<{ token: string }>("/api-tokens", { body });
    showSecret(
      `The API token ${body.name}`,
      "Send it as a bearer token, or give it to wakeherd with --api-token-file.",
      token,
    );
    await done();
  };
  return (
    <Dialog
      title="Create an API token"
      submit="Create"
      disabled={chosen.value.length === 0}
      onSubmit={create}
      onClose={close}
    >
      <div class="fields">
        <TextField label="Name" value={name} placeholder="prometheus" autocomplete="off" maxLength={64} required />
        <SelectField label="Expires" value={life} options={LIVES} />
      </div>
      <fieldset class="settings-choices">
        <legend>Scopes</legend>
        {me.value?.scopes.map((scope) => {
          const isImplied = withImplied(chosen.value.filter((each) => each !== scope)).includes(scope);
          return (
            <label key={scope} class="check">
              <input
                type="checkbox"
                checked={isImplied || chosen.value.includes(scope)}
                disabled={isImplied}
                onChange={(event) => toggle(scope, event.currentTarget.checked)}
              />
              <span>
                {scope} <small>{SCOPES[scope].allows}</small>
              </span>
            </label>
          );
        })}
      </fieldset>
    </Dialog>
  );
}

function Expiry({ at }: { at: string | null }): JSX.Element {
  return at && Date.parse(at) <= now.value ? <Badge word="expired" /> : <TimeOrNever at={at} />;
}

export function ApiTokens(): JSX.Element {
  const [tokens, askNow, fault] = useAsked<ApiTokenJson[]>("/api-tokens", true, 10_000);
  const revoke = (name: string): void => {
    const body = "It stops working at once, and so do the tokens and sessions that were made with it.";
    confirm({ title: `Revoke ${name}?`, body, submit: "Revoke", danger: true }, async () => {
      const { revoked } = await api<{ revoked: string[] }>(`/api-tokens/${encodeURIComponent(name)}`, {
        method: "DELETE",
      });
      toast(`Revoked ${revoked.join(", ")}.`);
      await askNow();
    });
  };
  const creator = (
    <Button kind="primary" onClick={() => openDialog((close) => <CreateToken close={close} done={askNow} />)}>
      Create an API token
    </Button>
  );
  return (
    <ListCard
      title="API tokens"
      note="For scripts, Prometheus and the command line on other hosts. A token never allows more than its owner may do."
      aside={creator}
      rows={tokens.value}
      fault={fault}
      keyOf={({ name }) => name}
      whenEmpty="There are no API tokens."
      columns={[
        { title: "Name", cell: ({ name }) => <strong>{name}</strong> },
        { title: "Owner", cell: ({ owner }) => owner ?? <span class="muted">local</span> },
        {
          title: "Scopes",
          cell: ({ scopes }) => (
            <div class="chips">
              {scopes.map((scope) => (
                <span key={scope} class="pill">
                  {scope}
                </span>
              ))}
            </div>
          ),
        },
        { title: "Expires", cell: ({ expires }) => <Expiry at={expires} /> },
        { title: "Last used", cell: ({ lastUsed }) => <TimeOrNever at={lastUsed} /> },
        {
          title: "Changes",
          kind: "buttons",
          cell: ({ name }) => (
            <Button small label={`Revoke ${name}`} onClick={() => revoke(name)}>
              Revoke
            </Button>
          ),
        },
      ]}
    />
  );
}
