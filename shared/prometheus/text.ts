import type { Labels } from "../node.ts";

export interface MetricFamily {
  name: string;
  type: "counter" | "gauge" | "histogram" | "summary" | "untyped";
  help: string;
}

export interface MetricPoint {
  family: MetricFamily;
  /** For the parts of a histogram or summary, whose names are not the family's. */
  name?: string;
  labels: Labels;
  value: number;
}

const escapes: Record<string, string> = { "\\": "\\\\", "\n": "\\n", '"': '\\"' };
const escape = (character: string): string => escapes[character]!;

/** The labels as they stand between the braces. */
export function labelPairs(labels: Labels): string {
  return Object.keys(labels)
    .sort()
    .map((name) => `${name}="${labels[name]!.replaceAll(/[\\\n"]/g, escape)}"`)
    .join(",");
}

export function familyHead({ name, type, help }: MetricFamily): string {
  return `# HELP ${name} ${help.replaceAll(/[\\\n]/g, escape)}\n# TYPE ${name} ${type}\n`;
}

export function pointLine({ family, name = family.name, labels, value }: MetricPoint): string {
  const pairs = labelPairs(labels);
  return `${name}${pairs && `{${pairs}}`} ${value}\n`;
}

/** Prometheus' text format 0.0.4, in which a family's points must stand together. A missing reading has no line. */
export function prometheusText(points: Iterable<MetricPoint>): string {
  const families = new Map<string, string>();
  for (const point of points) {
    if (!Number.isFinite(point.value)) continue;
    const { family } = point;
    families.set(family.name, (families.get(family.name) ?? familyHead(family)) + pointLine(point));
  }
  return [...families.keys()]
    .sort()
    .map((name) => families.get(name))
    .join("");
}
