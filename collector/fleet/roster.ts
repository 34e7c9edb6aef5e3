import { randomBytes } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { localAddresses } from "../../shared/net/interfaces.ts";
import { NO_OFFER, type Labels, type NodeId, type NodeState } from "../../shared/node.ts";
import { Refusal } from "../../shared/refusal.ts";
import { machineBoot, type Description } from "../../shared/wire/description.ts";
import type { CollectorConfig, NodeSettings } from "../config.ts";
import type { Core } from "../core.ts";
import type { FleetNode } from "./fleet.ts";
import type { NodeRecord } from "./record.ts";

const MOST_NODES = 100_000;
const MOST_COPIES = 1000;

type NewRecord = Pick<
  NodeRecord,
  "publicKey" | "key" | "attempt" | "agentless" | "description" | "cell" | "approved" | "copyOf"
>;

export interface Applicant {
  publicKey: string;
  attempt: string;
  description: Description;
  /** The node whose data folder it was found to hold. */
  copyOf: NodeRecord | undefined;
  /** Its id from before a restore. Whether it had been approved, or revoked, was lost with it. */
  lost?: NodeId | undefined;
}

/** Who belongs to the fleet, under which name. It stores each node's record and keeps `Fleet` in step with it. */
export class Roster {
  readonly #core: Core;
  readonly #config: CollectorConfig;
  readonly #records = new Map<NodeId, NodeRecord>();
  readonly #attempts = new Map<string, NodeRecord>();
  readonly #cellSizes = new Map<string, number>();
  readonly #ownBoot = machineBoot();
  readonly #ownAddresses = new Set(localAddresses().map(({ address }) => address));

  constructor(core: Core, config: CollectorConfig) {
    this.#core = core;
    this.#config = config;
    core.database.migrate("roster", [
      "CREATE TABLE nodes (id INTEGER PRIMARY KEY AUTOINCREMENT, record TEXT NOT NULL) STRICT",
    ]);
    for (const row of core.database.all<{ id: number; record: string }>("SELECT id, record FROM nodes ORDER BY id")) {
      const record = { ...(JSON.parse(row.record) as NodeRecord), id: row.id };
      if (record.state === "up" || record.state === "suspect") {
        Object.assign(record, {
          state: "unknown",
          stateReason: "the collector has just started",
          stateSince: Date.now(),
        });
      }
      this.#list(record);
    }
  }

  get(node: NodeId): NodeRecord | undefined {
    return this.#records.get(node);
  }

  all(): IterableIterator<NodeRecord> {
    return this.#records.values();
  }

