import { useSignal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import { toastError } from "./toast.tsx";

interface ButtonProps {
  kind?: "primary" | "danger" | "plain";
  small?: boolean;
  disabled?: boolean;
  title?: string;
  /** Its name for screen readers, where the text alone is ambiguous, as in each row of a table. */
  label?: string;
  /** While a promise is pending the button is busy and takes no clicks. What it throws becomes a toast. */
  onClick: () => unknown;
  children: ComponentChildren;
}

export function Button({ kind, small, disabled, title, label, onClick, children }: ButtonProps): JSX.Element {
  const isBusy = useSignal(false);
  const click = async (): Promise<void> => {
    if (isBusy.value) return;
    isBusy.value = true;
    try {
      await onClick();
    } catch (error) {
      toastError(error);
    }
    isBusy.value = false;
  };
  // A busy button is not `disabled`, which would take the keyboard's focus from it.
  return (
    <button
      type="button"
      class={`${kind ?? ""} ${small ? "small" : ""}`}
      {...{ disabled, title }}
      aria-label={label}
      aria-busy={isBusy.value}
      onClick={() => void click()}
    >
      {children}
    </button>
  );
}
