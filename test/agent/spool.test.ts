import { mkdirSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DiskSpool } from "../../agent/uplink/disk-spool.ts";
import { Outbox } from "../../agent/uplink/outbox.ts";
import { ByteReader } from "../../shared/wire/bytes.ts";
import { memoryLog, scratch } from "../support/core.ts";

function open(folder = scratch(), limits = {}) {
  const log = memoryLog();
  const outbox = new Outbox(new DiskSpool(folder, log), { frames: 1000, bytes: 1e6, ...limits });
  /** Frames `from` to `to`, one a second and ten to a segment. Each holds its own number. */
  const add = (from, to, sent, boot = 1) => {
    for (let last = from; last <= to; last++) {
      outbox.add({ boot, first: last - ((last - 1) % 10), last }, Uint8Array.of(last), sent, 1000 * last);
    }
  };
  return { outbox, add, folder, log, files: () => readdirSync(folder).map((name) => join(folder, name)) };
}

function replayed(outbox) {
  const numbers = [];
  for (const { bytes } of outbox.replay(0))
    for (const reader = new ByteReader(bytes); !reader.done;) numbers.push(...reader.delimited());
  return numbers;
}

const span = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => from + index);

test("a connected agent writes nothing, and forgets what is acknowledged", () => {
  const { outbox, add, files } = open();
  add(1, 11, true);
  outbox.acknowledge([{ boot: 1, first: 1, last: 10 }]);
  expect(outbox.asksToReplay(60_000)).toBe(0);
  expect(files()).toEqual([]);
  outbox.sessionEnded();
  expect(files()).toHaveLength(1);
});

test.each([
  ["is not acknowledged", []],
  ["is acknowledged only in part", [{ boot: 1, first: 1, last: 7 }]],
])("a segment that %s is replayed whole", (_, stored) => {
  const { outbox, add, files } = open();
  add(1, 11, true);
  outbox.acknowledge(stored);
  expect(outbox.asksToReplay(30_000)).toBe(1);
  expect(replayed(outbox)).toEqual(span(1, 10));
  outbox.acknowledge([{ boot: 1, first: 1, last: 10 }]);
  expect(files()).toEqual([]);
});

test("every frame since the last acknowledgement survives a kill during an outage", () => {
  const { outbox, add, folder } = open();
  add(1, 4, true);
  outbox.sessionEnded();
  add(5, 25, false);
  expect(replayed(open(folder).outbox)).toEqual(span(1, 25));
});

test.each([{ frames: 30 }, { bytes: 60 }])("a full spool drops the oldest and counts it: %j", (limits) => {
  const { outbox, add, files } = open(scratch(), limits);
  add(1, 101, false);
  expect(replayed(outbox)).toEqual(span(71, 100));
  expect(outbox.droppedFrames).toBe(70);
  expect(files()).toHaveLength(4);
});

test("a torn or damaged file costs only what follows the damage, and says so", () => {
  const { add, folder, files } = open();
  add(1, 30, false);
  const [first, second] = files();
  truncateSync(first, readFileSync(first).length - 1);
  const content = readFileSync(second);
  writeFileSync(second, content.with(5 + 2 * 14 + 13, 0xff));
  const { outbox, log } = open(folder);
  expect(replayed(outbox)).toEqual([...span(1, 9), 11, 12, ...span(21, 30)]);
  expect(log.lines).toEqual(
    [9, 2].map((kept) => expect.stringContaining(`damaged; frames kept from its start: ${kept}`)),
  );
  expect(outbox.droppedFrames).toBe(1 + 8);
});

test("frames wait in memory while the disk fails, and are spooled once it works", () => {
  const { add, folder, log } = open();
  rmSync(folder, { recursive: true });
  add(1, 15, false);
  expect(log.lines[0]).toMatch(/cannot write to the spool/);
  mkdirSync(folder);
  add(16, 21, false);
  expect(replayed(open(folder).outbox).sort((a, b) => a - b)).toEqual(span(1, 21));
});

test("a file of a later format is neither read nor deleted, and the others are replayed", () => {
  const { add, folder, files } = open();
  add(1, 20, false);
  const [first] = files();
  const later = readFileSync(first).with(4, 2);
  writeFileSync(first, later);
  const { outbox, log } = open(folder);
  expect(replayed(outbox)).toEqual(span(11, 20));
  outbox.acknowledge([{ boot: 1, first: 11, last: 20 }]);
  expect(log.lines).toEqual([expect.stringContaining("spool format 2, which needs a newer Wakeherd")]);
  expect(files().map((file) => readFileSync(file))).toEqual([Buffer.from(later)]);
});
