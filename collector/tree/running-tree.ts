import { LOST_SIGHT_RULE } from "../../shared/alert.ts";
import { instancesOf, probeFacts } from "../../shared/facts/catalogue.ts";
import { withoutRepeats } from "../../shared/log.ts";
import type { Unicast } from "../../shared/net/unicast.ts";
import type { NodeId } from "../../shared/node.ts";
import type { Sample } from "../../shared/series.ts";
import { COLLECTOR } from "../../shared/wire/protocol.ts";
import type { Core, TreeControl } from "../core.ts";
import type { FleetNode } from "../fleet/fleet.ts";
import type { NodeRecord } from "../fleet/record.ts";
import type { Roster } from "../fleet/roster.ts";
import type { Authority } from "../identity/authority.ts";
import { STORE_PAUSE_MS, STORE_TURN_MS, type Intake } from "../ingest/intake.ts";
import { Links } from "../ingest/links.ts";
import type { Session } from "../ingest/session.ts";
import { Sessions } from "../ingest/sessions.ts";
import { watchAlarms } from "./alarms.ts";
import { Appointments } from "./appointments.ts";
import type { CellRecord } from "./election.ts";
import { FLEET } from "./incidents.ts";
import { TICK_MS } from "./liveness.ts";
import { OverloadAlarm } from "./overload-alarm.ts";
import { Prober } from "./prober.ts";
import { Tree, type TreeEffect } from "./tree.ts";
import type { Governed } from "./watch.ts";

const TICKS_PER_SWEEP = 100;
const CLOCK_STEP_MS = 2000;

const UNSEEN_RULE = "wakeherd.out-of-sight";

const unseenKey = (node: NodeId): string => `${UNSEEN_RULE} ${node}`;
const loadPerCore = probeFacts.get("load.perCore")!;
const incidentKey = (scope: string): string => `${LOST_SIGHT_RULE} ${scope}`;

function loadIn(samples: readonly Sample[]): number | undefined {
  const sample = samples.find(({ layout }) => layout.probe === loadPerCore.probe);
  const load = sample && instancesOf(loadPerCore, sample.layout)[0]?.read(sample);
  return typeof load === "number" && Number.isFinite(load) ? load : undefined;
}

export interface TreeParts {
  core: Core;
  roster: Roster;
  authority: Authority;
  intake: Intake;
  unicast: Unicast;
  address: string | undefined;
}

/** Connects the `Tree` and `Intake` deciders to the clock, the agents and the rest of the collector. */
export class RunningTree implements TreeControl {
  readonly tree: Tree;
  readonly sessions: Sessions;
  readonly links: Links;
  readonly #parts: TreeParts;
  readonly #appointments: Appointments;
  readonly #prober: Prober;
  readonly #overload: OverloadAlarm;
  /** By node: the addresses that the tree last heard of, and the aggregator of its last session. */
  readonly #addresses = new Map<NodeId, string>();
  readonly #routes = new Map<NodeId, NodeId>();
  readonly #bars = new Map<NodeId, string | undefined>();
  #timer: NodeJS.Timeout | undefined;
  #nextStore: NodeJS.Timeout | undefined;
  #ticks = 0;
  #wallOrigin = Date.now() - performance.now();

