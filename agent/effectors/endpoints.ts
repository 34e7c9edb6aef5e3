import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { helper } from "../../shared/helpers.ts";
import type { Endpoint } from "../../shared/deployments/notes.ts";
import { hostAndPort } from "../../shared/net/interfaces.ts";
import { readSmallText } from "../../shared/read-bounded.ts";
import { suggest } from "../../shared/suggest.ts";
import type { EndpointsFile } from "../deployments/config.ts";
import type { Launcher } from "./launcher.ts";
import { runCommand } from "./programs.ts";

const TIMEOUT_MS = 30_000;
const FIELDS: Record<string, (endpoint: Endpoint) => string | number> = {
  endpoint: ({ address, port }) => hostAndPort(address, port),
  address: ({ address }) => address,
  port: ({ port }) => port,
  node: ({ node }) => node,
};
/** A tag that has a line to itself leaves no empty line behind. */
const SECTION =
  /(?:^[ \t]*(?=\{\{[^{}]*\}\}[ \t]*$))?\{\{ *#(each|none) *\}\}(?:[ \t]*\r?\n)?([^]*?)(?:^[ \t]*\{\{ *\/\1 *\}\}[ \t]*\r?\n|\{\{ *\/\1 *\}\})/gm;
const TAG = /\{\{ *(.*?) *\}\}/g;
/** The draft is hidden, so that no `include *` takes it in. The file keeps its owner and mode. */
const REPLACE = `set -e; draft=$(dirname "$1")/.$(basename "$1").new; rm -f "$draft"
  if [ -e "$1" ]; then cp -p "$1" "$draft"; fi; umask 022; cat >"$draft"; sync "$draft"; mv -f "$draft" "$1"`;

/** Repeats `{{#each}}…{{/each}}` for every endpoint, and keeps `{{#none}}…{{/none}}` only if there is none. */
export function renderEndpoints(path: string, template: string, endpoints: readonly Endpoint[]): string {
  const sections = [...template.matchAll(SECTION)];
  for (const { 0: tag, 1: name = "", index } of template.matchAll(TAG)) {
    const section = sections.find((each) => each.index <= index && index < each.index + each[0].length)?.[1];
    if (section && (name.slice(1) === section || (section === "each" && Object.hasOwn(FIELDS, name)))) continue;
    const known = Object.keys(FIELDS);
    const cause = known.includes(name)
      ? "must stand between {{#each}} and {{/each}}"
      : /^[#/](each|none)$/.test(name)
        ? "lacks its other half, or stands inside another section"
        : `is not known${suggest(name, known) || `; there are ${known.join(", ")}`}`;
    throw new Error(`${path}:${template.slice(0, index).split("\n").length}: ${tag} ${cause}`);
  }
  if (!sections.some(([, kind]) => kind === "each"))
    throw new Error(`${path}:1: it needs {{#each}}{{endpoint}}{{/each}}`);
  return template.replaceAll(SECTION, (_, kind: string, body: string) => {
    if (kind === "none") return endpoints.length === 0 ? body : "";
    return endpoints.map((each) => body.replaceAll(TAG, (_, name: string) => String(FIELDS[name]!(each)))).join("");
  });
}

/** Through the launcher, since the root effector itself can write nowhere. */
function replaceFile(file: string, content: string, launcher: Launcher): Promise<void> {
  const [program = "", ...args] = launcher(
    "endpoints",
    { argv: ["sh", "-c", REPLACE, "sh", file], folder: "/" },
    TIMEOUT_MS,
  );
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, { timeout: TIMEOUT_MS }, (error, _, stderr) =>
      error ? reject(new Error(`cannot write ${file}: ${stderr.trim() || error.message}`)) : resolve(),
    );
    helper(child)
      .stdin!.on("error", () => {})
      .end(content);
  });
}

function contentOf(file: string): string | undefined {
  try {
    return readFileSync(file, "utf8");
  } catch {
    return undefined;
  }
}

/** A file that the reload turns down is put back, or the load balancer would not survive its next restart. */
export async function publishEndpoints(
  { template, file, reload }: EndpointsFile,
  endpoints: readonly Endpoint[],
  launcher: Launcher,
): Promise<void> {
  const content = renderEndpoints(template, readSmallText(template), endpoints);
  const before = contentOf(file);
  if (content !== before) await replaceFile(file, content, launcher);
  if (!reload) return;
  const { status, reason, output } = await runCommand("reload", { ...reload, timeoutMs: TIMEOUT_MS }, launcher);
  if (status === "done") return;
  if (before !== undefined && content !== before) await replaceFile(file, before, launcher);
  throw new Error(`${reason} ${output.trim().slice(-300)}`.trim());
}
