import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import type { DeploymentJson } from "../../deployments/json.ts";
import { Dialog } from "../parts/dialog.tsx";
import { TextField } from "../parts/field.tsx";

interface Props {
  deployment: DeploymentJson;
  scaleTo: (replicas: number) => Promise<void>;
  close: () => void;
}

export function ScaleDialog({ deployment: { name, wanted, scale }, scaleTo, close }: Props): JSX.Element {
  const count = useSignal(String(wanted));
  const isStop = count.value !== "" && Number(count.value) === 0;
  const hint = `It holds${scale ? ", and load changes nothing," : ""} until the count is left to the config again.`;
  return (
    <Dialog
      title={`Set the count of ${name}`}
      submit={isStop ? "Stop every replica" : "Set"}
      danger={isStop}
      onSubmit={() => scaleTo(Number(count.value))}
      onClose={close}
    >
      <TextField label="Replicas" type="number" min={0} step={1} required value={count} hint={hint} />
    </Dialog>
  );
}
