import type { Labels } from "../node.ts";

export interface MetricFamily {
  name: string;
  type: "counter" | "gauge";
  help: string;
}

export interface MetricPoint {
  family: MetricFamily;
  labels: Labels;
  value: number;
}

const escapes: Record<string, string> = { "\\": "\\\\", "\n": "\\n", '"': '\\"' };

function labelText(labels: Labels): string {
  const pairs = Object.keys(labels)
    .sort()
    .map((name) => `${name}="${labels[name]!.replaceAll(/[\\\n"]/g, (character) => escapes[character]!)}"`);
  return pairs.length > 0 ? `{${pairs.join(",")}}` : "";
}

/** Prometheus' text format 0.0.4, in which a family's points must stand together. A missing reading has no line. */
export function prometheusText(points: Iterable<MetricPoint>): string {
  const families = new Map<string, string>();
  for (const { family, labels, value } of points) {
    if (!Number.isFinite(value)) continue;
    const { name, type, help } = family;
    const before = families.get(name) ?? `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n`;
    families.set(name, `${before}${name}${labelText(labels)} ${value}\n`);
  }
  return [...families.keys()]
    .sort()
    .map((name) => families.get(name))
    .join("");
}