  constructor(parts: TreeParts) {
    const { core, roster, authority, intake, unicast, address } = (this.#parts = parts);
    const { fleet, alerts } = core;
    const log = withoutRepeats(core.log);
    this.#appointments = new Appointments(core, authority.key);
    this.#overload = new OverloadAlarm(alerts);
    const records = this.#appointments.load();
    const incidents = [...alerts.all()]
      .filter(({ rule }) => rule === LOST_SIGHT_RULE)
      .map(({ domain }) => domain ?? FLEET);
    const tree = (this.tree = new Tree({ records, incidents }));
    const settle = (): void => this.settle();
    this.#prober = new Prober(unicast, address, authority.fingerprint, roster, (node) => tree.answered(node));
    this.sessions = new Sessions({ core, roster, tree, intake, settle, signingKey: authority.key });
    const refused = (node: NodeId, via: NodeId, reason: string): void => {
      const [sender, relay] = [node, via].map((id) => fleet.get(id)?.name ?? `node ${id}`);
      log.warn(`refused a message from ${sender}${via === COLLECTOR ? "" : `, relayed by ${relay}`}: ${reason}`);
    };
    this.links = new Links({ sessions: this.sessions, tree, settle, refused, isWatched: () => fleet.isWatched });

    for (const { terms } of records) this.#setRole(terms[0]?.node, "aggregator");
    for (const node of fleet.all()) this.#enlist(node);
    fleet.on("change", (node) => this.#enlist(node));
    fleet.on("remove", (node) => this.#expel(node.id));
    fleet.on("samples", (node, samples) => tree.sampled(node.id, () => loadIn(samples)));
    watchAlarms(alerts, (node, unwell) => tree.setUnwell(node, unwell));
    this.sessions.on("begin", (_, session) => this.#began(session));
  }

  start(): void {
    this.#timer = setInterval(() => this.#tick(), TICK_MS);
  }

  /** Carries out what the tree has decided since the last call. */
  settle(): void {
    for (const effect of this.tree.takeEffects()) this.#carryOut(effect);
  }

  govern(node: NodeId, state: Governed | undefined, reason: string): void {
    this.tree.govern(node, state, reason);
    this.settle();
  }

  bar(id: NodeId, reason: string | undefined): void {
    const node = this.#parts.core.fleet.get(id);
    this.#bars.set(id, reason);
    if (node) this.#enlist(node);
  }

  /** Stores what is still in memory. Agents keep it too, but may be switched off before the collector is back. */
  close(): void {
    const { intake, core } = this.#parts;
    clearInterval(this.#timer);
    clearTimeout(this.#nextStore);
    this.#timer = undefined;
    this.links.close();
    this.#prober.reach.close();
    for (const node of core.fleet.all()) intake.sessionEnded(node.id);
    intake.flush(performance.now());
  }

  #tick(): void {
    const now = performance.now();
    const busy = this.links.inbox.isBusy(now);
    if (!busy) this.tree.tick(now);
    this.settle();
    this.#overload.note(busy, now);
    if (!this.#nextStore) this.#store();
    if (++this.#ticks % TICKS_PER_SWEEP === 0) this.links.sweep();
    const wallOrigin = Date.now() - performance.now();
    if (Math.abs(wallOrigin - this.#wallOrigin) > CLOCK_STEP_MS) {
      this.#parts.core.log.warn("this machine's clock was set; readings follow the new time from now on");
      this.sessions.reset();
    }
    this.#wallOrigin = wallOrigin;
  }

  #store(): void {
    const { intake } = this.#parts;
    const now = performance.now();
    const hasTime = (): boolean => performance.now() - now < STORE_TURN_MS;
    for (const effect of intake.tick(now, this.links.inbox.isBusy(now), hasTime)) {
      this.sessions.order(
        effect.node,
        effect.type === "mayReplay" ? { mayReplay: true } : { acknowledgement: { stored: effect.stored } },
      );
    }
    this.#nextStore = intake.hasMore ? setTimeout(() => this.#store(), STORE_PAUSE_MS) : undefined;
  }

  #enlist({ id, domain, state, addresses }: FleetNode): void {
    const { roster } = this.#parts;
    const record = roster.get(id)!;
    if (record.agentless) return;
    if (record.revoked) return this.#expel(id);
    this.tree.enlist({
      node: id,
      domain,
      state,
      cell: record.cell,
      approved: record.approved,
      barred: roster.barred(record) ?? this.#bars.get(id),
    });
    if ((this.#addresses.get(id) ?? addresses.join()) !== addresses.join()) this.tree.election.readdressed(id);
    this.#addresses.set(id, addresses.join());
  }

  #expel(node: NodeId): void {
    this.tree.remove(node);
    this.#parts.core.alerts.end(unseenKey(node), "withdrawn");
    this.sessions.reset(node);
    this.links.disconnect(node);
    this.#addresses.delete(node);
    this.#routes.delete(node);
    this.#bars.delete(node);
  }

  #began({ node, path, foundBy }: Session): void {
    const { fleet, events } = this.#parts.core;
    // Its members start over with it.
    this.links.stopRelaying(node.id);
    if (path.via === (this.#routes.get(node.id) ?? COLLECTOR)) return;
    this.#routes.set(node.id, path.via);
    const aggregator = fleet.get(path.via)?.name ?? null;
    const message = aggregator
      ? `${node.name} sends through ${aggregator} (found by ${foundBy.slice(0, 20)})`
      : `${node.name} sends to the collector directly`;
    events.record({
      kind: "route",
      node: node.id,
      message,
      detail: { aggregator, foundBy: aggregator && foundBy.slice(0, 20) },
    });
  }

  #carryOut(effect: TreeEffect): void {
    const { core, roster } = this.#parts;
    if (effect.type === "appoint") return this.#appoint(effect.record, effect.audience, effect.outgoing);
    if (effect.type === "elected") return this.#appointments.report(effect.record, effect.cause, effect.candidates);
    if (effect.type === "regainedSight")
      return core.alerts.end(incidentKey(effect.scope), effect.merged ? "withdrawn" : "resolved");
    if (effect.type === "lostSight") {
      const { scope, vanished, expected } = effect;
      const message = `the collector has lost sight of ${vanished} of ${expected} nodes in ${scope || "the fleet"}`;
      core.events.record({ kind: "incident", message }, "warn");
      return core.alerts.raise({
        key: incidentKey(scope),
        rule: LOST_SIGHT_RULE,
        level: "alarm",
        domain: scope || undefined,
        message,
      });
    }

    const record = roster.get(effect.node);
    if (!record) return;
    const { id: node, description } = record;
    const { reach } = this.#prober;
    if (effect.type === "state") this.#changeState(record, effect);
    else if (effect.type === "remind")
      this.sessions.order(node, { appointment: this.#appointments.signed(effect.record) });
    else if (effect.type === "ping") reach.send(description.addresses, this.#prober.pingFor(record, effect.unheardMs));
    else {
      const { round, witness } = effect;
      const inquiry = { node, round, addresses: description.addresses, ping: this.#prober.pingFor(record, 0) };
      if (witness !== undefined && !this.sessions.order(witness, { inquiry }))
        this.tree.probed(node, round, witness, "unsure");
      void reach.probe(node, inquiry.addresses, inquiry.ping).then((answer) => {
        if (!this.#timer) return;
        this.tree.probed(node, round, COLLECTOR, answer);
        this.settle();
      });
    }
  }

  /** Rules take `unknown` for missing data, so a node that is out of sight by itself would otherwise go unreported. */
  #changeState(record: NodeRecord, { state, reason, covered }: TreeEffect & { type: "state" }): void {
    const { roster, core } = this.#parts;
    const key = unseenKey(record.id);
    roster.setState(record, state, reason);
    if (state !== "unknown" || covered) return core.alerts.end(key, state === "up" ? "resolved" : "withdrawn");
    const message = `${record.name} is out of sight: ${reason}`;
    core.alerts.raise({
      key,
      rule: UNSEEN_RULE,
      level: "warn",
      node: record.id,
      domain: record.description.domain,
      message,
    });
  }

  #appoint(record: CellRecord, audience: ReadonlySet<NodeId>, outgoing: NodeId | undefined): void {
    this.#appointments.store(record);
    const appointment = this.#appointments.signed(record);
    const [sitting] = record.terms;
    const replaced = outgoing !== sitting?.node;
    // Members that were cut off with the old aggregator have no session to hear this in, so it also goes by UDP.
    const announcement = replaced && sitting && this.#prober.announcement(record.domain, appointment, sitting.epoch);
    for (const node of audience) {
      this.sessions.order(node, { appointment });
      if (announcement) this.#prober.reach.send(this.#parts.core.fleet.get(node)?.addresses ?? [], announcement);
    }
    if (!replaced) return;
    this.#setRole(outgoing, "member");
    this.#setRole(sitting?.node, "aggregator");
    if (outgoing !== undefined) this.links.stopRelaying(outgoing);
  }

  #setRole(id: NodeId | undefined, role: FleetNode["role"]): void {
    const { fleet } = this.#parts.core;
    const node = fleet.get(id);
    if (node) fleet.update(node, { role });
  }
}
