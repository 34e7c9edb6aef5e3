import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { Button } from "../parts/button.tsx";
import { openDialog } from "../parts/confirm.tsx";
import { Dialog } from "../parts/dialog.tsx";

function Secret({ text, close }: { text: string; close: () => void }): JSX.Element {
  // If the session ends meanwhile, the next user of this tab must not find the dialog open.
  useEffect(() => close, []);
  const state = useSignal("");
  const copy = (): Promise<string> =>
    navigator.clipboard.writeText(text).then(
      () => (state.value = "Copied."),
      () => (state.value = "The browser does not allow that; select the text instead."),
    );
  return (
    <>
      <pre class="command">{text}</pre>
      <div class="buttons">
        <Button onClick={copy}>Copy</Button>
        <span class="muted" role="status">
          {state.value}
        </span>
      </div>
    </>
  );
}

/** Shows a new token. Only its hash is stored, so this is the one chance to copy it. */
export function showSecret(title: string, use: string, text: string): void {
  openDialog((close) => (
    <Dialog title={title} onClose={close}>
      <p>{use} It is shown only this once.</p>
      <Secret text={text} close={close} />
    </Dialog>
  ));
}
