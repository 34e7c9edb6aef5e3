import { existsSync, readFileSync, statfsSync } from "node:fs";
import { join } from "node:path";
import type { Answer, GuardedStatfs } from "./guarded-statfs.ts";
import { parseMounts, watchedMounts, type Mount, type WatchedMount } from "./mounts.ts";
import type { Reading } from "./probe.ts";
import { ProcFile } from "./proc-file.ts";
import { failureOf, InstanceReading, type ProbeSetting, type Reader } from "./readings.ts";

/** Sizes are in KiB, which keeps their changes short on the wire. */
export const FILESYSTEM_SERIES = ["size_kb", "free_kb", "available_kb", "inodes", "inodes_free", "read_only", "stuck"];

/** How often the mount table is read, and mounts that may hang are asked, which takes a process. */
const SURVEY_MS = 10_000;

function askDirectly(path: string): Answer {
  try {
    return statfsSync(path);
  } catch {
    // It was unmounted just now, or lies behind a folder that this account cannot enter.
    return "failed";
  }
}

function valuesOf({ readOnly }: Mount, answer: Answer): number[] {
  const flags = [Number(readOnly), Number(answer === "stuck")];
  if (typeof answer === "string") return [NaN, NaN, NaN, NaN, NaN, ...flags];
  const sizes = [answer.blocks, answer.bfree, answer.bavail].map((blocks) => (blocks * answer.bsize) / 1024);
  return [...sizes, answer.files, answer.ffree, ...flags];
}

/** The mounts as process 1 has them, outside the agent's sandbox. They may be hidden from this account. */
function mountsOfInit(procfs: string): Map<string, Mount> {
  try {
    return parseMounts(readFileSync(join(procfs, "1/mountinfo"), "utf8"));
  } catch {
    return new Map();
  }
}

export function filesystemProbe(setting: ProbeSetting): Reader {
  // The agent's own table says what its paths lead to. A copied tree often has only that of process 1.
  const own = new ProcFile(join(setting.procfs, "self/mountinfo"), Infinity);
  const ofInit = new ProcFile(join(setting.procfs, "1/mountinfo"), Infinity);
  const instances = new InstanceReading(setting, FILESYSTEM_SERIES);
  let guard: GuardedStatfs | undefined;
  let table: string | undefined;
  let mounts: WatchedMount[] = [];
  let readsUntilSurvey = 0;
  let reads = 0;
  let before = { time: 0, answers: new Map<string, Answer>() };

  function readMounts(): void {
    const file = existsSync(own.path) || !existsSync(ofInit.path) ? own : ofInit;
    file.read();
    const text = file.text();
    if (text === table) return;
    const all = parseMounts(text);
    if (all.size === 0) throw new Error(`${file.path} lists no mount`);
    const outside = mountsOfInit(setting.procfs);
    table = text;
    mounts = watchedMounts(all, setting.config).slice(0, instances.limit + 1);
    for (const mount of mounts) mount.readOnly ||= outside.get(mount.path)?.mountedReadOnly ?? false;
  }

  function measure(guarded?: ReadonlyMap<string, Answer>): Reading {
    const reading = instances.fill(
      mounts.map((mount) => [
        { mount: mount.path, device: mount.source, type: mount.type },
        valuesOf(mount, guarded?.get(mount.path) ?? askDirectly(mount.path)),
      ]),
    );
    const stuck = mounts.filter(({ path }) => guarded?.get(path) === "stuck").map(({ path }) => path);
    reading.failure = failureOf(stuck, "no answer from") ?? reading.failure;
    return reading;
  }

  /** Asking counts as use. So an automount is left alone for twice its timeout, and at the same times as its like. */
  function isResting({ path, expiresAfterMs }: Mount, time: number): boolean {
    if (expiresAfterMs === 0 || (before.answers.get(path) ?? "stuck") === "stuck") return false;
    return Math.floor(time / (2 * expiresAfterMs)) === Math.floor(before.time / (2 * expiresAfterMs));
  }

  async function measureGuarded(risky: Mount[], time: number): Promise<Reading> {
    // Most machines never need it, nor the modules that it loads.
    guard ??= new (await import("./guarded-statfs.ts")).GuardedStatfs();
    const answers = await guard.ask(risky.filter((mount) => !isResting(mount, time)).map(({ path }) => path));
    for (const { path } of risky) if (!answers.has(path)) answers.set(path, before.answers.get(path)!);
    before = { time, answers };
    return measure(answers);
  }

  /** Brings the local filesystems' figures up to date. A change of size may be an unmount, which takes a survey. */
  function refresh(): Reading | undefined {
    const { values } = instances.reading;
    for (let row = 0, at = 0; at < values.length; row++, at += FILESYSTEM_SERIES.length) {
      const mount = mounts[row]!;
      if (mount.mayHang) continue;
      const fresh = valuesOf(mount, askDirectly(mount.path));
      if (!Object.is(fresh[0], values[at])) return undefined;
      values.set(fresh, at);
    }
    return instances.reading;
  }

  return {
    read() {
      const time = reads++ * setting.periodMs;
      const refreshed = --readsUntilSurvey > 0 ? refresh() : undefined;
      if (refreshed) return refreshed;
      readMounts();
      readsUntilSurvey = SURVEY_MS / setting.periodMs;
      const risky = mounts.filter(({ mayHang }) => mayHang);
      if (risky.length > 0) return measureGuarded(risky, time);
      before.answers.clear();
      return measure();
    },
    close() {
      own.close();
      ofInit.close();
      guard?.close();
    },
  };
}
