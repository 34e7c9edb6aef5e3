import type { Command } from "commander";
import type { ActionJson } from "../../collector/actions/record.ts";
import { follow, withTerms, type AskOptions } from "../actions/ask.ts";
import { callCollector } from "../client.ts";

export function define(command: Command): void {
  withTerms(command)
    .argument("<ids...>", "as `wakeherd actions --open` lists them")
    .action(async (ids: string[], options: AskOptions) => {
      const body = { ids, force: options.force, within: options.within };
      await follow(await callCollector<ActionJson[]>(options, "/actions/approve", { body }), options);
    });
}
