import { Option, type Command } from "commander";
import type { AlertJson } from "../../collector/alerts/alert-json.ts";
import type { AlertRow, CauseRow } from "../../collector/api/live/protocol.ts";
import { formatDuration } from "../../shared/duration.ts";
import { hostRanges } from "../arguments.ts";
import { callCollector, withCollector, type ClientOptions } from "../client.ts";
import { withExamples } from "../examples.ts";
import { isSelective, selectedNodes, withDomainAndLabel, type Selection } from "../nodes/selection.ts";
import { printJson, printTable } from "../output.ts";

interface Options extends ClientOptions, Selection {
  all?: boolean;
  rule?: string;
  search?: string;
  byCause?: boolean;
}

/** An alert, or one that follows from the alert above it. */
type Line = Partial<AlertRow> & Pick<AlertJson, "rule" | "message">;

const columns = {
  RULE: (alert: Line) => alert.rule,
  NODE: (alert: Line) => alert.node,
  LEVEL: (alert: Line) => alert.level ?? "",
  STATE: (alert: Line) => alert.state ?? "",
  FOR: ({ since }: Line) => (since ? formatDuration(Math.max(0, Date.now() - Date.parse(since))) : ""),
  MESSAGE: (alert: Line) => alert.message,
};

function linesOf({ ack, silenced, explains, ...alert }: AlertRow): Line[] {
  const marks = [ack && `acknowledged by ${ack.by}${ack.comment && `: ${ack.comment}`}`, silenced && "silenced"];
  const message = [alert.message, ...marks.filter(Boolean).map((mark) => `[${mark}]`)].join(" ");
  const more = explains.count - explains.first.length;
  return [
    { ...alert, message },
    ...explains.first.map((effect) => ({ ...effect, rule: `└ ${effect.rule}` })),
    ...(more > 0 ? [{ rule: `└ ${more} more`, node: "", message: "--flat lists them" }] : []),
  ];
}

async function list(nodes: string | undefined, { search, ...options }: Options): Promise<void> {
  const { all, rule, json } = options;
  const isNarrowed = nodes !== undefined || isSelective(options);
  const names = isNarrowed ? new Set((await selectedNodes(options, { nodes })).map(({ name }) => name)) : undefined;
  // An alert about a whole domain has no node.
  const isOfNodes = ({ node, domain }: { node: string | null; domain?: string | null }): boolean =>
    !names || (node === null ? domain === (options.domain ?? "") : names.has(node));
  const whenEmpty = isNarrowed || rule || search ? "No open alert matches." : "No alert is open.";

  // Scripts count on one entry for each alert.
  if (options.byCause ?? (!json && !all && !isNarrowed)) {
    const causes = (await callCollector<CauseRow[]>(options, "/causes", { query: { search, rule } }))
      .flatMap(({ alerts }) => alerts)
      .filter((alert) => isOfNodes(alert) || alert.explains.first.some(isOfNodes));
    return json ? printJson(causes) : printTable(causes.flatMap(linesOf), columns, whenEmpty);
  }
  const words = search?.toLowerCase().split(/\s+/) ?? [];
  const alerts = (await callCollector<AlertJson[]>(options, "/alerts", { query: { all } })).filter((alert) => {
    const text = [alert.rule, alert.level, alert.state, alert.node, alert.domain, alert.message]
      .join(" ")
      .toLowerCase();
    return isOfNodes(alert) && (rule ?? alert.rule) === alert.rule && words.every((word) => text.includes(word));
  });
  return json ? printJson(alerts) : printTable<Line>(alerts, columns, whenEmpty);
}

export function define(command: Command): void {
  withExamples(command, {
    "Each cause, with the alerts that follow from it": "wakeherd alerts",
    "Every alert about disks in one domain": "wakeherd alerts --domain lab --search disk",
  });
  withDomainAndLabel(withCollector(command))
    .argument("[nodes]", "names or a host range (default: all)", hostRanges)
    .option("--rule <rule>", "only those of this rule")
    .option("--search <words>", "only those with every word in their rule, level, state, node, domain or message")
    .addOption(
      new Option("--by-cause", "put alerts under their cause (default: for the whole fleet, without --json)").conflicts(
        "all",
      ),
    )
    .addOption(new Option("--flat", "list every alert by itself").implies({ byCause: false }))
    .option("--all", "include the level monitor, which only records")
    .action(list);
}
