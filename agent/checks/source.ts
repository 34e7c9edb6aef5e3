import type { Target } from "../../shared/checks/check.ts";
import type { Metric } from "./metric-list.ts";

export interface Attempt {
  /** Why it did not pass. */
  problem?: string;
  /** The fault was the agent's or the check's own, so the attempt says nothing about the target. */
  inconclusive?: boolean;
  /** It passed, but this needs a look. */
  warning?: string;
  /** All that a plugin said, but for its performance data. */
  text?: string;
  latencyMs?: number;
  status?: number;
  /** Of the certificate that expires first. */
  certificateLeftS?: number;
  certificateLifeS?: number;
  metrics?: Metric[];
}

/** How one check asks its target. */
export interface Source {
  /** Rejects if no answer came. `over` aborts when the attempt has ended in any way, and must release everything. */
  ask(over: AbortSignal): Promise<Attempt>;
  close?(): void;
}

/** A fault on this side, such as an unreadable `caFile`. */
export class OwnFault extends Error {}

/** An agent loads only the kinds that it uses. */
export async function sourceOf(target: Target, everyMs: number): Promise<Source> {
  switch (target.kind) {
    case "http":
      return (await import("./sources/http.ts")).httpSource(target);
    case "tcp":
      return (await import("./sources/tcp.ts")).tcpSource(target);
    case "tls":
      return (await import("./sources/tls.ts")).tlsSource(target);
    case "certificate":
      return (await import("./sources/certificate.ts")).certificateSource(target.path);
    case "plugin":
      return (await import("./sources/plugin.ts")).pluginSource(target);
    case "scrape":
      return (await import("./sources/scrape.ts")).scrapeSource(target);
    case "textfile":
      return (await import("./sources/textfile.ts")).textfileSource(target);
    case "module":
      return (await import("./module/source.ts")).moduleSource(target, everyMs);
  }
}
