import type { Command, Option } from "commander";
import { parseViewUrl } from "../../collector/api/loopback.ts";
import { printable } from "../../shared/printable.ts";
import { callCollector, USUAL_DATA, type ClientOptions } from "../client.ts";
import { commandTree } from "../command-tree.ts";
import { FILES } from "./scripts.ts";
import { sources, type Candidate } from "./values.ts";
import { shellWords } from "./words.ts";

/** A Tab key must not hang on a collector that is away. */
const PATIENCE_MS = 2000;
const PATHS = /^(files?|paths?|dir|folder|csv|rules)$/;
const LISTS = new Set(["nodes", "facts", "kinds"]);

/** Where the words before the cursor have led. */
interface Place {
  command: Command;
  words: string[];
  values: Map<string, string>;
  /** The option whose value comes next. */
  open?: Option;
}

const optionOf = ({ options }: Command, flag: string): Option | undefined =>
  options.find(({ long, short }) => flag === long || flag === short);

function placeAfter(program: Command, typed: readonly string[]): Place {
  const place: Place = { command: program, words: [], values: new Map() };
  for (const word of typed) {
    const { command, open } = place;
    const [, flag = word, attached] = /^(--[^=]+)=(.*)$/s.exec(word) ?? [];
    const inner = place.words.length === 0 && command.commands.find((each) => each.name() === word);
    place.open = undefined;
    if (open) place.values.set(open.name(), word);
    else if (attached !== undefined) place.values.set(flag.slice(2), attached);
    else if (word.startsWith("-")) place.open = optionOf(command, word)?.required ? optionOf(command, word) : undefined;
    else if (inner) place.command = inner;
    else if (word !== "help" || command.commands.length === 0) place.words.push(word);
  }
  return place;
}

/** The collector that the finished line would talk to. */
function collectorOf({ values }: Place): ClientOptions {
  const { env } = process;
  const url = values.get("url") ?? (values.has("data") ? undefined : env.WAKEHERD_URL);
  return {
    data: values.get("data") ?? env.WAKEHERD_DATA ?? USUAL_DATA,
    url: url ? parseViewUrl(url) : undefined,
    apiTokenFile: values.get("api-token-file") ?? env.WAKEHERD_API_TOKEN_FILE,
    ca: values.get("ca") ?? env.WAKEHERD_CA,
  };
}

async function valuesFor(place: Place, current: string, option = place.open): Promise<Candidate[]> {
  const { command, words } = place;
  const { registeredArguments: all } = command;
  const argument = all[words.length] ?? (all.at(-1)?.variadic ? all.at(-1) : undefined);
  const choices = (option ?? argument)?.argChoices;
  if (choices) return choices.map((choice) => [choice]);
  const placeholder = (option ? /<(.*?)\.*>/.exec(option.flags)?.[1] : argument?.name()) ?? "";
  if (PATHS.test(placeholder)) return [[FILES]];
  const ask = <Result>(route: string): Promise<Result> =>
    callCollector(collectorOf(place), route, { patienceMs: PATIENCE_MS, quiet: true });
  const before = LISTS.has(placeholder) ? current.slice(0, current.lastIndexOf(",") + 1) : "";
  const found = (await sources.get(placeholder)?.({ ask, words })) ?? [];
  return found.map(([word, meaning]) => [before + word, meaning]);
}

async function candidatesAt(place: Place, current: string): Promise<Candidate[]> {
  const { command, open } = place;
  const help = command.createHelp();
  const [, flag, value = ""] = open ? [] : (/^(--[^=]+)=(.*)$/s.exec(current) ?? []);
  if (flag) {
    const option = optionOf(command, flag);
    const values = option ? await valuesFor(place, value, option) : [];
    return values.map(([word, meaning]) => (word === FILES ? [word] : [`${flag}=${word}`, meaning]));
  }
  if (!open && current.startsWith("-"))
    return help.visibleOptions(command).map((each) => [each.long!, each.description]);
  const inner = open || place.words.length > 0 ? [] : help.visibleCommands(command);
  return [...inner.map((each): Candidate => [each.name(), each.description()]), ...(await valuesFor(place, current))];
}

/** The word that the line ends in, and what it may become. A collector that cannot be asked gives nothing. */
export async function complete(line: string): Promise<{ current: string; candidates: Candidate[] }> {
  // The mark makes a word of the nothing after a last space.
  const [, ...typed] = shellWords(`${line}\0`);
  const current = typed.pop()?.slice(0, -1) ?? "";
  const program = await commandTree((name) => name === typed.find((word) => word !== "help"));
  const found = await candidatesAt(placeAfter(program, typed), current).catch(() => []);
  const fits = (word: string): boolean => word === FILES || (word.startsWith(current) && word === printable(word));
  return { current, candidates: found.filter(([word]) => fits(word)) };
}
