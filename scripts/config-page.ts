import { format } from "oxfmt";
import style from "../.oxfmtrc.json" with { type: "json" };
import { configKeys, type ConfigKey } from "./config-keys.ts";
import { jsonSchemaOf } from "./schemas.ts";

/** A top-level key with more rows than this gets a table of its own. */
const MOST_INLINE_ROWS = 4;

const INTRODUCTION = `<!-- Generated from the config schemas. After changing one: npm test -- test/docs/configuration -u -->

# Configuration

Each daemon reads one file when it starts: \`/etc/wakeherd/agent.jsonc\` or \`collector.jsonc\` under systemd, and
otherwise the one named by \`--config\`. It is JSON with comments and trailing commas, and \`{}\` is a whole config. A
fault is reported with its line, and the daemon does not start. A path is relative to the file.

| Written below | Means |
| - | - |
| duration | Text such as \`"250ms"\`, \`"10s"\`, \`"1h30m"\` or \`"7d"\` |
| secret | \`{ "file": PATH }\` or \`{ "env": NAME }\`, never the secret itself |
| map, \`*\` | An object whose keys you choose, and one of those keys |
| \`[]\` | One item of a list |
| required | Needed once the object around it is given |
`;

const topOf = ({ paths }: ConfigKey): string => /^[^.[]+/.exec(paths[0]!)![0];
const cell = (text: string): string => text.replaceAll(/`[^`]*`|[*|]/g, (it) => (it.length > 1 ? it : `\\${it}`));

function table(keys: readonly ConfigKey[], under = ""): string {
  const rows = keys.map(({ paths: [first = "", ...others], variant, type, fallback, meaning }) => {
    const names = [first.slice(under.length), ...others.map((path) => path.slice(path.lastIndexOf(".")))];
    const where = variant && !first.endsWith(".type") ? ` (${variant})` : "";
    const cells = [names.length > 8 ? `\`${names[0]}\` and so on` : `\`${names.join("`, `")}\`${where}`];
    return `| ${[...cells, type, fallback, meaning].map(cell).join(" | ")} |`;
  });
  return ["| Key | Type | Default | Meaning |", "| - | - | - | - |", ...rows, ""].join("\n");
}

function section(title: string, keys: readonly ConfigKey[]): string {
  const subjects = [...new Set(keys.map(topOf))].map((top) => keys.filter((key) => topOf(key) === top));
  const own = subjects
    .filter((subject) => subject.length > MOST_INLINE_ROWS)
    .map(([head, ...rest]) => {
      const [name] = head!.paths;
      return `### \`${name}\`\n\n${cell(head!.meaning).replace(/\.?$/, ".")}\n\n${table(rest, `${name}.`)}`;
    });
  const inline = subjects.filter((subject) => subject.length <= MOST_INLINE_ROWS).flat();
  return [`## ${title}\n`, table(inline), ...own].join("\n");
}

/** The text of docs/configuration.md. */
export async function configPage(): Promise<string> {
  const page = [
    INTRODUCTION,
    section("The agent", configKeys(jsonSchemaOf("agent"))),
    section("The collector", configKeys(jsonSchemaOf("collector"))),
  ];
  return (await format("configuration.md", page.join("\n"), { printWidth: style.printWidth })).code;
}
