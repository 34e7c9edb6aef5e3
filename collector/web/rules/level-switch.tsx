import type { JSX } from "preact";
import { LEVELS, type Level } from "../../../shared/alert.ts";
import { toastError } from "../parts/toast.tsx";

export const MEANINGS: Record<Level, string> = {
  monitor: "Records an event",
  warn: "Shows an alert",
  alarm: "Notifies",
  advise: "Proposes its action",
  act: "Runs its action by itself",
};

interface Props {
  rule: string;
  level: Level;
  disabled: boolean;
  onPick: (level: Level) => unknown;
}

/** Arrow keys only move the focus. In a radio group or a select they would save every level on the way. */
function move(event: KeyboardEvent): void {
  const from = event.target as HTMLElement;
  const to = { ArrowLeft: from.previousElementSibling, ArrowRight: from.nextElementSibling }[event.key];
  (to as HTMLElement | null | undefined)?.focus();
}

export function LevelSwitch({ rule, level, disabled, onPick }: Props): JSX.Element {
  return (
    <div class="rules-levels" role="toolbar" aria-label={`Level of ${rule}`} onKeyDown={move}>
      {LEVELS.map((each) => (
        <button
          key={each}
          type="button"
          class={each}
          title={MEANINGS[each]}
          aria-pressed={each === level}
          tabIndex={each === level ? 0 : -1}
          disabled={disabled}
          onClick={() => void (each !== level && Promise.resolve(onPick(each)).catch(toastError))}
        >
          {each}
        </button>
      ))}
    </div>
  );
}
