import type { Labels } from "../node.ts";

export type Convert = (raw: number) => number;

/** How a raw series appears to Prometheus. `labels` are added to the series' own. */
export type Metric = readonly [name: string, help: string, convert?: Convert, labels?: Labels];

export const fromHundredths: Convert = (raw) => raw / 100;
export const fromThousandths: Convert = (raw) => raw * 0.001;
export const fromKb: Convert = (raw) => raw * 1024;
