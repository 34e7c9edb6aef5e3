import type { Command } from "commander";
import type { TokenJson } from "../../collector/identity/join-tokens.ts";
import { callCollector, withCollector, type ClientOptions } from "../client.ts";
import { printJson, printLine, printTable } from "../output.ts";
import { durationText } from "../program.ts";

export function define(command: Command): void {
  withCollector(command.command("create"))
    .description("print a token that joins any number of nodes until it expires")
    .option("--expires <duration>", "how long it is valid", durationText, "1d")
    .action(async (options: ClientOptions & { expires: string }) => {
      const created = await callCollector<TokenJson & { token: string }>(options, "/tokens", {
        body: { expires: options.expires },
      });
      if (options.json) printJson(created);
      else printLine(created.token);
    });

  withCollector(command.command("list"))
    .description("list the join tokens")
    .action(async (options: ClientOptions) => {
      const tokens = await callCollector<TokenJson[]>(options, "/tokens");
      if (options.json) return printJson(tokens);
      printTable(
        tokens,
        {
          ID: ({ id }) => id,
          STATE: ({ state }) => state,
          EXPIRES: ({ expires }) => expires,
          JOINED: ({ uses }) => uses,
        },
        "There are no join tokens.",
      );
    });

  withCollector(command.command("revoke"))
    .description("let no more nodes join with a token; those that have joined stay")
    .argument("<token>", "the token, or its id")
    .action(async (token: string, options: ClientOptions) => {
      const revoked = await callCollector<TokenJson>(options, "/tokens/revoke", { body: { token } });
      if (options.json) printJson(revoked);
      else printLine(`Join token ${revoked.id} is revoked.`);
    });
}
