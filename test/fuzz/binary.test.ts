import { generateKeyPairSync } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Stored } from "../../agent/stored.ts";
import { DiskSpool } from "../../agent/uplink/disk-spool.ts";
import { Outbox } from "../../agent/uplink/outbox.ts";
import { appendManifest, transfer } from "../../collector/backup/archive.ts";
import { checkBackup } from "../../collector/backup/restore.ts";
import { replayedSegment } from "../../collector/ingest/session.ts";
import { Datagrams, pingKeysOf } from "../../shared/wire/datagram.ts";
import { Ping } from "../../shared/wire/generated/wire.js";
import { readSegment } from "../../shared/wire/segment.ts";
import { signSuccession, verifySuccession } from "../../shared/wire/signed.ts";
import { HOUR, openHistory, run, segment, T0 } from "../history/segments.ts";
import { memoryLog, scratch } from "../support/core.ts";
import { fuzz, mutated } from "./fuzz.ts";

function attempt(read) {
  try {
    return read();
  } catch {
    return undefined;
  }
}

const byText = (a, b) => (a < b ? -1 : 1);
const doubles = [NaN, Infinity, -0, 1e308, -1e308, 5e-324, 2 ** 53].map((value) =>
  Buffer.from(Float64Array.of(value).buffer),
);

test("frames that the collector accepts are stored, merged and read back as they decode", () =>
  fuzz(150, () => {
    const { history, log, pass, database } = openHistory();
    const seeds = [(n) => n * n, (n) => 1 / n, (n) => (n % 3 ? 2 ** 60 : NaN)].map(
      (valueAt) => segment(1, 8, { valueAt }).bytes,
    );
    const plain = (samples) => samples.map(({ layout, values }) => [layout.probe, ...values].join());
    let id = 100;
    return {
      inputs: mutated(seeds, [...doubles, [1], [2], [3]]),
      async check(bytes) {
        const session = { record: { id: ++id }, timeline: { offsetOf: () => history.now() - 10_000 } };
        const received = attempt(() => replayedSegment(session, bytes));
        if (!received) return false;
        const sent = [];
        for (const { samples } of readSegment(bytes)) sent.push(...plain(samples));
        expect(history.store([received])).toBe(true);
        for (const waitMs of [0, HOUR]) {
          pass(waitMs);
          const stored = [];
          for await (const { samples } of history.samples(id, { has: () => true }, 0, 2 * T0))
            stored.push(...plain(samples));
          // Only a segment whose times are impossible is dropped.
          const isDropped = log.lines.some((line) => line.includes(`drops a segment of node ${id}:`));
          expect(stored.sort(byText)).toEqual(isDropped ? [] : sent.sort(byText));
        }
        expect(log.lines.splice(0).filter((line) => !line.includes("drops a segment"))).toEqual([]);
        database.write(() => history.forget(id));
        return true;
      },
    };
  }));

test("a damaged chunk gives no reading at all, and its neighbours all of theirs", () =>
  fuzz(150, () => {
    const { history, database, read } = openHistory();
    history.store([segment(1, 10), segment(11, 20), segment(21, 30)]);
    const whole = Buffer.from(database.get("SELECT bytes FROM history_passing WHERE id = 2").bytes);
    return {
      inputs: mutated([whole]).filter((bytes) => bytes.length > 0),
      async check(bytes) {
        database.writeLightly(() => database.run("UPDATE history_passing SET bytes = ? WHERE id = 2", bytes));
        expect(await read()).toEqual(bytes.equals(whole) ? run(1, 30) : [...run(1, 10), ...run(21, 30)]);
        return true;
      },
    };
  }));

