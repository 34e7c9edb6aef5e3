import { suggest } from "../../../shared/suggest.ts";
import type { ActionKind } from "./kind.ts";

export const run: ActionKind<{ type: "run"; command: string }> = {
  power: false,
  restores: false,
  unoffered({ command }, { offer }) {
    const names = offer.commands.map(({ name }) => name);
    if (names.includes(command)) return undefined;
    return `the agent's config has no "${command}" under "commands"${suggest(command, names)}`;
  },
  patienceMs: (_, __, config) => config.confirmWithin,
  // The agent answers `done` only for exit status 0, and the gate knows nothing else of what a command is for.
  shows: () => true,
  effect: ({ command }) => `${command} exited with status 0`,
};
