import { expect, test } from "vitest";
import { Intake, STORED_PER_TURN } from "../../collector/ingest/intake.ts";

function intakeWith({ live = 0, replayed = 0 }) {
  const commits = [];
  const intake = new Intake((segments) => commits.push([...segments].length) > 0);
  const span = { boot: 1, first: 1, last: 1 };
  for (let node = 1; node <= live; node++) {
    intake.add(node, span, Uint8Array.of(1), 0);
    intake.sessionEnded(node);
  }
  for (let node = 1; node <= replayed; node++) intake.replayed({ ...span, node, offsetMs: 0, bytes: Uint8Array.of(1) });
  return { intake, commits };
}

test("a backlog is stored in short turns, and each asks for the next until none is left", () => {
  const { intake, commits } = intakeWith({ live: 3, replayed: 2 * STORED_PER_TURN });
  while (intake.hasMore) intake.tick(0);
  expect(commits).toEqual([STORED_PER_TURN, STORED_PER_TURN, 3]);
});

test("live segments that do not fill a turn wait for others, but not for long", () => {
  const { intake, commits } = intakeWith({ live: STORED_PER_TURN + 3 });
  intake.tick(0);
  intake.tick(100);
  expect([intake.hasMore, commits]).toEqual([false, [STORED_PER_TURN]]);
  intake.tick(2000);
  expect(commits).toEqual([STORED_PER_TURN, 3]);
});

test("a turn whose time is up acknowledges only what it stored, and the next goes on from there", () => {
  const { intake, commits } = intakeWith({ live: 5, replayed: 2 });
  const acknowledged = [1, 3, 2, 9].map((count, turn) => intake.tick(turn, false, () => --count > 0));
  expect(commits).toEqual([1, 3, 2, 1]);
  expect(acknowledged.map((effects) => effects.map(({ node }) => node))).toEqual([[1], [2, 3, 4], [5, 1], [2]]);
  expect(intake.backlog).toBe(0);
});

test("a disk that fails before the first segment is taken loses none, and acknowledges none", () => {
  let isFull = true;
  const stored = [];
  const intake = new Intake((segments) => !isFull && stored.push(...segments) > 0);
  for (const node of [1, 2]) {
    intake.add(node, { boot: 1, first: 1, last: 1 }, Uint8Array.of(1), 0);
    intake.sessionEnded(node);
  }
  expect(intake.tick(0, false, () => false).map((effect) => effect.stored)).toEqual([[], []]);
  isFull = false;
  intake.tick(60_000);
  expect(new Set(stored.map(({ node }) => node))).toEqual(new Set([1, 2]));
});

test("what a query was given, and what the disk refused, is not overwritten by later segments", () => {
  let isFull = false;
  const stored = [];
  const intake = new Intake((segments) => !isFull && stored.push(...segments) > 0);
  const send = (number, meanwhile = () => {}) => {
    intake.add(1, { boot: 1, first: number, last: number }, Uint8Array.of(number), 0);
    const result = meanwhile();
    intake.sessionEnded(1);
    intake.tick(10_000 * number);
    return result;
  };
  send(1);
  const [lent] = send(2, () => intake.unstored(1));
  isFull = true;
  send(3);
  isFull = false;
  send(4);
  expect(stored.map(({ bytes }) => bytes[1])).toEqual([1, 2, 3, 4]);
  expect([...lent.bytes]).toEqual([1, 2]);
});
