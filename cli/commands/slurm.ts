import type { Command } from "commander";
import type { SlurmAnswerJson } from "../../collector/workloads/slurm/routes.ts";
import { hostRanges } from "../arguments.ts";
import { callCollector, withCollector, type ClientOptions } from "../client.ts";
import { withExamples } from "../examples.ts";
import { printJson, printLine } from "../output.ts";

export function define(command: Command): void {
  const calls = { suspend: "SuspendProgram", resume: "ResumeProgram" };
  for (const [call, program] of Object.entries(calls)) {
    withExamples(withCollector(command.command(call)), {
      [`As Slurm's ${program} does`]: `wakeherd slurm ${call} 'n[01-04]'`,
    })
      .description(`say that Slurm has called its ${program}; the collector checks that with Slurm`)
      .argument("<nodes>", "a host list, by Slurm's names", hostRanges)
      .action(async (nodes: string, options: ClientOptions) => {
        const answers = await callCollector<SlurmAnswerJson[]>(options, "/slurm", { body: { call, nodes } });
        if (options.json) printJson(answers);
        else for (const { node, outcome, reason } of answers) printLine(`${call} ${node}: ${outcome}: ${reason}`);
        if (answers.some(({ outcome }) => outcome === "refused")) process.exitCode = 1;
      });
  }
}
