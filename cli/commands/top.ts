import type { Command } from "commander";
import { USUAL_FACTS } from "../../collector/api/live/fact-spec.ts";
import { withCollector } from "../client.ts";
import { withExamples } from "../examples.ts";
import { withArrangement } from "../nodes/arrangement.ts";
import { listNodes, type ListOptions } from "../nodes/list.ts";
import { withSelection } from "../nodes/selection.ts";
import { isScreen } from "../terminal/colour.ts";

export function define(command: Command): void {
  command.addHelpText("after", "\nWith --json, or without a terminal, it prints the table once.");
  withExamples(command, {
    "The fleet, with what needs attention first": "wakeherd top",
    "Who sends the most, in each room": "wakeherd top --sort network.transmitBytesPerSecond --group room",
  });
  withArrangement(withSelection(withCollector(command)), "attention").action(async (options: ListOptions) => {
    const { fact = Object.values(USUAL_FACTS), sort = "attention", search = "" } = options;
    if (options.json || !isScreen(process.stdout) || !process.stdin.isTTY)
      return listNodes(undefined, { ...options, fact, sort });
    const { runTop } = await import("../top/top.ts");
    await runTop(options, { ...options, fact, sort, search, offset: 0, isTyping: false });
  });
}
