import { Argument, Option, type Command } from "commander";
import { ROLES, type Role } from "../../collector/api/roles.ts";
import type { UserJson } from "../../collector/api/user-routes.ts";
import { callCollector, withCollector, type Call, type ClientOptions } from "../client.ts";
import { withExamples } from "../examples.ts";
import { printJson, printLine, printTable } from "../output.ts";
import { readPasswords } from "../password.ts";

type PasswordOptions = ClientOptions & { passwordFile?: string };

const passwordFile = (): Option =>
  new Option("--password-file <file>", "holds the password (default: a prompt, or standard input)");
const userRoute = (name: string, part = ""): string => `/users/${encodeURIComponent(name)}${part}`;
const tokensLeft = ({ apiTokens }: UserJson): string =>
  apiTokens > 0 ? ` API tokens that still work: ${apiTokens}.` : "";

async function change(
  options: ClientOptions,
  route: string,
  call: Call,
  say: (user: UserJson) => string,
): Promise<void> {
  const user = await callCollector<UserJson>(options, route, call);
  return options.json ? printJson(user) : printLine(say(user));
}

export function define(command: Command): void {
  const subcommand = (name: string, description: string, examples: Record<string, string>): Command =>
    withExamples(withCollector(command.command(name)), examples).description(description);

  subcommand("add", "add a user of the live view", {
    "The first admin; it asks for the password": "wakeherd user add ada --role admin",
    "From a script": "wakeherd user add wall --password-file wall.txt",
  })
    .argument("<name>")
    .addOption(new Option("--role <role>", "what they may do").choices(ROLES).default("viewer"))
    .addOption(passwordFile())
    .action(async (name: string, options: PasswordOptions & { role: Role }) => {
      const body = { name, role: options.role, ...(await readPasswords(options.passwordFile)) };
      await change(options, "/users", { body }, (user) => `Added ${user.name} as ${user.role}.`);
    });

  subcommand("list", "list the users", { "See who is logged in": "wakeherd user list" }).action(
    async (options: ClientOptions) => {
      const users = await callCollector<UserJson[]>(options, "/users");
      if (options.json) return printJson(users);
      printTable(
        users,
        {
          NAME: (user) => user.name,
          ROLE: (user) => user.role,
          "LAST LOGIN": (user) => user.lastLogin ?? "never",
          SESSIONS: (user) => user.sessions,
          "API TOKENS": (user) => user.apiTokens,
        },
        "There are no users. `wakeherd user add NAME --role admin` adds the first.",
      );
    },
  );

  subcommand("role", "change a user's role, which logs them out", {
    "Let bo act on nodes": "wakeherd user role bo operator",
  })
    .argument("<name>")
    .addArgument(new Argument("<role>").choices(ROLES))
    .action((name: string, role: Role, options: ClientOptions) =>
      change(
        options,
        userRoute(name, "/role"),
        { method: "PUT", body: { role } },
        (user) => `${user.name} is now ${user.role}.`,
      ),
    );

  subcommand("password", "set a user's password, which logs them out", {
    "As an admin, for one who has forgotten theirs": "wakeherd user password bo",
    "Your own, with an API token that you made": "wakeherd user password --url https://head.example.org:7411",
  })
    .argument("[name]", "default: the API token's owner, who gives the current password first")
    .addOption(passwordFile())
    .action(async (name: string | undefined, options: PasswordOptions, self: Command) => {
      if (name === undefined && !options.url) self.error("error: name the user whose password to set");
      const body = await readPasswords(options.passwordFile, name === undefined);
      const route = name === undefined ? "/password" : userRoute(name, "/password");
      await change(
        options,
        route,
        { method: "PUT", body },
        (user) => `${user.name} has a new password.${tokensLeft(user)}`,
      );
    });

  subcommand("logout", "end all of a user's browser sessions", { "After a lost phone": "wakeherd user logout bo" })
    .argument("<name>")
    .action((name: string, options: ClientOptions) =>
      change(
        options,
        userRoute(name, "/sessions"),
        { method: "DELETE" },
        (user) => `${user.name} is logged out.${tokensLeft(user)}`,
      ),
    );

  subcommand("remove", "remove a user, with their sessions and API tokens", {
    "When bo leaves": "wakeherd user remove bo",
  })
    .argument("<name>")
    .action((name: string, options: ClientOptions) =>
      change(options, userRoute(name), { method: "DELETE" }, (user) => `Removed ${user.name}.`),
    );
}
