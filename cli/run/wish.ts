import { lookup } from "node:dns/promises";
import type { Command } from "commander";
import type { Wish } from "../../collector/placement/json.ts";
import type { Labels } from "../../shared/node.ts";
import { MOST_CANDIDATES, MOST_HOSTS, USUAL_SEARCH_MS } from "../../shared/placement/notes.ts";
import { Refusal } from "../../shared/refusal.ts";
import { countUpTo, durationUpTo, hostRanges } from "../arguments.ts";
import { withCollector, type ClientOptions } from "../client.ts";
import { withDomainAndLabel } from "../nodes/selection.ts";

export interface WishOptions extends ClientOptions {
  hosts: number;
  nodes?: string;
  domain?: string;
  label?: Labels;
  candidates: number;
  timeLimit?: number;
}

const searchTime = durationUpTo(10_000);

/** Adds the options that `place` and `run` share. */
export function withWish(command: Command, candidates: number): Command {
  command
    .requiredOption("--hosts <count>", "how many hosts", countUpTo(10_000))
    .option("--nodes <nodes>", "choose among these, such as 'lab[01-30]'", hostRanges);
  return withCollector(withDomainAndLabel(command))
    .option("--candidates <count>", "how many sets of hosts to compare", countUpTo(MOST_CANDIDATES), candidates)
    .option("--time-limit <duration>", `for the search for each set (default: ${USUAL_SEARCH_MS}ms)`, searchTime);
}

export function wishOf({ hosts, nodes, domain, label, candidates, timeLimit }: WishOptions): Wish {
  if (hosts > MOST_HOSTS) throw new Refusal(`the collector places at most ${MOST_HOSTS} hosts at once; ask for fewer`);
  return { hosts, nodes, domain, labels: label, candidates, limitMs: timeLimit ?? USUAL_SEARCH_MS };
}

/** What to call a host in SSH and MPI: its name, which known_hosts is likely to have, if that leads to where it was measured. */
export async function targetOf(name: string, address: string): Promise<string> {
  const found = await lookup(name, { all: true }).catch(() => []);
  return found.some((each) => each.address === address) ? name : address;
}
