import { useSignal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { faultOf } from "../api.ts";
import { Fault } from "./fault.tsx";

export interface DialogProps {
  title: string;
  /** Called on Escape and Cancel, and after `onSubmit` has succeeded. The caller then stops drawing the dialog. */
  onClose: () => void;
  /** The text of the button that submits. Without it there is only Close. */
  submit?: string;
  /** What it throws is shown in the dialog, which stays open. So it does if this gives `false`. */
  onSubmit?: () => unknown;
  danger?: boolean;
  disabled?: boolean;
  wide?: boolean;
  children?: ComponentChildren;
}

/** A modal form, open for as long as it is drawn. The focus starts on its first field, or else on Cancel. */
export function Dialog(props: DialogProps): JSX.Element {
  const { title, onClose, submit, onSubmit, danger, disabled, wide, children } = props;
  const element = useRef<HTMLDialogElement>(null);
  const id = useId();
  const isBusy = useSignal(false);
  const fault = useSignal("");
  useLayoutEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    element.current!.showModal();
    const giveFocusBack = (): void => {
      // After Escape the browser has done so, and the user may have moved on.
      if (document.activeElement === document.body) opener?.focus();
    };
    return () => queueMicrotask(giveFocusBack);
  }, []);
  const send = async (event: Event): Promise<void> => {
    event.preventDefault();
    event.stopPropagation();
    if (isBusy.value || disabled) return;
    isBusy.value = true;
    fault.value = "";
    try {
      if ((await onSubmit?.()) !== false) onClose();
    } catch (error) {
      fault.value = faultOf(error);
    }
    isBusy.value = false;
  };
  return (
    <dialog ref={element} class={wide ? "wide" : ""} aria-labelledby={id} onClose={onClose}>
      <form onSubmit={(event) => void send(event)}>
        <h2 id={id}>{title}</h2>
        {children}
        <Fault text={fault.value} />
        <div class="buttons end">
          <button type="button" onClick={onClose}>
            {submit ? "Cancel" : "Close"}
          </button>
          {submit && (
            <button class={danger ? "danger" : "primary"} disabled={disabled} aria-busy={isBusy.value}>
              {submit}
            </button>
          )}
        </div>
      </form>
    </dialog>
  );
}
