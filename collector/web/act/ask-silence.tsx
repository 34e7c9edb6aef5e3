import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import type { SilenceJson } from "../../actions/gate-routes.ts";
import { api } from "../api.ts";
import { now } from "../connection.ts";
import { formatTime } from "../format.ts";
import { openDialog } from "../parts/confirm.tsx";
import { Dialog } from "../parts/dialog.tsx";
import { CheckField, TextField } from "../parts/field.tsx";
import { toast } from "../parts/toast.tsx";
import { subjectOf } from "./ask-action.tsx";

interface Scope {
  nodes?: readonly string[];
  domain?: string;
  rule?: string;
}

function SilenceDialog({ nodes, domain, rule, close }: Scope & { close: () => void }): JSX.Element {
  const [length, reason, isOfRule] = [useSignal("1h"), useSignal(""), useSignal(rule !== undefined)];
  const place = nodes ? subjectOf(nodes) : domain && `the domain ${domain}`;
  const what = isOfRule.value ? `${rule} on ${place ?? "all nodes"}` : place;
  const begin = async (): Promise<void> => {
    const scope = { nodes: nodes?.join(), domain, rule: isOfRule.value ? rule : undefined };
    const body = { ...scope, for: length.value.replaceAll(" ", "").toLowerCase(), reason: reason.value };
    const { until } = await api<SilenceJson>("/silences", { body });
    toast(`Silenced ${what} until ${formatTime(Date.parse(until), now.value)}.`);
  };
  return (
    <Dialog title={`Silence ${what}?`} submit="Silence" onSubmit={begin} onClose={close}>
      <p>
        Nobody is notified, and rules and pools take no action there. Alerts stay on this page, and people can still
        act.
      </p>
      <TextField label="For" hint="Such as 30m, 4h or 2d" value={length} required />
      <TextField label="Reason" value={reason} maxLength={500} />
      {rule && place && <CheckField label={`Only the rule ${rule}`} value={isOfRule} />}
    </Dialog>
  );
}

export function askSilence(scope: Scope): void {
  openDialog((close) => <SilenceDialog {...scope} close={close} />);
}
