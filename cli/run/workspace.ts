import { randomBytes } from "node:crypto";
import { mkdirSync } from "node:fs";
import { join, relative } from "node:path";
import { messageOf, Refusal } from "../../shared/refusal.ts";
import { someAtOnce } from "../../shared/some-at-once.ts";
import { commandIn, pathsToCopy } from "./paths.ts";
import { detour, detoursInto, redirectFiles, redirectWord } from "./redirect.ts";
import { atExit, on, quote, shell, type Host, type LastWill } from "./shell.ts";

const MOST_GIB = 4;
const HOSTS_AT_ONCE = 16;
const RESULTS = "wakeherd-run-";

const literal = (path: string): string => path.replaceAll(/[*?[\\]/g, "\\$&");
/** A copy may hold folders that are read-only. */
const remove = (path: string): string =>
  `find ${quote(path)} -type d ! -perm -u+w -exec chmod u+w {} + 2>/dev/null; rm -rf ${quote(path)}`;

/** Where and how the program is started. */
export interface Site {
  folder: string;
  command: string[];
}

export interface WorkOptions {
  command: readonly string[];
  exclude?: readonly string[];
  build?: string | undefined;
}

/** The files of a run on its hosts: the caller's own folder if all hosts see it, or else a copy on each. */
export class Workspace {
  /** In the environment of every process of the run, by which those that mpirun leaves behind are found. */
  readonly token = randomBytes(8).toString("hex");
  /** Why hosts cannot be used. */
  readonly faults = new Map<Host, string>();
  isShared = true;
  readonly #folder = process.cwd();
  /** Holds the scratch copies if the folder is shared, and shows by being there that it is. */
  readonly #near = join(this.#folder, `.wakeherd-${this.token}`);
  readonly #far = `/var/tmp/wakeherd-${this.token}`;
  readonly #options: WorkOptions;
  readonly #hosts: readonly Host[];
  readonly #stop: AbortSignal;
  #cleanUp: LastWill;
  #trials = 0;

  constructor(options: WorkOptions, hosts: readonly Host[], stop: AbortSignal) {
    this.#options = options;
    this.#hosts = hosts;
    this.#stop = stop;
    mkdirSync(this.#near, { mode: 0o700 });
    this.#cleanUp = this.#cleanUpOf(hosts);
  }

  /** Finds out whether the folder is shared, copies it if it is not, and builds. */
  async prepare(willTest: boolean): Promise<void> {
    const { build } = this.#options;
    const seen = await this.#onEach(this.#hosts, (host) => on(host, `[ -d ${quote(this.#near)} ] || echo unshared`));
    this.isShared = !seen.some((answer) => answer.includes("unshared"));
    const building = (root: string): string => `cd ${quote(join(root, this.#folder))} && (${build ?? ":"}\n)`;
    const first = this.#hosts.find((host) => !this.faults.has(host));
    if (this.isShared && build && first) {
      await shell(on(first, building("/")), this.#stop).catch((error: unknown) => {
        throw new Refusal(`the build failed on ${first.name}: ${messageOf(error)}`);
      });
    }
    if (willTest || !this.isShared) await this.#checkSize();
    if (this.isShared) return;
    const root = `${this.#far}/real`;
    const script = `mkdir -m 700 ${this.#far} && ${this.#unpack(root)} && ${building(root)}`;
    await this.#onEach(this.#hosts, (host) => `${this.#pack()} | ${on(host, script)}`);
  }

  /** A fresh copy for each test run, since one that found the last one's checkpoint would do other work. */
  async scratch(hosts: readonly Host[]): Promise<Site> {
    const base = this.isShared ? this.#near : this.#far;
    const root = `${base}/test${++this.#trials}`;
    const clear = `rm -rf ${quote(base)}/test*`;
    const { command } = this.#options;
    const detours = detoursInto(root, pathsToCopy(command, this.#folder).whole);
    // A build writes the place where it ran into its scripts.
    if (!this.isShared) detours.push(detour(`${base}/real`, root));
    const fill = this.isShared
      ? `${this.#pack()} | (${this.#unpack(root)})`
      : `cp -a --reflink=auto ${base}/real ${root}`;
    const script = `${clear}; ${fill} && ${redirectFiles(root, detours)}`;
    await (this.isShared ? shell(script, this.#stop) : this.#onEach(hosts, (host) => on(host, script)));
    const site = this.#siteIn(root);
    const words = site.command.map((word, at) => (at > 0 && word === command[at] ? redirectWord(word, detours) : word));
    return { ...site, command: words };
  }

  /** Clears all other hosts while they are still reserved, since their pool may then switch them off. */
  async narrowTo(chosen: readonly Host[]): Promise<void> {
    const others = this.#hosts.filter((host) => !chosen.includes(host));
    await this.#onEach(others, (host) => on(host, this.#tidy()));
    const before = this.#cleanUp;
    this.#cleanUp = this.#cleanUpOf([...chosen, ...others.filter((host) => this.faults.has(host))]);
    before.revoke();
  }

  async real(hosts: readonly Host[]): Promise<Site> {
    if (this.isShared) return { folder: this.#folder, command: [...this.#options.command] };
    await this.#onEach(hosts, (host) => on(host, `touch ${this.#far}/began`));
    return this.#siteIn(`${this.#far}/real`);
  }

  /** Brings what the real run wrote in its copies into a new folder, so that nothing here is overwritten, and says so. */
  async fetch(hosts: readonly Host[], id: number): Promise<string[]> {
    if (this.isShared) return [];
    const results = join(this.#folder, `${RESULTS}${id}-${this.token.slice(0, 4)}`);
    // By change time, as a file that was moved or unpacked has an old modification time.
    const changed = (where: string): string => `find . ${where} ! -type d -cnewer ${this.#far}/began -print0`;
    const outside = `-path ${quote(`.${literal(this.#folder)}`)} -prune -o`;
    const parts = [
      `cd ${quote(join(this.#far, "real", this.#folder))} && ${changed("")}`,
      `cd ${this.#far}/real && ${changed(outside)}`,
    ];
    const notes: string[] = [];
    await someAtOnce(hosts, HOSTS_AT_ONCE, async (host) => {
      const into = quote(join(results, host.name));
      const fetches = parts.map((part) => `${on(host, `${part} | tar -c --null -T -`)} | tar -x -C ${into}`);
      await shell([`mkdir -p ${into}`, ...fetches, on(host, `rm ${this.#far}/began`)].join(" && ")).catch((error) => {
        notes.push(`The output of ${host.name} stays there, in ${this.#far}/real: ${messageOf(error)}`);
      });
    });
    return [...notes, `The files that the run wrote are in ${relative(this.#folder, results)}, by host.`];
  }

  /** Ends every process of the run that is left, and removes the copies. */
  async close(): Promise<void> {
    await this.#cleanUp.carryOut();
  }

  #sweep(): string {
    return `kill -9 $(grep -lsxz WAKEHERD_RUN=${this.token} /proc/[0-9]*/environ | cut -d/ -f3) 2>/dev/null`;
  }

  /** A copy in which the real run began holds its output, until that has been fetched. */
  #tidy(): string {
    const far = this.#far;
    return `${this.#sweep()}; if [ -e ${far}/began ]; then rm -rf ${far}/test*; else ${remove(far)}; fi`;
  }

  #cleanUpOf(hosts: readonly Host[]): LastWill {
    const onHosts = hosts.map((host) => `${on(host, this.#tidy())} &\n`).join("");
    return atExit(`${this.#sweep()}\n${onHosts}wait; ${remove(this.#near)}`);
  }

  #siteIn(root: string): Site {
    return { folder: join(root, this.#folder), command: commandIn(root, this.#options.command, this.#folder) };
  }

  /** The arguments of tar and du. */
  #selection(): string {
    // Anchored in the folder, so that none matches a folder above it. Keys stay here, also if it is the user's home.
    const globs = [".wakeherd-*", `${RESULTS}*`, ".ssh", ".gnupg", ...(this.#options.exclude ?? [])];
    const excluded = globs.flatMap((glob) =>
      ["", "*"].map((depth) => `--exclude=.${join(literal(this.#folder), depth, glob)}`),
    );
    const paths = pathsToCopy(this.#options.command, this.#folder).whole.map((path) => `.${path}`);
    return [...excluded, ...paths].map(quote).join(" ");
  }

  /** Links are followed, or a test run could write through one. Status 1 only says that a file was in use. */
  #pack(): string {
    return `{ tar -ch --ignore-failed-read -C / ${this.#selection()} || [ $? = 1 ]; }`;
  }

  #unpack(root: string): string {
    const folders = ["", ...pathsToCopy(this.#options.command, this.#folder).empty];
    return `mkdir -p ${folders.map((each) => quote(join(root, each))).join(" ")} && tar -x -C ${quote(root)}`;
  }

  async #checkSize(): Promise<void> {
    const sizes = await shell(`cd /; du -scbL ${this.#selection()} | tail -n 1; true`, this.#stop);
    const gib = parseInt(sizes) / 2 ** 30;
    if (!(gib > MOST_GIB)) return;
    const remedy = `leave out what the program does not read with --exclude${this.isShared ? ", or skip the test runs with --candidates 1" : ""}`;
    throw new Refusal(`the files to copy take ${gib.toFixed(1)} GiB, over the limit of ${MOST_GIB}; ${remedy}`);
  }

  async #onEach(hosts: readonly Host[], script: (host: Host) => string): Promise<string[]> {
    const outputs: string[] = [];
    await someAtOnce(hosts, HOSTS_AT_ONCE, async (host) => {
      try {
        if (!this.faults.has(host)) outputs.push(await shell(script(host), this.#stop));
      } catch (error) {
        this.faults.set(host, `${host.name}: ${messageOf(error)}`);
      }
    });
    this.#stop.throwIfAborted();
    return outputs;
  }
}
