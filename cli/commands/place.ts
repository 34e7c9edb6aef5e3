import { Option, type Command } from "commander";
import type { PlacementJson } from "../../collector/placement/json.ts";
import { expandHostRange } from "../../shared/host-range.ts";
import { graphOf, worstOf } from "../../shared/placement/graph.ts";
import { readLatencies } from "../../shared/placement/matrix-csv.ts";
import { USUAL_SEARCH_MS } from "../../shared/placement/notes.ts";
import { candidateSets, noSetReason } from "../../shared/placement/search.ts";
import { Refusal } from "../../shared/refusal.ts";
import { suggest } from "../../shared/suggest.ts";
import { countUpTo } from "../arguments.ts";
import { callCollector } from "../client.ts";
import { withExamples } from "../examples.ts";
import { printJson, printLine } from "../output.ts";
import { targetOf, wishOf, withWish, type WishOptions } from "../run/wish.ts";

async function fromFile(
  file: string,
  { hosts, nodes, candidates: most, timeLimit }: WishOptions,
): Promise<PlacementJson> {
  let { names, graph } = readLatencies(file);
  if (nodes !== undefined) {
    const [all, whole] = [names, graph];
    names = expandHostRange(nodes);
    const unknown = names.find((name) => !all.includes(name));
    if (unknown) throw new Refusal(`${file} has no host named "${unknown}"${suggest(unknown, all)}`);
    const places = names.map((name) => all.indexOf(name));
    graph = graphOf(new Float64Array(names.length), (a, b) => whole.latency[places[a]! * whole.size + places[b]!]!);
  }
  const { size } = graph;
  if (size < hosts) throw new Refusal(`${file}: there are only ${size} hosts to choose ${hosts} from; ask for fewer`);
  const { sets, exact } = await candidateSets(graph, hosts, most, timeLimit ?? USUAL_SEARCH_MS);
  const candidates = sets.map((set) => ({ hosts: set.map((at) => names[at]!), worstLatencyMs: worstOf(graph, set) }));
  if (!candidates[0]) throw new Refusal(`${file}: ${noSetReason(hosts, size, exact)}`);
  return { ...candidates[0], exact, free: size, measured: size, candidates, addresses: {} };
}

function howGood({ hosts, exact, free, measured }: PlacementJson): string {
  if (exact) return `Exact: no other ${hosts.length} of the ${free} hosts are closer together.`;
  const among = measured < free ? `the ${measured} of ${free} free hosts that were measured` : `${free} hosts`;
  return `Not proven best: the closest set found within the time limit among ${among}.`;
}

async function printHostfile(placement: PlacementJson, slots: number | undefined): Promise<void> {
  const { hosts, worstLatencyMs, candidates, addresses } = placement;
  const lineOf = async (name: string): Promise<string> => {
    const target = Object.hasOwn(addresses, name) ? await targetOf(name, addresses[name]!) : name;
    return `${target}${slots ? ` slots=${slots}` : ""}${target === name ? "" : ` # ${name}`}`;
  };
  printLine(`# The worst pair is ${worstLatencyMs} ms apart. ${howGood(placement)}`);
  for (const line of await Promise.all(hosts.map(lineOf))) printLine(line);
  for (const other of candidates.slice(1)) printLine(`# Or, at ${other.worstLatencyMs} ms: ${other.hosts.join(" ")}`);
}

export function define(command: Command): void {
  const latency = new Option("--latency <csv>", "read a square matrix in ms, and ask no collector");
  withExamples(withWish(command, 1), {
    "Write a hostfile for mpirun": "wakeherd place --hosts 8 > hostfile",
    "Choose among some nodes, with 16 ranks on each": "wakeherd place --hosts 4 --nodes 'lab[01-30]' --slots 16",
    "Use your own measurements": "wakeherd place --hosts 24 --latency latency.csv",
  })
    .option("--slots <count>", "ranks on each host (default: Open MPI counts the cores)", countUpTo(4096))
    .addOption(latency.conflicts(["domain", "label"]))
    .action(async (options: WishOptions & { latency?: string; slots?: number }) => {
      const placement =
        options.latency === undefined
          ? await callCollector<PlacementJson>(options, "/place", { body: wishOf(options), patienceMs: 600_000 })
          : await fromFile(options.latency, options);
      return options.json ? printJson(placement) : printHostfile(placement, options.slots);
    });
}
