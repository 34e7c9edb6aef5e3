import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useCatalogue } from "../facts.ts";
import { openDialog } from "./confirm.tsx";
import { Dialog } from "./dialog.tsx";
import { TextField } from "./field.tsx";

interface Choice {
  title: string;
  /** For a chart, which draws no words and has its own choice of instance. */
  forChart?: boolean;
  onChoose: (spec: string) => void;
}

function FactDialog({ title, forChart, onChoose, close }: Choice & { close: () => void }): JSX.Element {
  const [search, chosen, instance] = [useSignal(""), useSignal(""), useSignal("")];
  const words = search.value.toLowerCase().split(/\s+/);
  const found = [...(useCatalogue()?.values() ?? [])].filter(
    ({ name, description, type }) =>
      !(forChart && type === "string") && words.every((word) => `${name} ${description}`.toLowerCase().includes(word)),
  );
  const fact = found.find(({ name }) => name === chosen.value) ?? found[0];
  const kind = forChart ? undefined : fact?.param;
  const only = kind && instance.value.trim();
  return (
    <Dialog
      title={title}
      submit="Show"
      disabled={!fact}
      onClose={close}
      onSubmit={() => onChoose(only ? `${fact!.name}:${only}` : fact!.name)}
    >
      <TextField label="Find a fact" value={search} placeholder="Such as temperature" autocomplete="off" />
      <fieldset class="choices">
        <legend class="unseen">Facts</legend>
        {found.map(({ name, description }) => (
          <label key={name}>
            <input type="radio" name="fact" checked={name === fact!.name} onChange={() => (chosen.value = name)} />
            <span>
              <strong>{name}</strong> <small>{description}</small>
            </span>
          </label>
        ))}
        {!fact && <p class="empty">No fact matches.</p>}
      </fieldset>
      {kind && (
        <TextField
          label={`Only this ${kind}`}
          hint="Left empty, each node shows its worst."
          value={instance}
          maxLength={180}
        />
      )}
    </Dialog>
  );
}

export function chooseFact(choice: Choice): void {
  openDialog((close) => <FactDialog {...choice} close={close} />);
}
