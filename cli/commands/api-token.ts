import { Option, type Command } from "commander";
import type { ApiTokenJson } from "../../collector/api/api-token-routes.ts";
import { ROLES, SCOPE_NAMES, SCOPES, scopesOf, type Role, type Scope } from "../../collector/api/roles.ts";
import { durationText } from "../arguments.ts";
import { callCollector, withCollector, type ClientOptions } from "../client.ts";
import { withExamples } from "../examples.ts";
import { printJson, printLine, printTable } from "../output.ts";

const SCOPE_HELP = SCOPE_NAMES.map((scope) => `  ${scope.padEnd(12)}${SCOPES[scope].allows}`).join("\n");

export function define(command: Command): void {
  const scope = new Option("--scope <scope...>", "what it may do (default: read)").choices(SCOPE_NAMES);
  const role = new Option("--role <role>", "give it all scopes of a role, instead").choices(ROLES).conflicts("scope");
  withExamples(withCollector(command.command("create").addHelpText("after", `\nScopes:\n${SCOPE_HELP}`)), {
    "For Prometheus to scrape /metrics": "wakeherd api-token create prometheus --scope metrics > token",
    "For an operator's laptop": "wakeherd api-token create laptop --role operator --expires 90d",
  })
    .description("print a new API token; it is shown only this once")
    .argument("<name>", "who or what will use it, as the event log will show")
    .addOption(scope)
    .addOption(role)
    .option("--expires <duration>", "how long it works, such as 90d (default: until revoked)", durationText)
    .action(async (name: string, options: ClientOptions & { scope?: Scope[]; role?: Role; expires?: string }) => {
      const body = { name, scopes: options.role ? scopesOf(options.role) : options.scope, expires: options.expires };
      const created = await callCollector<{ token: string }>(options, "/api-tokens", { body });
      return options.json ? printJson(created) : printLine(created.token);
    });

  withExamples(withCollector(command.command("list")), { "Find tokens that nobody uses": "wakeherd api-token list" })
    .description("list the API tokens")
    .action(async (options: ClientOptions) => {
      const tokens = await callCollector<ApiTokenJson[]>(options, "/api-tokens");
      if (options.json) return printJson(tokens);
      printTable(
        tokens,
        {
          NAME: (token) => token.name,
          OWNER: (token) => token.owner ?? "local",
          SCOPES: (token) => token.scopes.join(","),
          EXPIRES: (token) => token.expires ?? "never",
          "LAST USED": (token) => token.lastUsed ?? "never",
        },
        "There are no API tokens. `wakeherd api-token create NAME` makes one.",
      );
    });

  withExamples(withCollector(command.command("revoke")), {
    "After a laptop is lost": "wakeherd api-token revoke laptop",
  })
    .description("end an API token, and the tokens and browser sessions that were made with it")
    .argument("<name>")
    .action(async (name: string, options: ClientOptions) => {
      const result = await callCollector<{ revoked: string[] }>(options, `/api-tokens/${encodeURIComponent(name)}`, {
        method: "DELETE",
      });
      return options.json ? printJson(result) : printLine(`Revoked: ${result.revoked.join(", ")}`);
    });
}