  unapprovedCopiesOf({ id }: NodeRecord): NodeRecord[] {
    return [...this.#records.values()].filter(({ copyOf, approved }) => copyOf === id && !approved);
  }

  /** Why a node that is otherwise fit must not be an aggregator. */
  barred({ name, approved, description }: NodeRecord): string | undefined {
    if (!approved) return "it is not approved";
    return description.mayAggregate && this.#settings(name).aggregator !== false
      ? undefined
      : "it is marked ineligible";
  }

  /** The node that this same request made, if it has had no session yet. */
  admitted(attempt: string, publicKey: string): NodeRecord | undefined {
    const earlier = this.#attempts.get(attempt);
    return earlier?.publicKey === publicKey && !earlier.revoked ? earlier : undefined;
  }

  /** Adds a node, with `alongside` in the same transaction. Gives nothing if that could not be stored. */
  admit(
    { publicKey, attempt, description, copyOf, lost }: Applicant,
    alongside: (id: NodeId) => void,
  ): NodeRecord | undefined {
    const { database, events, fleet } = this.#core;
    if (this.#records.size >= MOST_NODES) throw new Refusal(`the fleet is at its limit of ${MOST_NODES} nodes`);

    if (copyOf && !copyOf.approved) throw new Refusal(`it is a copy of ${copyOf.name}, which is not approved`);
    if (copyOf && this.unapprovedCopiesOf(copyOf).length >= MOST_COPIES) {
      throw new Refusal(`${MOST_COPIES} copies of ${copyOf.name} are waiting for approval; approve or remove some`);
    }

    let holder = this.#records.get(fleet.named(description.name)?.id ?? 0);
    // A copy joined with no token, so until it is approved its name is only borrowed.
    if (holder?.copyOf !== undefined && !holder.approved && !copyOf) {
      this.#apply(holder, { name: `${holder.name}~${holder.id}` });
      this.save(holder);
      holder = undefined;
    }
    const declared = holder?.agentless && !holder.revoked && !copyOf ? holder : undefined;
    const taken = holder !== undefined && !declared;
    const identity = { publicKey, key: randomBytes(32).toString("base64"), attempt, agentless: false };
    const joined = {
      ...identity,
      description,
      cell: this.#cellIn(description.domain),
      approved: !taken && !copyOf && lost === undefined,
      copyOf: copyOf?.id,
    };
    if (declared) {
      const stored = database.write(() => {
        this.#write({ ...declared, ...joined });
        alongside(declared.id);
      });
      if (!stored) return undefined;
      this.#apply(declared, joined);
    }
    const record = declared ?? this.#insert(joined, "it has only just joined", alongside);
    if (!record) return undefined;
    const notes = [
      lost !== undefined && "having first joined after the backup was made",
      copyOf && `as a copy of ${copyOf.name}`,
      taken &&
        `asking for the name ${description.name}, which is taken (if it is that machine, run \`wakeherd node reclaim ${description.name}\`)`,
      !record.approved && `and gets no actions until \`wakeherd node approve ${record.name}\``,
    ];
    const message = [`${record.name} joined ${description.domain}`, ...notes.filter(Boolean)].join(", ");
    events.record({ kind: "join", node: record.id, message }, record.approved ? "info" : "warn");
    return record;
  }

  /** Lists a node that has no agent, or updates where it is. A node that has joined is left as it is. */
  declare(name: string, place: Pick<Description, "domain" | "addresses">): NodeRecord | undefined {
    const description = { name, ...place, labels: {}, machineBoot: "", mayAggregate: false, offer: NO_OFFER };
    const known = this.#records.get(this.#core.fleet.named(name)?.id ?? 0);
    if (known?.agentless) this.#apply(known, { description });
    const identity = { publicKey: "", key: "", attempt: undefined, agentless: true };
    return known ?? this.#insert({ ...identity, description, cell: "", approved: true }, "it has no agent", () => {});
  }

  /** Takes in what an agent says about itself. */
  describe(record: NodeRecord, told: Description): void {
    const before = record.description;
    // A node that got through has an address, even if it had not noticed that yet.
    const addresses = told.addresses.length > 0 ? told.addresses : before.addresses;
    const description = { ...told, addresses, inventory: told.inventory ?? before.inventory };
    if (record.attempt === undefined && isDeepStrictEqual(description, before)) return;
    const cell = description.domain === before.domain ? record.cell : this.#cellIn(description.domain);
    const name = description.name === before.name ? record.name : this.#nameAfterRenaming(record, description.name);
    const claims = { name, domain: description.domain, labels: description.labels };
    const earlier = record.vouched ?? { name: record.name, domain: before.domain, labels: before.labels };
    const vouched = isDeepStrictEqual(claims, earlier) ? undefined : earlier;
    this.#apply(record, { description, cell, name, vouched, attempt: undefined });
    this.save(record);
  }

  setState(record: NodeRecord, state: NodeState, stateReason: string): void {
    const { fleet, events } = this.#core;
    const node = fleet.get(record.id)!;
    const before = record.state;
    fleet.setState(node, state, stateReason);
    Object.assign(record, { state, stateReason, stateSince: node.stateSince });
    this.save(record);
    if (state === before) return;
    const message = `${record.name} is ${state}${stateReason && `: ${stateReason}`}`;
    const level = state === "down" || state === "silent" ? "warn" : "info";
    events.record({ kind: "state", node: record.id, message, detail: { state, before } }, level);
  }

  /** An operator's changes, which are stored before they take effect. `alongside` is in the same transaction. */
  change(changes: ReadonlyMap<NodeRecord, Partial<NodeRecord> | "remove">, alongside = (): void => {}): void {
    const { database, fleet } = this.#core;
    database.writeOrRefuse(() => {
      for (const [record, change] of changes) {
        if (change === "remove") database.run("DELETE FROM nodes WHERE id = ?", record.id);
        else this.#write({ ...record, ...change });
      }
      alongside();
    });
    for (const [record, change] of changes) {
      if (change !== "remove") this.#apply(record, change);
      else {
        this.#index(record, -1);
        this.#records.delete(record.id);
        fleet.remove(fleet.get(record.id)!);
      }
    }
  }

  /** Only in memory, and the fleet's listeners are not told. `Labelling` sees to the rest. */
  setLabels(record: NodeRecord, labels: Labels): void {
    record.labels = labels;
    Object.assign(this.#core.fleet.get(record.id)!, this.#labelled(record));
  }

  save(record: NodeRecord): void {
    this.#core.database.writeSoon(`node ${record.id}`, () => this.#write(record));
  }

  #insert(fields: NewRecord, stateReason: string, alongside: (id: NodeId) => void): NodeRecord | undefined {
    const { database, fleet } = this.#core;
    const { name } = fields.description;
    const state = { state: "unknown", stateReason, stateSince: Date.now() } as const;
    const record: NodeRecord = { id: 0, name, named: false, labels: {}, revoked: false, runs: [], ...state, ...fields };
    const stored = database.write(() => {
      record.id = database.run("INSERT INTO nodes (record) VALUES ('')").id;
      // No agent can ask for a name with a tilde, so this one is free.
      if (fleet.named(name)) record.name = `${name}~${record.id}`;
      this.#write(record);
      alongside(record.id);
    });
    if (stored) this.#list(record);
    return stored ? record : undefined;
  }

  /** A host's new name is followed only where that takes no other's place, and neither gains nor sheds settings or a pool. */
  #nameAfterRenaming(record: NodeRecord, wanted: string): string {
    const { fleet, events } = this.#core;
    const { nodes, pools } = this.#config;
    const isListed = (name: string): boolean =>
      nodes.has(name) || Object.values(pools).some((pool) => pool.nodes.has(name));
    const free = !fleet.named(wanted) && !isListed(wanted) && !isListed(record.name) && !record.named;
    const message = free
      ? `${record.name} is now called ${wanted}`
      : `${record.name} now calls itself ${wanted}, but keeps its name until \`wakeherd node rename\``;
    if (wanted !== record.name) events.record({ kind: "node", node: record.id, message });
    return free ? wanted : record.name;
  }

  /** A domain that outgrows one aggregator goes on in further cells. */
  #cellIn(domain: string): string {
    for (let number = 1; ; number++) {
      const cell = number === 1 ? domain : `${domain}#${number}`;
      if ((this.#cellSizes.get(cell) ?? 0) <= this.#config.membersPerAggregator) return cell;
    }
  }

  #settings(name: string): NodeSettings {
    return this.#config.nodes.get(name) ?? {};
  }

  #write(record: NodeRecord): void {
    this.#core.database.run("UPDATE nodes SET record = ? WHERE id = ?", JSON.stringify(record), record.id);
  }

