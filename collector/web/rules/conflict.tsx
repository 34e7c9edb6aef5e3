import type { JSX } from "preact";
import { Button } from "../parts/button.tsx";
import type { Draft } from "./draft.ts";
import { changeBetween, merged } from "./line-change.ts";

const MOST_LINES = 300;

export function Conflict({ draft }: { draft: Draft }): JSX.Element {
  const [{ text, base }, disk] = [draft.typed.value!, draft.disk.value!];
  const isGone = disk.version === null;
  const { from, removed, added } = changeBetween(base.text, disk.text);
  const both = isGone || base.version === null ? undefined : merged(base.text, text, disk.text);
  return (
    <section class="card rules-conflict" aria-label="Conflict">
      <div role="alert">
        <h2>This file was {isGone ? "deleted" : "changed"} while you were typing</h2>
      </div>
      <div class="padded">
        <p>
          Nothing has been overwritten, and your text is still in the editor.{" "}
          {!isGone && `This is what changed, from line ${from + 1}:`}
        </p>
        {!isGone && (
          <pre tabIndex={0} role="group" aria-label="The other change">
            {removed.slice(0, MOST_LINES).map((line, index) => (
              <del key={index}>− {line}</del>
            ))}
            {added.slice(0, MOST_LINES).map((line, index) => (
              <ins key={index}>+ {line}</ins>
            ))}
          </pre>
        )}
        <div class="buttons">
          {both !== undefined && (
            <Button kind="primary" onClick={() => draft.rebase(both)}>
              Keep both changes
            </Button>
          )}
          <Button title="Your next save replaces the other change" onClick={() => draft.rebase(text)}>
            Keep only mine
          </Button>
          <Button title="Undo in the editor brings your text back" onClick={() => draft.discard()}>
            Keep only theirs
          </Button>
        </div>
      </div>
    </section>
  );
}
