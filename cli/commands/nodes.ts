import { Option, type Command } from "commander";
import { hostRanges } from "../arguments.ts";
import { withCollector } from "../client.ts";
import { withExamples } from "../examples.ts";
import { withArrangement } from "../nodes/arrangement.ts";
import { listNodes } from "../nodes/list.ts";
import { withSelection } from "../nodes/selection.ts";

export function define(command: Command): void {
  withExamples(command, {
    "What needs a person, the worst first": "wakeherd nodes --attention --sort attention",
    "The busiest web servers": "wakeherd nodes --label role=web --fact cpu,memory --sort cpu",
    "Home folders that are filling up, by room":
      "wakeherd nodes --search 'disk>80' --fact filesystem.usedPercent:/home --group room",
    "From another host": "wakeherd nodes 'lab[01-30]' --url https://monitor:7411 --api-token-file token",
  });
  withArrangement(withSelection(withCollector(command)), "name")
    .argument("[nodes]", "names or a host range (default: all)", hostRanges)
    .addOption(new Option("--names", "print only the names, one a line").conflicts("json"))
    .action(listNodes);
}
