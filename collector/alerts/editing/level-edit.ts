import { findNodeAtLocation, parseTree, type Node } from "jsonc-parser";
import type { Level } from "../../../shared/alert.ts";

/** The objects of a sound file that are rules, in order. */
export function ruleNodes(text: string): Node[] {
  const root = parseTree(text, [], { allowTrailingComma: true });
  const entries = root?.type === "array" ? root.children! : root ? [root] : [];
  return entries.filter((entry) => findNodeAtLocation(entry, ["conditions"]));
}

/** A sound file's text with another level for one rule. Nothing else moves, which jsonc-parser's `modify` does not promise. */
export function withLevel(text: string, index: number, level: Level): string {
  const rule = ruleNodes(text)[index]!;
  const old = findNodeAtLocation(rule, ["level"]);
  if (old) return `${text.slice(0, old.offset)}"${level}"${text.slice(old.offset + old.length)}`;
  // Comments above the first key stay with that key.
  const gap = /\n[ \t]*$/.exec(text.slice(rule.offset, rule.children![0]!.offset))?.[0] ?? " ";
  return `${text.slice(0, rule.offset + 1)}${gap}"level": "${level}",${text.slice(rule.offset + 1)}`;
}
