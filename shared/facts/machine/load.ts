import { combined, factsOf, level, valueAt, type Formula } from "./derive.ts";

/** Dividing the hundredths, unlike multiplying by 0.01, gives the very number that the kernel printed. */
function average(series: string): Formula {
  return (placeOf) => {
    const place = placeOf(series);
    return (sample) => valueAt(sample, place) / 100;
  };
}

const perCore = combined(level("one"), level("cores"), (hundredths, cores) => hundredths / (100 * cores));

export const loadFacts = [
  ...factsOf("load", undefined, [
    ["load.one", "", "Load average over one minute", average("one")],
    ["load.five", "", "Load average over five minutes", average("five")],
    ["load.fifteen", "", "Load average over fifteen minutes", average("fifteen")],
    ["load.perCore", "", "Load average over one minute, divided by the cores that are online", perCore],
  ]),
  ...factsOf("uptime", undefined, [["uptime.seconds", "seconds", "Time since the machine booted", level("seconds")]]),
];
