import { existsSync } from "node:fs";
import { join } from "node:path";
import { lineKey, ProcFile } from "../proc-file.ts";

/** The series of one cgroup. Its memory leaves out the file cache that is not in use, as Docker and Kubernetes do. */
export const CGROUP_SERIES = ["cpu_ms", "memory_kb", "memory_limit_kb"];

/** Version 1 writes "no limit" as the largest multiple of a page. */
const UNLIMITED = 2 ** 62;

const USAGE = lineKey("usage_usec ");
const INACTIVE = { v1: lineKey("total_inactive_file "), v2: lineKey("inactive_file ") };

/** Where each hierarchy is mounted. Version 2 has only `unified`; version 1 may have it besides. */
export interface Hierarchies {
  unified: string;
  cpuacct?: string;
  memory?: string;
}

export function hierarchiesIn(sysfs: string): Hierarchies {
  const root = join(sysfs, "fs/cgroup");
  const [unified, cpuacct, memory] = [["unified"], ["cpuacct", "cpu,cpuacct"], ["memory"]].map((names) =>
    names.map((name) => join(root, name)).find(existsSync),
  );
  const isVersion2 = existsSync(join(root, "cgroup.controllers")) || !(unified ?? cpuacct ?? memory);
  return isVersion2 ? { unified: root } : { unified: unified ?? join(root, "unified"), cpuacct, memory };
}

/** One buffer serves the files of all cgroups, of which a machine can have thousands. */
const buffer = Buffer.alloc(4096, "\n");

/** The accounts of one cgroup, through descriptors that stay open. */
export class CgroupFiles {
  readonly #nanoseconds: ProcFile | undefined;
  readonly #cpuStat: ProcFile;
  readonly #memory: [usage: ProcFile, stat: ProcFile, limit: ProcFile];
  readonly #version: keyof typeof INACTIVE;
  /** A controller that is off for a cgroup leaves it without these files. */
  #hasMemory = false;

  constructor({ unified, cpuacct, memory }: Hierarchies, path: string) {
    const file = (root: string, name: string): ProcFile => new ProcFile(join(root, path, name), 100, buffer);
    this.#nanoseconds = cpuacct && existsSync(join(cpuacct, path)) ? file(cpuacct, "cpuacct.usage") : undefined;
    this.#cpuStat = file(unified, "cpu.stat");
    this.#version = memory ? "v1" : "v2";
    this.#memory = memory
      ? [file(memory, "memory.usage_in_bytes"), file(memory, "memory.stat"), file(memory, "memory.limit_in_bytes")]
      : [file(unified, "memory.current"), file(unified, "memory.stat"), file(unified, "memory.max")];
  }

  /** In the order of `CGROUP_SERIES`. */
  read(): number[] {
    const [usage, stat] = this.#memory;
    const cpuMs = Math.floor(this.#cpuMs());
    this.#hasMemory = (this.#hasMemory || existsSync(usage.path)) && readAgain(usage);
    if (!this.#hasMemory) return [cpuMs, NaN, NaN];
    const bytes = usage.number();
    const inactive = (readAgain(stat) && stat.numberAfter(INACTIVE[this.#version])) || 0;
    return [cpuMs, Math.floor(Math.max(0, bytes - inactive) / 1024), this.limitKb()];
  }

  /** NaN if it has none. */
  limitKb(): number {
    const [, , limit] = this.#memory;
    const bytes = readAgain(limit) ? limit.number() : NaN;
    return bytes < UNLIMITED ? Math.floor(bytes / 1024) : NaN;
  }

  close(): void {
    for (const file of [this.#nanoseconds, this.#cpuStat, ...this.#memory]) file?.close();
  }

  #cpuMs(): number {
    if (this.#nanoseconds && readAgain(this.#nanoseconds)) return this.#nanoseconds.number() / 1e6;
    return readAgain(this.#cpuStat) ? this.#cpuStat.numberAfter(USAGE) / 1000 : NaN;
  }
}

/** A unit that restarts gets a new cgroup at the same path, and the old descriptor then fails once. */
function readAgain(file: ProcFile): boolean {
  return file.tryRead() || (file.reads > 0 && file.tryRead());
}
