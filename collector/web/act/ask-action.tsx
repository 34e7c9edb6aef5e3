import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import type { AskedAction } from "../../actions/action-routes.ts";
import { withQuery } from "../api.ts";
import { useAsked } from "../asked.ts";
import { counted, someOf } from "../format.ts";
import { Badge } from "../parts/badge.tsx";
import { openDialog } from "../parts/confirm.tsx";
import { SelectField, TextField } from "../parts/field.tsx";
import { GateDialog } from "./gate-dialog.tsx";

const verbs: Record<AskedAction["type"], string> = {
  wake: "Wake",
  reboot: "Reboot",
  shutdown: "Shut down",
  "power-cycle": "Power-cycle",
  restart: "Restart",
  start: "Start",
  stop: "Stop",
  run: "Run",
  cordon: "Cordon",
  drain: "Drain",
  uncordon: "Uncordon",
};

const PAST_JOBS = "passes a pause, the budgets and the jobs of a node that is down";
const forcing: Partial<Record<keyof typeof verbs, string>> = {
  shutdown: `${PAST_JOBS}, and shuts down even what nothing could wake`,
  "power-cycle": `${PAST_JOBS}, and cuts the power of a host that still answers`,
};
const ways = { usual: "As the config says", off: "Power off", suspend: "Suspend to memory" };
const holds = {
  usual: "As long as the config says",
  "1h": "1 hour",
  "4h": "4 hours",
  "12h": "12 hours",
  "1d": "1 day",
};

export function subjectOf(nodes: readonly string[]): string {
  return nodes.length === 1 ? nodes[0]! : counted(nodes.length, "node");
}

/** The gate lets a person switch off a machine that is in use, so this is where they learn of it. */
function InUse({ nodes }: { nodes: readonly string[] }): JSX.Element | null {
  const occupied = new Set(
    useAsked<string[]>(withQuery("/matches", { search: "users.loggedIn>0" }), true, 5000)[0].value,
  );
  const names = nodes.filter((name) => occupied.has(name));
  if (names.length === 0) return null;
  return (
    <p role="alert">
      <Badge word="In use:" tone="warn" /> somebody is logged in on {someOf(names)}.
    </p>
  );
}

function ActionDialog({
  nodes,
  action,
  close,
}: {
  nodes: readonly string[];
  action: AskedAction;
  close: () => void;
}): JSX.Element {
  const { type } = action;
  const targetKey = "service" in action ? "service" : "command" in action ? "command" : undefined;
  const given = "service" in action ? action.service : "command" in action ? action.command : undefined;
  const target = useSignal(given ?? "");
  const way = useSignal<keyof typeof ways>("usual");
  const hold = useSignal<keyof typeof holds>("usual");
  const filled = {
    ...action,
    ...(targetKey && { [targetKey]: target.value.trim() }),
    ...(way.value !== "usual" && { suspend: way.value === "suspend" }),
    ...(hold.value !== "usual" && { for: hold.value }),
  };
  return (
    <GateDialog
      title={`${verbs[type]} ${targetKey ? `${given || `a ${targetKey}`} on ` : ""}${subjectOf(nodes)}?`}
      submit={verbs[type]}
      danger={type !== "wake" && type !== "start"}
      forcing={forcing[type]}
      routes={["/actions", "/actions"]}
      body={targetKey && !target.value.trim() ? undefined : { nodes: nodes.join(), action: filled }}
      close={close}
    >
      {given === "" && (
        <TextField
          label={targetKey === "service" ? "Service" : "Command"}
          hint="Its name in the agents' config"
          value={target}
          maxLength={255}
        />
      )}
      {type === "shutdown" && <SelectField label="How" value={way} options={ways} />}
      {type === "wake" && <SelectField label="Keep on for" value={hold} options={holds} />}
      {(type === "shutdown" || type === "reboot" || type === "power-cycle") && <InUse nodes={nodes} />}
      {type === "power-cycle" && <p>This cuts the power without a shutdown, so unsaved work is lost.</p>}
    </GateDialog>
  );
}

/** Asks for confirmation, and then for the action. With an empty service or command, it also asks for that. */
export function askAction(nodes: readonly string[], action: AskedAction): void {
  openDialog((close) => <ActionDialog {...{ nodes, action, close }} />);
}
