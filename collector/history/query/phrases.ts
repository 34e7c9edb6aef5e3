// The parts of a query that the command checks too, before it asks.
import type { Labels } from "../../../shared/node.ts";
import { Refusal } from "../../../shared/refusal.ts";

const MOST_KEYS = 8;

/** `rack=a,room=2`. A comma that no name and `=` follow belongs to the value. */
export function parseLabels(text: string): Labels {
  const pairs = text.split(/,(?=[^,=]+=)/).map((pair): [string, string] => {
    const [, key, value] = /^([^=,]+)=(.*)$/s.exec(pair) ?? [];
    if (!key?.trim()) throw new Refusal(`"${pair}" is not a label; write NAME=VALUE, such as rack=a`);
    return [key.trim(), value!.trim()];
  });
  const labels = Object.fromEntries(pairs);
  const twice = pairs.find(([key, value]) => labels[key] !== value);
  if (twice) throw new Refusal(`no node has two values of "${twice[0]}"; give one, or group by that label`);
  return labels;
}

/** `domain,label:rack`. */
export function parseGrouping(text: string): string[] {
  const keys = [...new Set(text.split(",").map((key) => key.trim()))];
  const wrong = keys.find((key) => !/^(node|domain|param|label:.+)$/.test(key));
  if (wrong !== undefined) throw new Refusal(`cannot group by "${wrong}"; use node, domain, param or label:NAME`);
  if (keys.length > MOST_KEYS) throw new Refusal(`cannot group by more than ${MOST_KEYS} things`);
  return keys;
}
