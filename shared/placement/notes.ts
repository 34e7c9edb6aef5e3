export const LATENCY_TOPIC = "latency";

/** The most hosts that the collector places at once. */
export const MOST_HOSTS = 256;
export const MOST_CANDIDATES = 16;
export const USUAL_SEARCH_MS = 300;

export interface LatencyOrder {
  id: string;
  addresses: string[];
}

export interface LatencyAnswer {
  id: string;
  /** The round trip to each address, or `null` where no connection came about. */
  ms: (number | null)[];
}
