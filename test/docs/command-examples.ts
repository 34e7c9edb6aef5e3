import { commandTree } from "../../cli/command-tree.ts";
import { argumentsIn } from "../cli/parse-only.ts";

/** These read, or change nothing outside the test's own collector. */
const RUN = `actions alerts api-token backup completion cordon cordons deployments doctor domains drain energy events facts
  forecast gate jobs login node nodes pause power probe pushed query resume rules silence simulate timetable token uncordon`;
/** These reach or switch a host, change this machine, wait for a person or never end. `--dry-run` lets one run. */
const PARSE_ONLY = `agent approve collector command demo handover install notify place power-cycle reboot restart restore
  rollout run shutdown slurm start stop submit top uninstall user wake`;
/** The same goes for a command with one of these words. */
const UNSAFE_WORDS = new Set(["--follow", "--join-file", "--address", "--ssh", "edit", "revoke", "remove"]);

const among = (list, name) => list.split(/\s+/).includes(name);

/** The arguments of each `wakeherd` command in a block, in whatever language. */
export function commandsIn({ language, text }) {
  const prompted = language === "console" || /^\$ /m.test(text);
  return text
    .replaceAll("\\\n", " ")
    .split("\n")
    .filter((line) => !prompted || line.startsWith("$ "))
    .flatMap((line) => {
      const code = line.replace(/(^|\s)(#|\/\/)( .*|$)/, "").replaceAll(/\$\((?!(sudo )?wakeherd )[^)]*\)/g, "X");
      const calls = code.matchAll(/(?<=^|[\s('"]|bin\/)wakeherd(?:\.js)? (?=[a-z]|--)/g);
      return [...calls].map(({ 0: name, index }) => {
        const rest = code.slice(index + name.length);
        const own = code.slice(0, index).match(/\$\((sudo )?$/) ? rest.split(")")[0] : rest;
        return argumentsIn(`wakeherd ${own.replace(/; /, " ; ")}`);
      });
    });
}

/** Whether it is safe to run against a loopback fleet. Throws for a command that nobody has decided on. */
export function mayRun(args) {
  const [name] = args;
  if (!among(RUN, name) && !among(PARSE_ONLY, name) && !name.startsWith("--")) {
    throw new Error(`add "${name}" to RUN or PARSE_ONLY in test/docs/command-examples.ts`);
  }
  // A word in capitals stands for something that the reader fills in.
  if (
    args.some(
      (word, at) =>
        UNSAFE_WORDS.has(word) || /^[A-Z]{2,}$/.test(word) || (word.includes("://") && args[at - 1] !== "--url"),
    )
  ) {
    return false;
  }
  const isAction = among("restart start stop reboot command shutdown wake power-cycle", name);
  return (
    among(RUN, name) || (isAction && args.includes("--dry-run")) || (name === "place" && args.includes("--latency"))
  );
}

/** What is wrong with a mention such as `wakeherd ack [RULE] [--all]`, which need not be a whole command. */
export async function faultInMention(text) {
  const words = text
    .replace(/^sudo /, "")
    .split(/\s+/)
    .slice(1);
  let commands = [await commandTree((name) => name === words[0])];
  for (const word of words) {
    const [first] = commands;
    if (!/^[a-z][a-z|-]*$/.test(word) || first.commands.length === 0) break;
    const named = word.split("|").map((name) => first.commands.find((each) => each.name() === name));
    if (named.every(Boolean)) commands = named;
    else if (first.registeredArguments.length > 0 || word === "help") break;
    else return `there is no command "${word}"`;
  }
  // A command that only groups others passes its options to its default one.
  const options = commands
    .flatMap((command) => [command, ...(command.parent ? command.commands : [])])
    .flatMap((command) => command.options);
  const flags = text.split(" -- ")[0].match(/(?<=[ [])--[a-z][a-z-]*/g) ?? [];
  const unknown = flags.find((flag) => flag !== "--help" && !options.some(({ long }) => long === flag));
  return unknown && `there is no option ${unknown}`;
}
