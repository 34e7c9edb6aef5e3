import { X509Certificate } from "node:crypto";
import { join } from "node:path";
import type { Log } from "../shared/log.ts";
import { localAddresses, type LocalAddress } from "../shared/net/interfaces.ts";
import { expiryOf } from "../shared/net/peer.ts";
import type { Unicast } from "../shared/net/unicast.ts";
import type { Inventory } from "../shared/node.ts";
import { messageOf } from "../shared/refusal.ts";
import { VERSION } from "../shared/version.ts";
import type { Description } from "../shared/wire/description.ts";
import { CERTIFICATE_TOPIC, HEARTBEAT_MS, VERSION_TOPIC, type Goodbye } from "../shared/wire/protocol.ts";
import { tickShift } from "../shared/wire/rhythm.ts";
import { compileEarly } from "./compile-early.ts";
import type { AgentConfig } from "./config.ts";
import type { Duties } from "./duties.ts";
import { Errands } from "./errands.ts";
import type { Identity } from "./identity.ts";
import { readInventory } from "./inventory.ts";
import type { Probe } from "./probes/probe.ts";
import { ProbeRunner } from "./probes/runner.ts";
import { selfProbe } from "./probes/self.ts";
import { describeSelf } from "./self-description.ts";
import { SteadyClock } from "./steady-clock.ts";
import { Dialer } from "./uplink/dial.ts";
import { DiskSpool } from "./uplink/disk-spool.ts";
import { Outbox, type OutboxLimits } from "./uplink/outbox.ts";
import { renewedCertificate } from "./uplink/renewal.ts";
import { Uplink, type RejoinCause } from "./uplink/uplink.ts";

/** Listing interfaces is not free, so a connected agent seldom looks; one that is cut off looks at each heartbeat. */
const ADDRESS_CHECK_MS = 30_000;

export interface MembershipOptions {
  identity: Identity;
  config: AgentConfig;
  dataDir: string;
  address: string | undefined;
  sysfs: string;
  unicast: Unicast;
  duties: Duties;
  log: Log;
  mustJoinAgain: (cause: RejoinCause) => void;
  /** Stores a renewed certificate. */
  keepCertificate(certificate: string): void;
}

/** The running agent of one enrolled node: on each tick it reads the probes and sends a frame. */
export class Membership {
  readonly uplink: Uplink;
  readonly #options: MembershipOptions;
  readonly #clock = new SteadyClock();
  readonly #runner: ProbeRunner;
  readonly #errands: Errands;
  readonly #spoolLimits: OutboxLimits;
  #tickMs = HEARTBEAT_MS;
  #addresses: LocalAddress[];
  #inventory: Inventory | undefined;
  #description: Description;
  #timer: NodeJS.Timeout | undefined;
  #timerMs = 0;
  #nextTickAt = performance.now();
  #nextHeartbeatAt = 0;
  #nextAddressCheckAt = 0;
  #lackingSince: number | undefined;

