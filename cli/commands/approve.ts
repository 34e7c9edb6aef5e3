import type { Command } from "commander";
import type { ActionJson } from "../../collector/actions/record.ts";
import { confirmVerdicts, follow, withTerms, type AskOptions } from "../actions/ask.ts";
import { printVerdicts, type Verdict } from "../actions/print.ts";
import { callCollector } from "../client.ts";
import { withExamples } from "../examples.ts";
import { printJson } from "../output.ts";
import { mayAsk } from "../terminal/confirm.ts";

export function define(command: Command): void {
  withExamples(command, {
    "See what the gate would say": "wakeherd approve 41 42 --dry-run",
    "Approve one, and wait for its outcome": "wakeherd approve 41",
  });
  withTerms(command)
    .argument("<ids...>", "as `wakeherd actions --open` lists them")
    .action(async (ids: string[], options: AskOptions) => {
      const { force, within } = options;
      const preview = (): Promise<Verdict[]> =>
        callCollector(options, "/actions/approve/preview", { body: { ids, force } });
      if (options.dryRun) {
        const verdicts = await preview();
        if (verdicts.some(({ outcome }) => outcome === "refused")) process.exitCode = 1;
        return (options.json ? printJson : printVerdicts)(verdicts);
      }
      if (ids.length > 1 && mayAsk(options)) await confirmVerdicts(await preview());
      await follow(
        await callCollector<ActionJson[]>(options, "/actions/approve", { body: { ids, force, within } }),
        options,
      );
    });
}
