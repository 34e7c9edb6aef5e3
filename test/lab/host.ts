import { randomUUID } from "node:crypto";
import { CHECKOUT, Daemon } from "./daemon.ts";
import { argvOf, labFile, outputOf, resultOf, writeCommand, type Command, type Holder, type Result } from "./holder.ts";
import { addressesOf, downCommands, upCommands, type Card } from "./network.ts";
import { offerPort, reachPort } from "./tunnel.ts";
import { until } from "./wait.ts";

/** Stands in for a distribution's network service, which takes the cards down during shutdown. */
const networkUnit = (cards: readonly Card[]) => `[Unit]
DefaultDependencies=no
Wants=network.target
Before=network.target shutdown.target
Conflicts=shutdown.target

[Service]
RemainAfterExit=yes
${cards.map(({ device }) => `ExecStop=ip link set ${device} down`).join("\n")}
`;

/** A container with Debian 12. Its disk lasts through reboots and power cuts, and ends with the lab. */
export class Host {
  readonly agent: Daemon = new Daemon(this, "agent");
  readonly collector: Daemon = new Daemon(this, "collector");
  readonly #holder: Holder;
  readonly #folder: string;
  /** Settles when the power goes off. */
  #running: Promise<Result> | undefined;

  constructor(
    holder: Holder,
    readonly name: string,
    readonly cards: readonly Card[],
    /** A light host has no systemd, so nothing restarts its daemons, and it cannot reboot. */
    readonly light: boolean,
  ) {
    this.#holder = holder;
    this.#folder = `/run/lab/${name}`;
  }

  get address(): string {
    return this.cards[0]!.address;
  }

  get on(): boolean {
    return this.#running !== undefined;
  }

  /** Makes the disk, as a layer in memory over the shared root. */
  async create(base: string): Promise<void> {
    const script = `
      mkdir -p ${this.#folder}; cd ${this.#folder}; mkdir upper work root
      mount -t overlay overlay -o lowerdir=${base},upperdir=$PWD/upper,workdir=$PWD/work root
      echo ${this.name} >root/etc/hostname
      echo ${randomUUID().replaceAll("-", "")} >root/etc/machine-id
      ln -s ${CHECKOUT}/bin/wakeherd.js root/usr/bin/wakeherd
      cat >root/etc/systemd/system/lab-network.service
      ln -s ../lab-network.service root/etc/systemd/system/multi-user.target.wants/`;
    await this.#holder.exec(script, networkUnit(this.cards));
    await this.#saveNetwork();
  }

  /** Runs a command as root, whatever its outcome. */
  run(command: Command, input?: string): Promise<Result> {
    return this.#holder.run([labFile("host.sh"), this.name, "enter", ...argvOf(command)], input);
  }

  /** Runs a command as root and returns its trimmed output. Throws if it fails. */
  async exec(command: Command, input?: string): Promise<string> {
    return outputOf(await this.run(command, input), command).trim();
  }

  /** Writes a file in place, making its folders. Anything but a string is written as JSON. */
  async write(path: string, content: string | object): Promise<void> {
    await this.exec(writeCommand(path), typeof content === "string" ? content : JSON.stringify(content, undefined, 2));
  }

  /** A property of a unit, such as `ActiveState`, `MainPID` or `NRestarts`. */
  unitProperty(unit: string, property: string): Promise<string> {
    return this.exec(["systemctl", "show", "--value", "--property", property, unit]);
  }

  /** Signals all of a unit's processes. `STOP` freezes it, and `CONT` thaws it. */
  async signalUnit(unit: string, signal: Signal): Promise<void> {
    await this.exec(["systemctl", "kill", "--signal", signal, unit]);
  }

  /** What a unit logged and what systemd logged about it, over all boots. */
  async journal(unit: string): Promise<{ priority: number; message: string }[]> {
    await this.exec(["journalctl", "--sync"]);
    const lines = await this.exec(["journalctl", "--quiet", "--all", "--output=json", "--unit", unit]);
    const entries = lines.split("\n").filter(Boolean);
    return entries
      .map((line) => JSON.parse(line) as { PRIORITY: string; MESSAGE: string })
      .map((entry) => ({ priority: Number(entry.PRIORITY), message: entry.MESSAGE }));
  }

  /** Returns a port on the test's own 127.0.0.1 that leads to this port on the host's. */
  reach(port: number): Promise<number> {
    return reachPort(this.#holder, this.name, port);
  }

  /** Makes a server on the test's own 127.0.0.1 answer on the same port of the host's. */
  offer(port: number): Promise<void> {
    return offerPort(this.#holder, this.name, port);
  }

  /** Takes the cards down and their addresses away, as before a host's network is configured. */
  async disconnect(): Promise<void> {
    await this.exec(["ip", "-batch", "-"], downCommands(this.cards));
  }

  /** Configures the cards again. With a number, each gets new addresses that end in it. */
  async connect(number?: number): Promise<void> {
    if (number) for (const card of this.cards) Object.assign(card, addressesOf(card.subnet, number));
    await this.#saveNetwork();
    const flush = this.cards.map(({ device }) => `address flush dev ${device} scope global\n`).join("");
    await this.exec(["ip", "-batch", "-"], flush + upCommands(this.cards));
  }

  bootId(): Promise<string> {
    return this.exec(["cat", "/proc/sys/kernel/random/boot_id"]);
  }

  /** Switches the host on, and waits until its units have started. */
  async boot(): Promise<void> {
    if (this.on) throw new Error(`${this.name} is already on`);
    const binds = [`--bind-ro=${labFile("../..")}:${CHECKOUT}`, `--bind-ro=${process.execPath}:/usr/bin/node`];
    const init = this.light ? ["--as-pid2", "sleep", "infinity"] : ["--boot"];
    const running = resultOf(this.#holder.spawn([labFile("host.sh"), this.name, "run", ...binds, ...init]));
    this.#running = running.finally(() => (this.#running = undefined));
    await until(`${this.name} has booted`, async () => {
      if (!this.on) throw new Error(`${this.name} did not boot: ${(await running).stderr}`);
      return this.#booted();
    });
  }

  /** Runs `systemctl reboot`, and waits until the host is back. */
  async reboot(): Promise<void> {
    const before = await this.bootId();
    await this.run(["systemctl", "reboot"]);
    await this.rebooted(before);
  }

  /** Waits until the host is back from a reboot that something else began. */
  async rebooted(oldBootId: string): Promise<void> {
    await until(`${this.name} has rebooted`, async () => {
      return (await this.bootId().catch(() => oldBootId)) !== oldBootId && this.#booted();
    });
  }

  /** Runs `systemctl poweroff`, and waits until the host is dark. */
  async shutDown(): Promise<void> {
    await this.run(["systemctl", "poweroff"]);
    await until(`${this.name} is off`, async () => !this.on);
  }

  /** Pulls the plug: nothing stops cleanly, and no connection is closed. */
  async cutPower(): Promise<void> {
    await this.#holder.exec([labFile("host.sh"), this.name, "cut-power"]);
    await this.#running;
  }

  async #booted(): Promise<boolean> {
    if (this.light) return (await this.run("pgrep --exact sleep")).status === 0;
    return /^(running|degraded)$/m.test((await this.run(["systemctl", "is-system-running"])).stdout);
  }

  async #saveNetwork(): Promise<void> {
    await this.#holder.write(`${this.#folder}/network-up`, upCommands(this.cards));
    await this.#holder.write(`${this.#folder}/network-down`, downCommands(this.cards));
  }
}

export type Signal = "KILL" | "TERM" | "STOP" | "CONT";
