import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import protobuf from "protobufjs/minimal.js";
import type { Layout } from "../../../shared/series.ts";
import { ByteWriter } from "../../../shared/wire/bytes.ts";
import { readSegment } from "../../../shared/wire/segment.ts";
import { until } from "../../support/daemons.ts";
import type { NodeData } from "./data.ts";

export const PROMETHEUS = "http://127.0.0.1:9090";
const VICTORIA = "http://127.0.0.1:8428";

interface Encoded {
  labels: Record<string, string>;
  /** The `samples` of a remote write's `TimeSeries`. */
  samples: Uint8Array;
  count: number;
}

/** Field 2 of a `TimeSeries`. Every time from 1971 to 2109 takes six bytes. */
function writeSample(writer: ByteWriter, value: number, time: number): void {
  writer.varint(18);
  writer.varint(16);
  writer.varint(9);
  writer.double(value);
  writer.varint(16);
  writer.varint(time);
}

/** Snappy's form for bytes that stand as they are. Compressing them would take longer than sending them. */
function asSnappy(parts: readonly Uint8Array[]): Uint8Array {
  const size = parts.reduce((sum, { length }) => sum + length, 0);
  const literal = Buffer.of(63 << 2, 0, 0, 0, 0);
  literal.writeUInt32LE(size - 1, 1);
  return Buffer.concat([protobuf.Writer.create().uint32(size).finish(), literal, ...parts]);
}

/** A node's series whose names, which are PROBE_SERIES, match. A missing reading is no sample. */
export function encodeSeries({ segments, offsetMs, exactTimes }: NodeData, names = /./): Encoded[] {
  type Open = { labels: Encoded["labels"]; writer: ByteWriter; count: number };
  const byKey = new Map<string, Open>();
  const byLayout = new Map<Layout, (Open | undefined)[]>();
  const seriesOf = ({ probe, series }: Layout) =>
    series.map(({ name, labels: own }) => {
      const labels = { ...own, __name__: `${probe}_${name}`.replaceAll(/\W/g, "_") };
      if (!names.test(labels.__name__)) return undefined;
      const key = JSON.stringify(labels);
      if (!byKey.has(key)) byKey.set(key, { labels, writer: new ByteWriter(), count: 0 });
      return byKey.get(key);
    });
  for (const bytes of segments) {
    for (const { frame, samples } of readSegment(bytes)) {
      const time = offsetMs + (exactTimes ? Math.round(frame.time) : 1000 * Math.floor(frame.time / 1000));
      for (const { layout, values } of samples) {
        if (!byLayout.has(layout)) byLayout.set(layout, seriesOf(layout));
        byLayout.get(layout)!.forEach((series, index) => {
          if (!series || Number.isNaN(values[index])) return;
          writeSample(series.writer, values[index]!, time);
          series.count++;
        });
      }
    }
  }
  return [...byKey.values()]
    .filter(({ count }) => count > 0)
    .map(({ labels, writer, count }) => ({ labels, samples: writer.view(), count }));
}

/** A remote write of one node's series. */
export function writeRequest(node: string, series: readonly Encoded[]): Uint8Array {
  const parts = series.flatMap(({ labels, samples }) => {
    const writer = protobuf.Writer.create();
    for (const [name, value] of Object.entries({ ...labels, instance: node }).sort(([a], [b]) => (a < b ? -1 : 1))) {
      writer.uint32(10).fork().uint32(10).string(name).uint32(18).string(value).ldelim();
    }
    const head = writer.finish();
    return [
      protobuf.Writer.create()
        .uint32(10)
        .uint32(head.length + samples.length)
        .finish(),
      head,
      samples,
    ];
  });
  return asSnappy(parts);
}

async function call(url: string, init?: RequestInit): Promise<string> {
  const response = await fetch(url, init);
  const text = await response.text();
  if (!response.ok) throw new Error(`${url} answered ${response.status}: ${text}`);
  return text;
}

function bytesUnder(folder: string): number {
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => statSync(join(folder, name)));
  return files.reduce((bytes, file) => bytes + (file.isFile() ? file.size : 0), 0);
}

