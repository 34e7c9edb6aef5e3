import { Footprint } from "../../shared/footprint.ts";
import { HEALTH_STATUSES, type NodeId, type ProbeHealth } from "../../shared/node.ts";
import type { Description } from "../../shared/wire/description.ts";
import { Order, type Down, type Frame } from "../../shared/wire/generated/wire.js";
import { ReadingsDecoder } from "../../shared/wire/readings.ts";
import { readSegment } from "../../shared/wire/segment.ts";
import type { SessionKeys } from "../../shared/wire/session-keys.ts";
import type { FleetNode } from "../fleet/fleet.ts";
import type { NodeRecord } from "../fleet/record.ts";
import type { ReceivedSegment } from "../history/segment.ts";
import type { Timeline } from "./timeline.ts";

const LONGEST_SEGMENT_MS = 600_000;

/** One way to one agent: its own link, or its connection to an aggregator. */
export interface Path {
  readonly node: NodeId;
  /** The aggregator, or `COLLECTOR`. */
  readonly via: NodeId;
  send(down: Down.$Properties): void;
  session?: Session | undefined;
  /** A session that was offered. It begins with its first frame, which a recorded Hello cannot produce. */
  offer?: { session: Session; nonce: Buffer; welcome: Down.$Properties; madeAt: number } | undefined;
  /** When its agent first asked for a node that another run still held. */
  contendedAt?: number;
}

export interface SessionStart {
  path: Path;
  record: NodeRecord;
  node: FleetNode;
  boot: number;
  keys: SessionKeys;
  timeline: Timeline;
  description: Description;
  foundBy: string;
}

/** The collector's end of a session with one run of one agent. */
export interface Session extends SessionStart {
  readonly decoder: ReadingsDecoder;
  footprint: Footprint;
  keyframeTime: number;
  offsetMs: number;
  /** When its latest frame was sent, by the collector's monotonic clock. */
  sentAt: number;
}

export function newSession(start: SessionStart, now: number): Session {
  // With the spread first, V8 would give each session a shape of its own, and look up every field the slow way.
  return {
    decoder: new ReadingsDecoder(),
    footprint: new Footprint(),
    keyframeTime: 0,
    offsetMs: 0,
    sentAt: now,
    ...start,
  };
}

export function sendOrder({ path, keys }: Session, order: Order.$Properties): void {
  path.send({ sealed: keys.seal(Order.encode(order).finish()) });
}

export function checkFrame({ time, wall }: Frame, keyframeTime: number): void {
  const inSegment = time >= keyframeTime && time - keyframeTime <= LONGEST_SEGMENT_MS;
  if (!inSegment || !Number.isSafeInteger(time) || !Number.isSafeInteger(wall))
    throw new RangeError("a frame has no proper time");
}

export function healthIn({ health }: Frame): ProbeHealth[] {
  return health.slice(0, 256).map(({ probe, status, detail }) => ({
    probe: (probe ?? "").slice(0, 128),
    status: HEALTH_STATUSES[status ?? 0] ?? "error",
    detail: (detail ?? "").slice(0, 1000),
  }));
}

/** Throws if the segment does not decode. The spool has checksums, so only a faulty agent sends such a one. */
export function replayedSegment({ record, timeline }: Session, bytes: Uint8Array): ReceivedSegment {
  let keyframe: Frame | undefined;
  let last: Frame | undefined;
  for (const { frame } of readSegment(bytes)) {
    keyframe ??= frame;
    checkFrame(frame, keyframe.time);
    if (frame.sequence !== (last ? last.sequence + 1 : frame.segment)) throw new RangeError("a segment has a hole");
    last = frame;
  }
  if (!keyframe || !last) throw new RangeError("a segment is empty");
  const offsetMs = timeline.offsetOf(keyframe, last, Date.now());
  return { node: record.id, boot: keyframe.boot, first: keyframe.sequence, last: last.sequence, offsetMs, bytes };
}