  constructor(options: MembershipOptions) {
    const { identity, config, dataDir, address, unicast, duties, log, mustJoinAgain } = (this.#options = options);
    const clock = this.#clock;
    compileEarly();
    this.#spoolLimits = { frames: Infinity, bytes: config.spool.megabytes * 1e6 };
    this.#pace(config);
    const outbox = new Outbox(new DiskSpool(join(dataDir, "spool"), log), this.#spoolLimits);
    this.#addresses = localAddresses(address);
    this.#description = this.#describe();
    this.uplink = new Uplink({
      identity,
      address,
      unicast,
      dialer: new Dialer(identity, address),
      outbox,
      clock,
      log,
      mustJoinAgain,
      describe: () => this.#description,
      health: () => this.#runner.health,
      noted: (topic, message) => this.#noted(topic, message),
      execute: (command, expired, reply) => this.#errands.execute(command, this.#woke() || expired, reply),
    });
    let reportedDrops = 0;
    const self = selfProbe(() => {
      if (outbox.droppedFrames > reportedDrops) log.warn("readings are lost, since the spool is full or damaged");
      reportedDrops = outbox.droppedFrames;
      const skewMs = Math.round(Date.now() - clock.now() - this.uplink.offsetMs);
      return {
        clock_skew_ms: skewMs,
        spool_bytes: outbox.spoolBytes,
        dropped_frames: outbox.droppedFrames,
        ...this.#runner.budget.tally,
      };
    });
    this.#runner = new ProbeRunner([...duties.probes, self], log, () => this.#read(performance.now(), true));
    this.#runner.budget.setLimit(config.maxSeries);
    const collectorTime = (): number => clock.now() + (this.uplink.offsetMs || 0);
    const adopt = (changed: AgentConfig): Promise<void> => this.#adopt(changed);
    const context = {
      dataDir,
      address,
      sysfs: options.sysfs,
      config,
      ca: identity.ca,
      duties,
      log,
      collectorTime,
      adopt,
      addProbe: (probe: Probe) => this.#runner.put([probe]),
    };
    this.#errands = new Errands(context, (topic, message) => this.uplink.tell(topic, message));
    this.uplink.restart(this.#addresses);
    this.#takeInventory();
    this.#tick();
  }

  async close(goodbye?: Goodbye): Promise<void> {
    clearTimeout(this.#timer);
    this.#errands.close();
    this.#runner.close();
    this.#options.duties.close();
    await this.uplink.close(goodbye);
  }

  #noted(topic: string, message: unknown): void {
    const { identity, log } = this.#options;
    if (topic === VERSION_TOPIC) {
      log.info(
        `this agent runs Wakeherd ${VERSION}, and the collector ${String(message)}; they speak the same protocol`,
      );
    } else if (topic === CERTIFICATE_TOPIC) {
      identity.certificate = renewedCertificate(identity, message);
      this.#options.keepCertificate(identity.certificate);
      this.#description = this.#describe();
      this.uplink.describeAgain();
      log.info(
        `renewed this node's certificate, until ${new Date(this.#description.certificateExpires!).toISOString()}`,
      );
    } else this.#errands.receive(topic, message);
  }

  async #adopt(config: AgentConfig): Promise<void> {
    const { duties } = this.#options;
    const before = duties.probes.map(({ name }) => name);
    await duties.configure(config);
    this.#pace(config);
    this.#runner.budget.setLimit(config.maxSeries);
    this.#runner.remove(before.filter((name) => !duties.probes.some((probe) => probe.name === name)));
    this.#runner.put(duties.probes);
    this.#description = this.#describe();
    this.uplink.describeAgain();
  }

  /** Ticks divide the probes' interval evenly, and are never further apart than heartbeats. */
  #pace({ interval, spool }: AgentConfig): void {
    this.#tickMs = interval / Math.ceil(interval / HEARTBEAT_MS);
    this.#spoolLimits.frames = spool.keep / this.#tickMs;
  }

  readonly #tick = (): void => {
    this.#woke();
    const now = performance.now();
    this.#read(now, false);
    if (now >= this.#nextHeartbeatAt) {
      this.#nextHeartbeatAt = now + HEARTBEAT_MS - this.#tickMs / 2;
      this.uplink.tick(now);
      if (!this.uplink.connected || now >= this.#nextAddressCheckAt) this.#checkAddresses(now);
    }
    // The grid stays fixed, and ticks that a stall covered are left out.
    this.#nextTickAt += this.#tickMs * Math.max(1, Math.ceil((now - this.#nextTickAt) / this.#tickMs + 0.25));
    const shiftMs = tickShift(Date.now() + this.#nextTickAt - performance.now(), this.#tickMs);
    if (shiftMs !== 0) this.#runner.postpone(shiftMs);
    this.#nextTickAt += shiftMs;
    const waitMs = Math.ceil(this.#nextTickAt - now);
    // Setting the same timer again is much cheaper than a new one, and the next wait makes up for the difference.
    if (this.#timer && Math.abs(waitMs - this.#timerMs) <= 1) this.#timer.refresh();
    else this.#timer = setTimeout(this.#tick, (this.#timerMs = waitMs));
  };

  #read(now: number, urgent: boolean): void {
    const samples = this.#runner.collect(now);
    this.uplink.send(samples, urgent);
    this.#errands.observe(samples, now, this.uplink.connected);
  }

  #woke(): boolean {
    if (!this.#clock.woke()) return false;
    this.#options.log.info("the machine woke from sleep");
    this.#runner.reset();
    this.uplink.restart(this.#addresses);
    return true;
  }

  #checkAddresses(now: number): void {
    this.#nextAddressCheckAt = now + ADDRESS_CHECK_MS;
    const before = this.#addresses.map((local) => JSON.stringify(local));
    const addresses = localAddresses(this.#options.address);
    const added = addresses.some((local) => !before.includes(JSON.stringify(local)));
    const lackedAny = this.#lackingSince !== undefined;
    if (!added && addresses.length < before.length) {
      // A card without carrier lists no address. Reporting that at once would leave the node with none to be probed at.
      this.#lackingSince ??= now;
      if (addresses.length === 0 || now - this.#lackingSince < 2 * ADDRESS_CHECK_MS) return;
    } else if (!added && !lackedAny) return;
    this.#lackingSince = undefined;
    this.#addresses = addresses;
    this.#description = this.#describe();
    this.#options.log.info(`this machine's addresses are now: ${this.#description.addresses.join(", ") || "none"}`);
    // A link that lost its address ends by its own timeout; one that works is left alone.
    if (this.uplink.connected) this.uplink.addressesChanged(this.#addresses);
    else this.uplink.restart(this.#addresses);
    this.#takeInventory();
  }

  #takeInventory(): void {
    readInventory().then(
      (inventory) => {
        this.#inventory = inventory;
        this.#description = this.#describe();
        this.uplink.describeAgain();
      },
      (error: unknown) => this.#options.log.warn(`cannot take the inventory: ${messageOf(error)}`),
    );
  }

  #describe(): Description {
    const { identity, config, duties } = this.#options;
    const circumstances = { config, offer: duties.offer, addresses: this.#addresses, inventory: this.#inventory };
    const certificateExpires = expiryOf(new X509Certificate(identity.certificate));
    return { ...describeSelf({ ...identity, ...circumstances }), version: VERSION, certificateExpires };
  }
}