async function stop(child: ChildProcess): Promise<void> {
  child.kill("SIGKILL");
  await once(child, "exit");
}

export interface Peer {
  write(request: Uint8Array): Promise<unknown>;
  /** Compacts all that was written, checks that it is all there, and gives its bytes on disk, with the index. */
  compact(samples: number): Promise<number>;
  stop(): Promise<void>;
}

const poster = (url: string) => (body: Uint8Array) =>
  call(`${url}/api/v1/write`, { method: "POST", body, headers: { "content-encoding": "snappy" } });

function expectCount(peer: string, found: number, samples: number): void {
  if (found !== samples) throw new Error(`${peer} holds ${found} samples of ${samples}`);
}

/** All samples go into its head, which a snapshot turns into one block. Started again, it serves that block alone. */
export async function startPrometheus(folder: string): Promise<Peer> {
  const config = join(folder, "prometheus.yml");
  writeFileSync(config, "");
  const snapshots = join(folder, "prometheus", "snapshots");
  const data = existsSync(snapshots) ? join(snapshots, readdirSync(snapshots)[0]!) : join(folder, "prometheus");
  const flags = [
    `--config.file=${config}`,
    `--storage.tsdb.path=${data}`,
    "--storage.tsdb.min-block-duration=100d",
    "--storage.tsdb.max-block-duration=100d",
    "--storage.tsdb.retention.time=10y",
    "--web.listen-address=127.0.0.1:9090",
    "--web.enable-remote-write-receiver",
    "--web.enable-admin-api",
    "--log.level=error",
  ];
  const child = spawn("prometheus", flags, { stdio: ["ignore", 2, 2] });
  await until("Prometheus is ready", () => call(`${PROMETHEUS}/-/ready`));
  return {
    write: poster(PROMETHEUS),
    async compact(samples) {
      const taken = JSON.parse(await call(`${PROMETHEUS}/api/v1/admin/tsdb/snapshot`, { method: "POST" }));
      const snapshot = join(snapshots, taken.data.name);
      const blocks = readdirSync(snapshot).map((block) => readFileSync(join(snapshot, block, "meta.json"), "utf8"));
      expectCount(
        "Prometheus",
        blocks.reduce((sum, meta) => sum + JSON.parse(meta).stats.numSamples, 0),
        samples,
      );
      return bytesUnder(snapshot);
    },
    stop: () => stop(child),
  };
}

export async function startVictoria(folder: string): Promise<Peer> {
  const data = join(folder, "victoria");
  const flags = [
    `-storageDataPath=${data}`,
    "-retentionPeriod=100y",
    "-httpListenAddr=127.0.0.1:8428",
    "-loggerLevel=ERROR",
  ];
  const child = spawn("victoria-metrics", [...flags, "-maxInsertRequestSize=1GB"], { stdio: ["ignore", 2, 2] });
  await until("VictoriaMetrics is ready", () => call(`${VICTORIA}/health`));
  const total = async (metric: string, type = "storage/\\w+"): Promise<number> => {
    const lines = (await call(`${VICTORIA}/metrics`)).matchAll(
      new RegExp(`^${metric}\\{type="${type}"\\} (.+)$`, "gm"),
    );
    return [...lines].reduce((sum, [, value]) => sum + Number(value), 0);
  };
  return {
    write: poster(VICTORIA),
    async compact(samples) {
      await until("VictoriaMetrics has every sample", async () => {
        await call(`${VICTORIA}/internal/force_flush`);
        return (await total("vm_rows")) === samples;
      });
      await until("VictoriaMetrics has merged its parts", async () => {
        if ((await total("vm_active_merges")) === 0) await call(`${VICTORIA}/internal/force_merge`);
        return (await total("vm_parts")) === 1;
      });
      // Its folder would also count the parts that are merged but not yet deleted.
      const [stored, index] = [await total("vm_data_size_bytes"), await total("vm_data_size_bytes", "indexdb")];
      return stored + index;
    },
    stop: () => stop(child),
  };
}
