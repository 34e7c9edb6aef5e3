import { isUrgent, LOST_SIGHT_RULE } from "../../shared/alert.ts";
import { formatDuration } from "../../shared/duration.ts";
import { printable } from "../../shared/printable.ts";
import { iso } from "../../shared/time-text.ts";
import { clip, isOpen, type Entry, type Item, type Notice } from "./notice.ts";

const LONGEST_TITLE = 150;
/** A digest with more entries than this starts with a count for each rule. */
const MOST_WITHOUT_SUMMARY = 10;
const MOST_SUMMARY_LINES = 10;

const statusWords: Record<Entry["status"], string> = {
  firing: "firing",
  reminder: "still firing",
  brief: "fired and recovered",
  resolved: "recovered",
  withdrawn: "withdrawn",
};
const statusOrder = Object.keys(statusWords);

function weight({ status, item, covers }: Entry): number {
  const isCause = covers !== undefined || item.rule === LOST_SIGHT_RULE;
  return statusOrder.indexOf(status) * 4 + (isUrgent(item) ? 0 : 2) + (isCause ? 0 : 1);
}

/** What matters most comes first, so that a digest that is cut short keeps it. */
export function byImportance(entries: readonly Entry[]): Entry[] {
  return entries.toSorted((a, b) => weight(a) - weight(b));
}

function subjectOf({ rule, instance, nodeName, domain }: Item): string {
  const which = Object.values(instance).join(", ");
  const place = nodeName === undefined ? domain && ` in ${domain}` : ` on ${nodeName}`;
  return `${rule}${which && ` (${which})`}${place ?? ""}`;
}

function headingOf(entry: Entry): string {
  return entry.status === "firing" ? entry.item.level : statusWords[entry.status];
}

function tally(entries: readonly Entry[], nameOf: (entry: Entry) => string): [name: string, count: number][] {
  const counts = new Map<string, number>();
  for (const name of entries.map(nameOf)) counts.set(name, (counts.get(name) ?? 0) + 1);
  return [...counts];
}

/** One line. It never holds `=?`, which mail readers and ntfy would decode as an encoded word. */
export function titleOf(notice: Notice): string {
  const entries = byImportance(notice.entries);
  const first = entries[0]!;
  const counts = tally(entries, (entry) => statusWords[entry.status]).map(([words, count]) => `${count} ${words}`);
  const title =
    entries.length === 1
      ? `[${headingOf(first)}] ${subjectOf(first.item)}`
      : `[${counts.join(", ")}] ${subjectOf(first.item)} and ${entries.length - 1} more`;
  return clip(printable(title).replaceAll("=?", "= ?"), LONGEST_TITLE);
}

/** Most messages begin with their node's name, which the subject has just given. */
function sentenceOf({ message, nodeName }: Item): string {
  const prefix = `${nodeName}: `;
  return nodeName !== undefined && message.startsWith(prefix) ? message.slice(prefix.length) : message;
}

function linesOf(entry: Entry): string[] {
  const { item, endedAt, covers } = entry;
  const fired = `fired ${iso(item.firedAt).replace(/\.\d+/, "")}`;
  const lasted = endedAt === undefined ? "" : `, lasted ${formatDuration(endedAt - item.firedAt)}`;
  const message = `${isOpen(entry) ? ":" : ", which said:"} ${sentenceOf(item)}`;
  const lines = [`[${headingOf(entry)}] ${clip(subjectOf(item), 300)}${message} (${fired}${lasted})`];
  if (isOpen(entry) && item.level === "advise")
    lines.push("  An action waits for `wakeherd approve ID`; `wakeherd actions --open` lists it.");
  if (isOpen(entry) && item.state === "unknown") lines.push("  Its data has since stopped.");
  if (entry.flapping) lines.push("  It keeps coming and going. The next notice comes when it has settled.");
  if (covers) {
    const named = covers.first.map((each) => clip(subjectOf(each), 80));
    lines.push(`  It explains ${covers.count} more: ${named.join(", ")}${covers.count > named.length ? ", …" : ""}`);
  }
  return lines;
}

/** Plain text of at most `mostBytes` in UTF-8. Users' text cannot start a line of its own. */
export function bodyOf(notice: Notice, viewUrl: string | undefined, mostBytes: number): string {
  const entries = byImportance(notice.entries);
  const lines: string[] = [];
  let room = mostBytes - Buffer.byteLength(viewUrl ?? "") - 100;
  const add = (more: string[]): boolean => {
    const text = more.map(printable).join("\n");
    const bytes = Buffer.byteLength(text) + 1;
    if (bytes > room) return false;
    room -= bytes;
    lines.push(text);
    return true;
  };
  if (entries.length > MOST_WITHOUT_SUMMARY) {
    const counts = tally(entries, ({ item, status }) => `${clip(item.rule, 60)} ${statusWords[status]}`);
    add([...counts.slice(0, MOST_SUMMARY_LINES).map(([name, count]) => `${count} × ${name}`), ""]);
  }
  let shown = 0;
  while (shown < entries.length && add(linesOf(entries[shown]!))) shown++;
  // One long message in a many-byte script can be too much by itself.
  if (shown === 0 && add([clip(linesOf(entries[0]!)[0]!, Math.floor(room / 3) - 1)])) shown++;
  if (shown < entries.length)
    lines.push(`… and ${entries.length - shown} more; \`wakeherd alerts\` lists the open ones.`);
  return (viewUrl ? [...lines, "", viewUrl] : lines).join("\n");
}
