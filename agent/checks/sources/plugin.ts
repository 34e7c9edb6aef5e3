import type { PluginTarget } from "../../../shared/checks/check.ts";
import { messageOf } from "../../../shared/refusal.ts";
import { MetricList } from "../metric-list.ts";
import { pluginHost } from "../plugin/host-link.ts";
import { parsePluginOutput } from "../plugin/output.ts";
import { runProgram, type Ran } from "../plugin/program.ts";
import { OwnFault, type Attempt, type Source } from "../source.ts";

const LONGEST_TEXT = 4096;

function verdictOf(ending: number | string, summary: string): Attempt {
  if (ending === 0) return {};
  if (ending === 1) return { warning: summary };
  if (ending === 2) return { problem: summary };
  const how = typeof ending === "string" ? `was killed by ${ending}` : `exited with status ${ending}`;
  return { problem: ending === 3 ? summary : `the plugin ${how}: ${summary}`, inconclusive: true };
}

function judge(target: PluginTarget, { ending, output, errors }: Ran): Attempt {
  const parsed = parsePluginOutput(output);
  const text = (parsed.text || errors.trim()).slice(0, LONGEST_TEXT);
  // sh and Python exit with 2, and Perl can, when the script itself is faulty. A plugin's verdict has its text.
  if (ending === 2 && output.trim() === "" && text !== "") throw new OwnFault(`the plugin broke: ${text}`);
  const list = new MetricList(target);
  for (const metric of parsed.metrics) if (list.wants(metric.name)) list.add(metric);
  const verdict = verdictOf(ending, text.split("\n")[0] || "it printed no text");
  return {
    warning: list.warning,
    ...verdict,
    text,
    metrics: list.metrics.length > 0 || !verdict.problem ? list.metrics : undefined,
  };
}

/** Under the shipped unit, plugins run in a unit of their own. An agent that was started by hand runs them itself. */
export function pluginSource(target: PluginTarget, socket = process.env.WAKEHERD_PLUGINS): Source {
  const host = socket ? pluginHost(socket) : undefined;
  const program = { argv: target.argv, folder: target.folder };
  return {
    async ask(over) {
      const ran = await (host?.run ?? runProgram)(program, over).catch((error: unknown) => {
        throw new OwnFault(messageOf(error));
      });
      return judge(target, ran);
    },
    close: () => host?.release(),
  };
}
