import type { Command } from "commander";
import type { ApiTokenJson } from "../../collector/api/access-routes.ts";
import { parseDuration } from "../../shared/duration.ts";
import { callCollector, withCollector, type ClientOptions } from "../client.ts";
import { printJson, printLine, printTable } from "../output.ts";
import { argument } from "../program.ts";

export function define(command: Command): void {
  withCollector(command.command("create"))
    .description("print a new API token; it is shown only this once")
    .argument("<name>", "who or what will use it, as the action log will show")
    .option("--expires <duration>", "how long it works, such as 90d (default: until revoked)", argument(parseDuration))
    .action(async (name: string, options: ClientOptions & { expires?: number }) => {
      const body = { name, expires: options.expires === undefined ? undefined : `${options.expires}ms` };
      const created = await callCollector<{ token: string }>(options, "/api-tokens", { body });
      return options.json ? printJson(created) : printLine(created.token);
    });

  withCollector(command.command("list"))
    .description("list the API tokens")
    .action(async (options: ClientOptions) => {
      const tokens = await callCollector<ApiTokenJson[]>(options, "/api-tokens");
      if (options.json) return printJson(tokens);
      printTable(
        tokens,
        {
          NAME: (token) => token.name,
          CREATED: (token) => token.created,
          EXPIRES: (token) => token.expires ?? "never",
          "LAST USED": (token) => token.lastUsed ?? "never",
        },
        "There are no API tokens. `wakeherd api-token create NAME` makes one.",
      );
    });

  withCollector(command.command("revoke"))
    .description("end an API token, and the browser sessions that were opened with it")
    .argument("<name>")
    .action(async (name: string, options: ClientOptions) => {
      const revoked = await callCollector(options, `/api-tokens/${encodeURIComponent(name)}`, { method: "DELETE" });
      return options.json ? printJson(revoked) : printLine(`Revoked the API token "${name}".`);
    });
}