  #index(record: NodeRecord, step: 1 | -1): void {
    this.#cellSizes.set(record.cell, (this.#cellSizes.get(record.cell) ?? 0) + step);
    if (record.attempt === undefined) return;
    if (step === 1) this.#attempts.set(record.attempt, record);
    else this.#attempts.delete(record.attempt);
  }

  #list(record: NodeRecord): void {
    const { id, state, stateReason, stateSince } = record;
    this.#records.set(id, record);
    this.#index(record, 1);
    this.#core.fleet.add({
      id,
      state,
      stateReason,
      stateSince,
      role: "member",
      health: [],
      latest: new Map(),
      ...this.#view(record),
    });
  }

  #apply(record: NodeRecord, changes: Partial<NodeRecord>): void {
    this.#index(record, -1);
    this.#index(Object.assign(record, changes), 1);
    this.#core.fleet.update(this.#core.fleet.get(record.id)!, this.#view(record));
  }

  #labelled({ name, named, labels, description, vouched }: NodeRecord): Pick<FleetNode, "labels" | "vouched"> {
    const given = { ...this.#settings(name).labels, ...labels };
    return {
      labels: { ...description.labels, ...given },
      vouched: vouched && {
        name: named ? name : vouched.name,
        domain: vouched.domain,
        labels: { ...vouched.labels, ...given },
      },
    };
  }

  #view(record: NodeRecord): Omit<FleetNode, "id" | "role" | "health" | "latest" | `state${string}`> {
    const { domain, addresses, offer, inventory, machineBoot, version, certificateExpires } = record.description;
    const settings = this.#settings(record.name);
    return {
      name: record.name,
      domain,
      ...this.#labelled(record),
      approved: record.approved && !record.revoked,
      agentless: record.agentless,
      protected: settings.protected ?? false,
      // The address tells even while the node's agent has not reported since the machine last started, or it has none.
      hostsCollector:
        (!record.agentless && machineBoot === this.#ownBoot) ||
        addresses.some((address) => this.#ownAddresses.has(address)),
      machineBoot,
      addresses,
      offer,
      inventory,
      version,
      certificateExpires,
    };
  }
}
