import type { Fact } from "./fact.ts";

/** The series of the agent's report on itself, in order. */
export const AGENT_SERIES = ["clock_skew_ms", "spool_bytes", "dropped_frames", "series", "dropped_series"] as const;

function agentFact(
  series: (typeof AGENT_SERIES)[number],
  scale: number,
  about: Pick<Fact, "name" | "unit" | "description">,
): Fact {
  return {
    ...about,
    type: "number",
    probe: "agent",
    bind(layout) {
      const index = layout.series.findIndex(({ name }) => name === series);
      if (index < 0) return [];
      return [{ params: {}, read: ({ values }) => (Number.isNaN(values[index]) ? undefined : values[index]! / scale) }];
    },
  };
}

export const agentFacts: readonly Fact[] = [
  agentFact("clock_skew_ms", 1000, {
    name: "clock.skewSeconds",
    unit: "seconds",
    description: "How far the node's clock is ahead of the collector's",
  }),
  agentFact("spool_bytes", 1, {
    name: "agent.spoolBytes",
    unit: "bytes",
    description: "Readings on the node's disk that the collector has not stored yet",
  }),
  agentFact("dropped_frames", 1, {
    name: "agent.droppedFrames",
    unit: "",
    description: "Frames that a full or damaged spool has lost since the agent started",
  }),
  agentFact("series", 1, { name: "agent.series", unit: "", description: "Series that the node's probes send" }),
  agentFact("dropped_series", 1, {
    name: "agent.droppedSeries",
    unit: "",
    description: "Series that are left out because the node or a probe is past its limit",
  }),
];
