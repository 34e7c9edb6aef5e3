import type { JSX } from "preact";

/** What went wrong, if anything did. A screen reader says it at once. */
export function Fault({ text }: { text: string | null | undefined | false }): JSX.Element | null {
  return text ? (
    <p class="fault" role="alert">
      {text}
    </p>
  ) : null;
}
