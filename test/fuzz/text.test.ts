import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parsePluginOutput } from "../../agent/checks/plugin/output.ts";
import { readJobLog } from "../../collector/queue/swf.ts";
import { readDate, readHours, readLength, splitClocks, splitDateAndClock } from "../../collector/timetable/cells.ts";
import { formatDuration, parseDuration } from "../../shared/duration.ts";
import { expandHostRange } from "../../shared/host-range.ts";
import { readLatencies } from "../../shared/placement/matrix-csv.ts";
import { formatToken, parseToken } from "../../shared/wire/token.ts";
import { scratch } from "../support/core.ts";
import { EXPOSITION, EXPOSITION_WORDS, samplesIn } from "./exposition-twin.ts";
import { fuzz, mutatedText, unlessRefused } from "./fuzz.ts";
import { scraped } from "./scraped.ts";

const DAY = 86_400_000;

function fileReader(read) {
  const file = join(scratch(), "input");
  return (text) => (writeFileSync(file, text), unlessRefused(() => read(file)));
}

test("Prometheus text gives what its grammar says, wherever it is cut", () =>
  fuzz(400, () => ({
    inputs: mutatedText(EXPOSITION, EXPOSITION_WORDS),
    check(text) {
      const read = scraped(text);
      const cut = (text.length * 7) % 101;
      expect(scraped(text.slice(0, cut), text.slice(cut))).toEqual(read);
      const twin = text.length < 65_536 && samplesIn(text);
      if (!twin) return false;
      expect(read.metrics?.map(({ name, labels, value }) => ({ name, labels, value }))).toEqual(twin);
      return true;
    },
  })));

test("a plugin's output gives only numbers that it holds, and a bad line costs no other", () =>
  fuzz(400, () => ({
    inputs: mutatedText(
      ["DISK OK | /=2643MB;5948;5958;0;5968 'it''s up'=5c\nmore | t=0,5ms;1\nload 1=U pl=1e2%", "OK|size=1e300TB"],
      ["|", "=", "'", ";", "KB", "PiB", "us", "e300"],
    ),
    check(text) {
      const { metrics } = parsePluginOutput(text);
      const written = Array.from(text.matchAll(/=([+-]?\d*[.,]?\d*(?:e[+-]?\d+)?)/gi), ([, digits]) =>
        Number(digits.replace(",", ".") || NaN),
      );
      const possible = new Set(
        written.flatMap((n) =>
          [1, 1e3, 1e6, 1e9].map((part) => n / part).concat([1, 2, 3, 4, 5].map((power) => n * 1024 ** power)),
        ),
      );
      expect(
        metrics.filter(({ value }) => !Number.isNaN(value) && !(Number.isFinite(value) && possible.has(value))),
      ).toEqual([]);
      expect(parsePluginOutput(`OK\n|${text}\nlast=7`).metrics.at(-1)).toMatchObject({ name: "last", value: 7 });
      return metrics.length > 0;
    },
  })));

/** Expands the first brackets, and then what comes of them. */
function namesIn(term) {
  const [, before, list, after] = /^([^[]*)\[([^\]]*)\](.*)$/s.exec(term) ?? [];
  if (list === undefined) return [term];
  return list.split(",").flatMap((item) => {
    const [from, to = from] = item.split("-").map((end) => end.trim());
    const numbers = Array.from({ length: to - from + 1 }, (_, step) => `${+from + step}`.padStart(from.length, "0"));
    return numbers.flatMap((number) => namesIn(before + number + after));
  });
}

test("a host range names what a naive expansion does, and its names stand for themselves", () =>
  fuzz(400, () => ({
    inputs: mutatedText(["lab[01-12,42],head rack[1-2]n[1,3]", "n[8-11].example.org"], ["[", "]", "[0-9]", "99", "-9"]),
    check(text) {
      const names = unlessRefused(() => expandHostRange(text));
      if (!names || names.length > 5000) return false;
      const terms = text.replaceAll(/\[[^\]]*\]|([\s,])/g, (all, gap) => (gap ? "\uffff" : all)).split("\uffff");
      expect(names).toEqual([...new Set(terms.filter(Boolean).flatMap(namesIn))]);
      expect(expandHostRange(names.join())).toEqual(names);
      return true;
    },
  })));

test("a duration is the sum of its parts, and is written back to within its second unit", () =>
  fuzz(400, () => ({
    inputs: mutatedText(["250ms", "1h30m", "7d", "0.5s"], ["ms", "s", "m", "h", "d", "59", "999"]),
    check(text) {
      const ms = unlessRefused(() => parseDuration(text));
      if (ms === undefined) return false;
      const sizes = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: DAY };
      const parts = text
        .split(/(?<=[a-z])(?=\d)/)
        .map((part) => parseFloat(part) * sizes[part.slice(part.search(/[a-z]/))]);
      expect(ms).toBe(Math.round(parts.reduce((sum, part) => sum + part)));
      expect(Math.abs(parseDuration(formatDuration(ms)) - ms)).toBeLessThanOrEqual(ms < 1000 ? 0 : 500 + ms / 24);
      return true;
    },
  })));