test("a damaged spool file gives the frames before the damage and no others, and says so", () =>
  fuzz(300, () => {
    const folder = scratch();
    const limits = { frames: 1000, bytes: 1e6 };
    const writing = new Outbox(new DiskSpool(folder, memoryLog()), limits);
    for (let last = 1; last <= 9; last++) writing.add({ boot: 1, first: 1, last }, Uint8Array.of(last), false, 0);
    const path = join(folder, readdirSync(folder)[0]);
    const whole = readFileSync(path);
    const [HEADER_BYTES, RECORD_BYTES] = [5, 14];
    const record = (number) => whole.subarray(HEADER_BYTES + RECORD_BYTES * (number - 1)).subarray(0, RECORD_BYTES);
    return {
      inputs: mutated([whole]),
      found: [
        Buffer.concat([whole.subarray(0, HEADER_BYTES), record(1), record(3)]),
        Buffer.concat([whole, record(9)]),
      ],
      check(bytes) {
        writeFileSync(path, bytes);
        const log = memoryLog();
        const [kept = { last: 0, bytes: [] }] = new Outbox(new DiskSpool(folder, log), limits).replay(0);
        expect([...kept.bytes]).toEqual(run(1, kept.last).flatMap(([number]) => [1, number]));
        const differsAt = [...whole, -1].findIndex((byte, at) => byte !== bytes[at]);
        expect(kept.last).toBeGreaterThanOrEqual(Math.floor((differsAt - HEADER_BYTES) / RECORD_BYTES));
        // A file that ends after a record is what an agent leaves that is killed between two.
        const isDamaged = kept.last === 0 || bytes.length !== HEADER_BYTES + RECORD_BYTES * kept.last;
        expect(log.lines.length).toBeGreaterThanOrEqual(Number(isDamaged));
        return kept.last > 0;
      },
    };
  }));

test("a changed datagram gets no answer and appoints nobody, unless it means the same", () =>
  fuzz(400, () => {
    const datagrams = new Datagrams("f".repeat(43));
    const keys = pingKeysOf("a2V5");
    const { privateKey, publicKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
    const succession = {
      domain: "lab",
      cell: "lab",
      serial: 9,
      holders: [{ node: 3, epoch: 4, addresses: ["10.0.0.3"] }],
    };
    const announcement = signSuccession(privateKey, succession);
    return {
      inputs: mutated([datagrams.ping(keys, { node: 3 }), datagrams.encode({ domain: "lab", announcement })]),
      check(bytes) {
        let datagram;
        try {
          datagram = datagrams.decode(bytes);
        } catch (error) {
          if (error.constructor !== Error) throw error;
          return false;
        }
        expect(datagrams.pong(keys, datagram) ? Ping.decode(datagram.ping).node : 3).toBe(3);
        expect(datagrams.isPongOf(keys, datagram)).toBe(false);
        expect(attempt(() => verifySuccession(publicKey, datagram.announcement)) ?? succession).toMatchObject(
          succession,
        );
        return true;
      },
    };
  }));

test("a backup that differs by any byte is refused, with the cause", () =>
  fuzz(150, async () => {
    const path = join(scratch(), "a.backup");
    writeFileSync(path, "the database");
    const archive = await open(path, "a+");
    const files = [{ path: "wakeherd.db", mode: 0o600, ...(await transfer(archive, 0, Infinity)) }];
    await appendManifest(archive, {
      madeAt: new Date(T0).toISOString(),
      host: "head",
      version: "0.1.0",
      nodes: 1,
      files,
    });
    await archive.close();
    const whole = readFileSync(path);
    return {
      inputs: mutated([whole]),
      async check(bytes) {
        writeFileSync(path, bytes);
        const verdict = await checkBackup(path).then(
          () => "whole",
          ({ message }) => message,
        );
        expect(verdict).toMatch(
          bytes.equals(whole) ? /^whole$/ : /is damaged|is not a file from|is a backup in format/,
        );
        return verdict === "whole";
      },
    };
  }));

test("a file of the agent's gives what was written, or nothing and a line in the log", () =>
  fuzz(200, () => {
    const log = memoryLog();
    const file = new Stored(join(scratch(), "file.json"), log);
    const content = { tries: [{ service: "nginx", endsAt: 1_800_000_000_000, helped: true }], 7: null };
    file.write(content);
    return {
      inputs: mutated([readFileSync(file.path)], ["null", "[]", "{}"]),
      check(bytes) {
        writeFileSync(file.path, bytes);
        const read = file.read();
        expect([read, log.lines.splice(0).length]).toEqual(read ? [content, 0] : [undefined, 1]);
        return read;
      },
    };
  }));
