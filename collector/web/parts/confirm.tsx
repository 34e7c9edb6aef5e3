import { effect, signal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import { session } from "../session.ts";
import { Dialog, type DialogProps } from "./dialog.tsx";

const shown = signal<JSX.Element | null>(null);

// A question belongs to the view and the user that asked it. `hashchange` can come after the new view has asked one.
addEventListener("popstate", () => (shown.value = null));
effect(() => {
  if (session.value === "out") shown.value = null;
});

/** Opens a dialog that outlives the row that asked for it, which a live list may drop at any time. */
export function openDialog(draw: (close: () => void) => JSX.Element): void {
  const dialog = draw(() => {
    if (shown.value === dialog) shown.value = null;
  });
  dialog.key = Math.random();
  shown.value = dialog;
}

type Question = Pick<DialogProps, "title" | "danger"> & { body?: ComponentChildren; submit: string };

/** Asks first, and runs `act` on a yes. If that throws, the question stays open with the reason. */
export function confirm({ body, ...question }: Question, act: () => unknown): void {
  openDialog((close) => (
    <Dialog {...question} onSubmit={act} onClose={close}>
      {typeof body === "string" ? <p>{body}</p> : body}
    </Dialog>
  ));
}

export function Confirmations(): JSX.Element | null {
  return shown.value;
}
