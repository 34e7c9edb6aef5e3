import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { openDialog } from "../parts/confirm.tsx";
import { Dialog } from "../parts/dialog.tsx";
import { TextField } from "../parts/field.tsx";

interface Question {
  title: string;
  submit: string;
  about?: string;
  label: string;
  hint?: string;
  initial?: string;
  required?: boolean;
}

function TextDialog(props: Question & { act: (text: string) => unknown; close: () => void }): JSX.Element {
  const { title, submit, about, label, hint, required, act, close } = props;
  const text = useSignal(props.initial ?? "");
  return (
    <Dialog {...{ title, submit }} onSubmit={() => act(text.value.trim())} onClose={close}>
      {about && <p>{about}</p>}
      <TextField {...{ label, hint, required }} value={text} maxLength={500} />
    </Dialog>
  );
}

/** A question with one line to fill in, such as a reason. */
export function askText(question: Question, act: (text: string) => unknown): void {
  openDialog((close) => <TextDialog {...question} act={act} close={close} />);
}
