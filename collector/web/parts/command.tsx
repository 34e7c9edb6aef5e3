import type { JSX } from "preact";

/** Something to type in a terminal. One click selects all of it. */
export function Command({ children }: { children: string }): JSX.Element {
  return <pre class="command">{children}</pre>;
}
