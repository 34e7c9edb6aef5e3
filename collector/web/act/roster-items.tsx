import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { api } from "../api.ts";
import { someOf } from "../format.ts";
import { confirm, openDialog } from "../parts/confirm.tsx";
import { Dialog } from "../parts/dialog.tsx";
import { TextField } from "../parts/field.tsx";
import type { MenuItem } from "../parts/menu.tsx";
import { toast } from "../parts/toast.tsx";
import { may } from "../session.ts";
import { subjectOf } from "./ask-action.tsx";

function LabelDialog({ nodes, close }: { nodes: readonly string[]; close: () => void }): JSX.Element {
  const [name, value] = [useSignal(""), useSignal("")];
  const save = async (): Promise<void> => {
    const [key, text] = [name.value.trim(), value.value.trim()];
    await api("/nodes/label", {
      body: { nodes: nodes.join(), ...(text ? { set: { [key]: text } } : { remove: [key] }) },
    });
    toast(`${text ? `Set ${key}=${text} on` : `Took ${key} off`} ${subjectOf(nodes)}.`);
  };
  return (
    <Dialog title={`Label ${subjectOf(nodes)}`} submit="Save" onSubmit={save} onClose={close}>
      <p>Rules, budgets and pools choose nodes by their labels, so this can change what is done to them.</p>
      <div class="fields">
        <TextField label="Label" value={name} placeholder="room" required />
        <TextField label="Value" hint="Empty takes off a label that was set here" value={value} />
      </div>
    </Dialog>
  );
}

/** The changes to the roster that this user may make. */
export function rosterItems(nodes: readonly string[], onRemoved: () => void, isApproved = false): (MenuItem | false)[] {
  if (!may("fleet")) return [];
  const change = (verb: string, done: string, about: string, then?: () => void): MenuItem => ({
    title: `${verb}…`,
    onClick: () =>
      confirm(
        {
          title: `${verb} ${subjectOf(nodes)}?`,
          body: `${someOf(nodes)}: ${about}`,
          submit: verb,
          danger: verb !== "Approve",
        },
        async () => {
          await api(`/nodes/${verb.toLowerCase()}`, { body: { nodes: nodes.join() } });
          toast(`${done} ${subjectOf(nodes)}.`);
          then?.();
        },
      ),
  });
  return [
    { title: "Label…", onClick: () => openDialog((close) => <LabelDialog nodes={nodes} close={close} />) },
    !isApproved && change("Approve", "Approved", "rules, pools and people may then act there."),
    change("Remove", "Removed", "the history is deleted for good, and an agent has to join again.", onRemoved),
  ];
}
