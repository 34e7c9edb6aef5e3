import { AGENT_SERIES } from "../../shared/facts/agent.ts";
import type { Probe } from "./probe.ts";

const PERIOD_MS = 10_000;

/** The agent's report on itself. */
export function selfProbe(read: () => Record<(typeof AGENT_SERIES)[number], number>): Probe {
  const layout = { probe: "agent", periodMs: PERIOD_MS, series: AGENT_SERIES.map((name) => ({ name })) };
  return {
    name: layout.probe,
    periodMs: PERIOD_MS,
    read() {
      const figures = read();
      return { layout, values: Float64Array.from(AGENT_SERIES, (name) => figures[name]) };
    },
  };
}
