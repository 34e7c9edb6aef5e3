export type Labels = Readonly<Record<string, string>>;

interface Requirement {
  key: string;
  operator: string;
  values?: string[];
}

export interface LabelSelector {
  matchLabels?: Labels;
  matchExpressions?: Requirement[];
}

export interface NodeSelector {
  nodeSelectorTerms: { matchExpressions?: Requirement[]; matchFields?: Requirement[] }[];
}

export interface Taint {
  key: string;
  value?: string;
  effect: string;
}

export type Toleration = Partial<Taint> & { operator?: string };

function meets(labels: Labels, { key, operator, values = [] }: Requirement): boolean {
  if (!Object.hasOwn(labels, key)) return operator === "NotIn" || operator === "DoesNotExist";
  const value = labels[key]!;
  if (operator === "In" || operator === "NotIn") return values.includes(value) === (operator === "In");
  if (operator !== "Gt" && operator !== "Lt") return operator === "Exists";
  return /^[+-]?\d+$/.test(value) && Math.sign(Number(value) - Number(values[0])) === (operator === "Gt" ? 1 : -1);
}

/** An empty selector matches everything, and a missing one nothing. */
export function selects(selector: LabelSelector | undefined, labels: Labels): boolean {
  if (!selector) return false;
  const { matchLabels, matchExpressions } = selector;
  for (const key in matchLabels) if (labels[key] !== matchLabels[key]) return false;
  return matchExpressions?.every((each) => meets(labels, each)) ?? true;
}

/** Any one term will do, and an empty term matches nothing. */
export function selectsNode(selector: NodeSelector | undefined, node: { name: string; labels: Labels }): boolean {
  if (!selector) return true;
  return selector.nodeSelectorTerms.some(
    ({ matchExpressions = [], matchFields = [] }) =>
      matchExpressions.length + matchFields.length > 0 &&
      matchExpressions.every((each) => meets(node.labels, each)) &&
      matchFields.every((each) => meets({ "metadata.name": node.name }, each)),
  );
}

function accepts({ operator = "Equal", value = "" }: Toleration, { value: given = "" }: Taint): boolean {
  if (operator === "Equal") return value === given;
  return meets({ given }, { key: "given", operator, values: [value] });
}

export function tolerates(tolerations: readonly Toleration[], taints: readonly Taint[]): boolean {
  return taints.every(
    (taint) =>
      taint.effect === "PreferNoSchedule" ||
      tolerations.some(
        (each) =>
          (!each.effect || each.effect === taint.effect) &&
          (!each.key || each.key === taint.key) &&
          accepts(each, taint),
      ),
  );
}
