import { closeSync, openSync, readdirSync, readSync, statfsSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as breathe } from "node:timers/promises";
import { codeOf } from "../../../shared/refusal.ts";
import { textOf } from "../../power/files.ts";
import { isKernelFolder } from "../proc-file.ts";

/** Each open one holds a page of the kernel's memory. Listed by number, the first are those that live longest. */
const MOST_OPEN = 512;
/** Heartbeats and an aggregator's members get their turn after this many. */
const AT_A_STRETCH = 500;
const KERNEL_THREAD = 0x200000;
/** From the name's end: state, flags, user and system ticks, threads, start time, and resident pages. */
const FIELDS = / (\S) (?:\S+ ){5}(\d+) (?:\S+ ){4}(\d+) (\d+) (?:\S+ ){4}(\d+) \S+ (\d+) \S+ (\d+)/y;

export interface Process {
  readonly pid: string;
  name: string;
  isZombie: boolean;
  isKernelThread: boolean;
  threads: number;
  memoryKb: number;
  /** The ticks that it used since the last scan, which is none in the first. */
  recentTicks: number;
}

interface Known extends Process {
  descriptor: number;
  /** Its last line. Most processes sleep, and comparing that is cheaper than parsing it. */
  line: string;
  ticks: number;
  started: string;
  scan: number;
}

/** The machine's processes. One keeps its object until it ends or its number is used again. */
export class ProcessTable {
  readonly #procfs: string;
  readonly #known = new Map<string, Known>();
  readonly #buffer = Buffer.alloc(1024);
  /** procfs gives the size of a page as that of its blocks. */
  readonly #pageKb = statfsSync("/proc").bsize / 1024;
  #mayOpen: number | undefined;
  #scans = 0;
  #closed = false;

  constructor(procfs: string) {
    this.#procfs = procfs;
  }

  async scan(): Promise<Process[]> {
    const entries = readdirSync(this.#procfs);
    this.#mayOpen ??= isKernelFolder(this.#procfs) ? MOST_OPEN : 0;
    this.#scans++;
    const processes: Process[] = [];
    for (let index = 0; index < entries.length && !this.#closed; index++) {
      const pid = entries[index]!;
      const process = pid < ":" && pid > "0" ? this.#read(pid) : undefined;
      if (process && processes.push(process) % AT_A_STRETCH === 0) await breathe();
    }
    if (this.#known.size > processes.length) {
      for (const known of this.#known.values()) if (known.scan !== this.#scans) this.#drop(known);
    }
    if (!this.#known.has("1") && /\bhidepid=/.test(textOf(join(this.#procfs, "self/mountinfo")) ?? "")) {
      throw new Error("hidepid hides other accounts' processes; add the agent's account to the group in /proc's gid=");
    }
    return processes;
  }

  close(): void {
    this.#closed = true;
    for (const known of this.#known.values()) this.#drop(known);
  }

  #drop(known: Known): void {
    this.#known.delete(known.pid);
    if (known.descriptor < 0) return;
    closeSync(known.descriptor);
    this.#mayOpen!++;
  }

  #read(pid: string): Known | undefined {
    const old = this.#known.get(pid);
    const wasOpen = old !== undefined && old.descriptor >= 0;
    let descriptor = wasOpen ? old.descriptor : -1;
    let known: Known | undefined;
    try {
      if (!wasOpen) descriptor = openSync(`${this.#procfs}/${pid}/stat`, "r");
      const line = this.#buffer.toString("utf8", 0, readSync(descriptor, this.#buffer, 0, this.#buffer.length, 0));
      if (line === old?.line) (known = old).recentTicks = 0;
      else known = this.#parse(pid, line, old);
    } catch (error) {
      // It has ended or is hidden, unless the agent cannot open files. A count would then be too low.
      if (descriptor < 0 && /^E(MFILE|NFILE|NOMEM)$/.test(codeOf(error) ?? "")) throw error;
    }
    if (known) known.scan = this.#scans;
    if (wasOpen && !known) {
      // A descriptor dies with its process, and the number may be another's by now.
      this.#drop(old);
      return this.#read(pid);
    }
    if (wasOpen || descriptor < 0) return known;
    if (known && this.#mayOpen! > 0) {
      this.#mayOpen!--;
      known.descriptor = descriptor;
    } else closeSync(descriptor);
    return known;
  }

  #parse(pid: string, line: string, old: Known | undefined): Known | undefined {
    // A name can hold spaces and brackets of its own.
    const nameEnd = line.lastIndexOf(")");
    FIELDS.lastIndex = nameEnd + 1;
    const fields = FIELDS.exec(line);
    if (!fields) return undefined;
    const [, state, flags, user, system, threads, started = "", pages] = fields;
    const ticks = Number(user) + Number(system);
    // A thread that calls exec brings its own start time, so an open descriptor is the better witness.
    const isSame = old !== undefined && (old.descriptor >= 0 || old.started === started);
    const known = isSame ? old : this.#add(pid, this.#scans > 1 ? 0 : ticks);
    const name = line.slice(line.indexOf("(") + 1, nameEnd);
    known.isKernelThread = (Number(flags) & KERNEL_THREAD) !== 0;
    // The kernel has a kworker/3:1 and a ksoftirqd/3 for each core, and renames them as they work.
    known.name = (known.isKernelThread ? name.split("/", 1)[0]! : name) || "?";
    known.threads = Number(threads);
    // A process whose first thread has ended shows as Z while its others work on.
    known.isZombie = state === "Z" && known.threads <= 1;
    known.memoryKb = Number(pages) * this.#pageKb;
    known.recentTicks = Math.max(0, ticks - known.ticks);
    known.ticks = ticks;
    known.started = started;
    known.line = line;
    return known;
  }

  #add(pid: string, ticks: number): Known {
    const figures = { name: "", isZombie: false, isKernelThread: false, threads: 0, memoryKb: 0, recentTicks: 0 };
    const known = { pid, ...figures, descriptor: -1, line: "", ticks, started: "", scan: 0 };
    this.#known.set(pid, known);
    return known;
  }
}