test("a join token is refused, or names a place that can be dialled and is written back the same", () =>
  fuzz(400, () => {
    const keys = { fingerprint: "f".repeat(43), secret: "s".repeat(32) };
    const whole = formatToken({ hosts: ["10.0.0.1", "fd00::1", "head"], port: 7412, ...keys });
    return {
      inputs: mutatedText([whole], ["A", "_", "IA", "OTk5"]),
      found: [0, 99_999].map((port) => formatToken({ hosts: ["head"], port, ...keys })),
      check(text) {
        const token = unlessRefused(() => parseToken(text));
        if (!token) return false;
        expect(parseToken(formatToken(token))).toEqual(token);
        expect(token.port > 0 && token.port < 65_536).toBe(true);
        return true;
      },
    };
  }));

test("each line of a workload log is a job that can be run, or is counted as skipped", () =>
  fuzz(300, () => {
    const read = fileReader(readJobLog);
    const tail = "-1 1 1 1 1 1 1 -1 -1";
    return {
      inputs: mutatedText(
        [
          `; MaxJobs: 3\n1 0 5 60 2 -1 -1 2 90 ${tail}\n2 30.5 -1 -1 4 -1 -1 4 -1 ${tail}\n3 9 0 1 -1 0 0 8 -1 ${tail}\n`,
        ],
        [";", "1e11", "1e-9"],
      ),
      found: [`${"1".repeat(150_000)}x`],
      check(text) {
        const log = read(text);
        if (!log) return false;
        expect(log.jobs.length + log.skipped).toBe(
          text.split(/[\r\n]/).filter((line) => /^[^;#]/.test(line.trim())).length,
        );
        const isWhole = (job) => job.workers > 0 && Object.values(job).every((n) => Number.isSafeInteger(n) && n >= 0);
        expect(log.jobs.filter((job) => !isWhole(job))).toEqual([]);
        return true;
      },
    };
  }));

test("a latency matrix gives only latencies that it holds, between hosts that it names", () =>
  fuzz(300, () => {
    const read = fileReader(readLatencies);
    const matrix = ",a,b,c\na,0,0.25,17\nb,0.5,0,3\nc,17,,0\n";
    return {
      inputs: mutatedText(
        [matrix, matrix.replaceAll(",", ";").replaceAll(".", ",").replace("b;", '"b";')],
        [";", "a", "d", " ms", "x", "0b1"],
      ),
      found: [matrix.replace("0.25", "0x10")],
      check(text) {
        const { names, graph } = read(text) ?? {};
        if (!names) return false;
        expect(names.filter((name) => !text.includes(name))).toEqual([]);
        const digitsOf = (number) =>
          number
            .replaceAll(/\D/g, "")
            .replaceAll(/^0+|(?<!0)0+$/g, "")
            .slice(0, 14);
        const written = (text.match(/[\d.,\s'’]+/g) ?? []).map((run) => run.replaceAll(/\D/g, "")).join(" ");
        const latencies = [...graph.latency].filter((ms) => ms !== Infinity);
        const isWritten = (ms) =>
          ms >= 0 && (ms > 1e13 || written.includes(digitsOf(ms.toExponential().split("e")[0]).slice(0, 12)));
        expect(latencies.filter((ms) => !isWritten(ms))).toEqual([]);
        return true;
      },
    };
  }));

test("a timetable's hours lie within a day, and its lengths are above zero", () =>
  fuzz(500, () => ({
    inputs: mutatedText(
      ["09:00-10:30", "2-4 pm", "11 am to 1", "9h30–12h", "0.375-0.5", "1h30m", "90"],
      ["am", "pm", "12", "24", "00", "noon", "h"],
    ),
    found: ["24:00-0:00"],
    check(text) {
      const length = unlessRefused(() => readLength(text, undefined));
      expect(length === undefined || (Number.isSafeInteger(length) && length > 0)).toBe(true);
      const [from, to = from] = splitClocks(text);
      const [start, end] = unlessRefused(() => readHours(from, to)) ?? [];
      if (start === undefined) return false;
      expect(start >= 0 && start <= DAY && end > start && end - start <= DAY).toBe(true);
      return true;
    },
  })));

test("a timetable's date is a midnight, on a day of the month that the cell names", () =>
  fuzz(500, () => ({
    inputs: mutatedText(
      ["2027-03-01", "28/02/2027", "Mon, 1 Mar 2027", "March 31st, 2027", "2027년 3월 1일", "2027-03-01T09:00+01:00"],
      ["29", "30", "31", "00", "13", "feb", "/"],
    ),
    check(text) {
      const cell = splitDateAndClock(text)?.date ?? text;
      const date = readDate(cell, "day-first");
      if (date === undefined || /^\d{5}$/.test(cell)) return false;
      expect(Math.abs(date % DAY)).toBe(0);
      expect(cell.normalize("NFKC")).toContain(String(new Date(date).getUTCDate()));
      return true;
    },
  })));
