import type { Command } from "commander";
import type { TokenJson } from "../../collector/identity/join-tokens.ts";
import { durationText } from "../arguments.ts";
import { callCollector, withCollector, type ClientOptions } from "../client.ts";
import { withExamples } from "../examples.ts";
import { printJson, printLine, printRemark, printTable } from "../output.ts";

export function define(command: Command): void {
  withExamples(withCollector(command.command("create")), {
    "For a week of installing machines": "wakeherd token create --expires 7d",
    "Only the command, for an image's build script": "wakeherd token create --command > join.sh",
  })
    .description("print a token and a command that join any number of nodes until the token expires")
    .option("--expires <duration>", "how long it is valid", durationText, "1d")
    .option("--command", "print only the command")
    .action(async (options: ClientOptions & { expires: string; command?: boolean }) => {
      const created = await callCollector<TokenJson & { token: string; command: string }>(options, "/tokens", {
        body: { expires: options.expires },
      });
      if (options.json) return printJson(created);
      if (options.command) return printLine(created.command);
      // A file or a variable gets what --join takes. The command holds the secret, so it stays out of logs.
      if (!process.stdout.isTTY) {
        printRemark("This is the token alone. --command prints the command that installs the agent and joins.");
        return printLine(created.token);
      }
      const lines = ["Paste this on each machine, to install the agent and join:", "", created.command, ""];
      for (const line of [...lines, "The token alone, for `wakeherd install agent`:", "", created.token])
        printLine(line);
    });

  withExamples(withCollector(command.command("list")), { "See how many nodes joined with each": "wakeherd token list" })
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

  withExamples(withCollector(command.command("revoke")), { "Once every machine has joined": "wakeherd token revoke 3" })
    .description("let no more nodes join with a token; those that have joined stay")
    .argument("<token>", "the token, or its id")
    .action(async (token: string, options: ClientOptions) => {
      const revoked = await callCollector<TokenJson>(options, "/tokens/revoke", { body: { token } });
      if (options.json) printJson(revoked);
      else printLine(`Join token ${revoked.id} is revoked.`);
    });
}
