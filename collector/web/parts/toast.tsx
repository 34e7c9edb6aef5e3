import { signal } from "@preact/signals";
import type { JSX } from "preact";
import { faultOf } from "../api.ts";
import { Badge } from "./badge.tsx";

const SHOWN_MS = 6000;
const MOST_SHOWN = 4;

const toasts = signal<{ text: string; isFault: boolean }[]>([]);

function dismiss(text: string): void {
  toasts.value = toasts.value.filter((each) => each.text !== text);
}

function add(text: string, isFault: boolean): void {
  dismiss(text);
  toasts.value = [...toasts.value, { text, isFault }].slice(-MOST_SHOWN);
}

/** Says that something was done. */
export function toast(text: string): void {
  add(text, false);
  setTimeout(() => dismiss(text), SHOWN_MS);
}

/** Says what went wrong, until it is dismissed. */
export function toastError(error: unknown): void {
  add(faultOf(error), true);
}

export function Toasts(): JSX.Element {
  return (
    <div class="toasts" role="log" aria-label="Messages">
      {toasts.value.map(({ text, isFault }) => (
        <div key={text} class="toast" role={isFault ? "alert" : undefined}>
          <Badge word={isFault ? "failed" : "done"} tone={isFault ? "bad" : "good"} />
          <p>{text}</p>
          <button class="plain" aria-label="Dismiss" onClick={() => dismiss(text)}>
            ✕
          </button>
        </div>
      ))}
    </div>
  );
}
