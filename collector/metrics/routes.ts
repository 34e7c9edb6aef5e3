import { pipeline, Readable } from "node:stream";
import { constants, createGzip } from "node:zlib";
import * as z from "zod";
import { hostRange, parsedBy } from "../../shared/config/fields.ts";
import type { MetricPoint } from "../../shared/prometheus/text.ts";
import { selects } from "../../shared/selector.ts";
import { acceptsGzip } from "../api/gzip.ts";
import { route, type Route } from "../api/routes.ts";
import type { Fleet } from "../fleet/fleet.ts";
import { parseLabels } from "../history/query/phrases.ts";
import { nextTurn, turnIsOver } from "../history/turns.ts";
import { Exposition } from "./exposition.ts";
import { nodePoints } from "./node-points.ts";
import { snakeCase } from "./table.ts";
import type { Vitals } from "./vitals.ts";

const TEXT = "text/plain; version=0.0.4; charset=utf-8";
const PARTS = ["collector", "nodes", "readings"] as const;

const query = z.strictObject({
  nodes: hostRange.optional().describe("Only these names or host ranges"),
  domain: z.string().min(1).optional().describe("Only the nodes of this domain"),
  labels: z.string().transform(parsedBy(parseLabels)).optional().describe("Only nodes with these, as rack=a,room=2"),
  parts: z
    .string()
    .transform((text) => text.split(","))
    .pipe(z.array(z.enum(PARTS)))
    .optional()
    .describe("Any of collector, nodes and readings. Default: all, but no collector if nodes are selected"),
  names: z.enum(["node_exporter", "snake_case"]).optional().describe("snake_case respells names such as MemTotal"),
});

function streamed(pieces: AsyncIterable<Buffer>, request: Request): Response {
  const gzip = acceptsGzip(request);
  const text = Readable.from(pieces, { objectMode: false, highWaterMark: 256 * 1024 });
  // A fault ends the last stream too, which breaks the answer off, so that it cannot pass for a whole one.
  const options = { level: constants.Z_BEST_SPEED, chunkSize: 64 * 1024 };
  const body = gzip ? pipeline(text, createGzip(options), () => {}) : text;
  const headers = { "content-type": TEXT, vary: "accept-encoding", ...(gzip && { "content-encoding": "gzip" }) };
  return new Response(ReadableStream.from(body), { headers });
}

export function metricsRoutes(fleet: Fleet, vitals: Vitals, own: () => Iterable<MetricPoint>): Route[] {
  const health = z.object({
    healthy: z.boolean(),
    checks: z.array(z.object({ name: z.string(), fault: z.string().nullable() })),
  });
  return [
    route({
      method: "GET",
      path: "/metrics",
      atRoot: true,
      scope: "metrics",
      summary: "The fleet's readings and the collector's own figures, for Prometheus",
      query,
      answer: "text/plain",
      async handle({ query: { parts, names, ...selector }, request }) {
        // Several scrapes that share out a fleet would otherwise each repeat the collector's figures.
        parts ??= Object.keys(selector).length > 0 ? ["nodes", "readings"] : [...PARTS];
        const exposition = new Exposition();
        if (parts.includes("collector")) exposition.addPoints(own());
        // A name may pass from one node to another between two turns, and must not appear twice.
        const seen = new Set<string>();
        for (const node of fleet.all()) {
          if (selects(selector, node) && !seen.has(node.name)) {
            seen.add(node.name);
            if (parts.includes("nodes")) exposition.addPoints(nodePoints(node));
            if (parts.includes("readings")) exposition.addReadings(node, performance.now());
          }
          if (turnIsOver()) await nextTurn();
        }
        return streamed(exposition.pieces(names === "snake_case" ? snakeCase : undefined), request);
      },
    }),
    route({
      method: "GET",
      path: "/health",
      atRoot: true,
      scope: "public",
      summary: "Whether the collector can do its work; the status is 503 if not",
      answer: health,
      alsoWith: { 503: "A check fails" },
      handle({ may }) {
        const checks = vitals
          .checks()
          .map(({ name, fault }) => ({ name, fault: fault && (may("metrics") ? fault : "failing") }));
        const healthy = checks.every(({ fault }) => fault === null);
        return Response.json({ healthy, checks }, { status: healthy ? 200 : 503 });
      },
    }),
  ];
}
