import type { Layout, Sample } from "../../series.ts";
import type { ComputeRows, Fact } from "../fact.ts";

/** Where one instance's series lies in a layout, or -1 if it has no such series. */
export type PlaceOf = (series: string) => number;

/** Given the places of one instance's series, makes the function that computes a fact. NaN is a missing reading. */
export type Formula = (placeOf: PlaceOf) => ((sample: Sample) => number) & { rows?: ComputeRows };

/** A fact's name, unit, description and formula. With the unit `boolean`, any value but 0 is true. */
export type Definition = readonly [name: string, unit: string, description: string, formula: Formula];

type Places = Map<string, Map<string, number>>;

const groups = new WeakMap<Layout, Map<string | undefined, Places>>();

/** The places of each instance's series. Facts that have the same parameter share the answer. */
function placesByInstance(layout: Layout, param: string | undefined): Places {
  let byParam = groups.get(layout);
  if (!byParam) groups.set(layout, (byParam = new Map()));
  let instances = byParam.get(param);
  if (instances) return instances;
  byParam.set(param, (instances = new Map()));
  for (const [index, { name, labels }] of layout.series.entries()) {
    const instance = param === undefined ? "" : labels?.[param];
    if (instance === undefined) continue;
    instances.set(instance, (instances.get(instance) ?? new Map<string, number>()).set(name, index));
  }
  return instances;
}

/** The facts of one probe. `param` is the label of its series that tells instances apart. */
export function factsOf(probe: string, param: string | undefined, definitions: readonly Definition[]): Fact[] {
  return definitions.map(([name, unit, description, formula]) => {
    const isFlag = unit === "boolean";
    return {
      name,
      type: isFlag ? "boolean" : "number",
      unit: isFlag ? "" : unit,
      description,
      probe,
      ...(param !== undefined && { param }),
      bind: (layout) =>
        [...placesByInstance(layout, param)].map(([instance, places]) => {
          const read = new Set<number>();
          const compute = formula((series) => {
            const place = places.get(series) ?? -1;
            if (place >= 0) read.add(place);
            return place;
          });
          return {
            places: [...read],
            params: param === undefined ? {} : { [param]: instance },
            compute: isFlag ? undefined : compute,
            computeRows: isFlag || read.size !== 1 ? undefined : compute.rows,
            read(sample) {
              const value = compute(sample);
              if (!Number.isFinite(value)) return undefined;
              return isFlag ? value !== 0 : value;
            },
          };
        }),
    };
  });
}

export function valueAt({ values }: Sample, place: number): number {
  // Reading past an array's ends would put every caller on a slow path.
  return place < 0 ? NaN : values[place]!;
}

/** A fall means that the counter wrapped or was reset, by an amount that nobody knows. */
const growthOf = (delta: number): number => (delta >= 0 ? delta : NaN);

/** How much a counter grew. */
export function growthAt({ deltas }: Sample, place: number): number {
  return place < 0 ? NaN : growthOf(deltas[place]!);
}

export function percent(part: number, whole: number): number {
  return whole > 0 ? Math.min(100, Math.max(0, (100 * part) / whole)) : NaN;
}

export function level(series: string, times = 1): Formula {
  const rows: ComputeRows = ({ values }, _, first, into) => {
    for (let at = 0; at < into.length; at++) into[at] = values[first + at]! * times;
  };
  return (placeOf) => {
    const place = placeOf(series);
    return Object.assign((sample: Sample) => valueAt(sample, place) * times, { rows });
  };
}

export function isMissing(series: string): Formula {
  return (placeOf) => {
    const place = placeOf(series);
    return (sample) => Number(Number.isNaN(valueAt(sample, place)));
  };
}

const rateOf = (growth: number, elapsedMs: number): number => (growth * 1000) / elapsedMs;

export function perSecond(series: string, times = 1): Formula {
  const rows: ComputeRows = ({ deltas }, elapsedMs, first, into) => {
    for (let at = 0; at < into.length; at++)
      into[at] = rateOf(growthOf(deltas[first + at]!) * times, elapsedMs[first + at]!);
  };
  return (placeOf) => {
    const place = placeOf(series);
    return Object.assign((sample: Sample) => rateOf(growthAt(sample, place) * times, sample.elapsedMs), { rows });
  };
}

/** A formula of two others. */
export function combined(first: Formula, second: Formula, combine: (a: number, b: number) => number): Formula {
  return (placeOf) => {
    const [a, b] = [first(placeOf), second(placeOf)];
    return (sample) => combine(a(sample), b(sample));
  };
}

export function difference(first: Formula, second: Formula): Formula {
  return combined(first, second, (a, b) => Math.max(0, a - b));
}
