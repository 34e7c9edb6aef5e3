import type { NodeId } from "../../shared/node.ts";
import type { Term } from "../../shared/wire/signed.ts";
import type { Forecast } from "./load-history.ts";

const SUCCESSORS = 3;
const RANK_EVERY_MS = 10_000;
/** Changes of members are gathered for this long, so that a thousand joins make a few rankings. */
const RANK_AFTER_CHANGE_MS = 500;
/** Each member costs a forecast. Past this many in a tick, cells whose aggregator serves wait for the next. */
export const RANKED_PER_TICK = 1000;
const CONFIRM_MS = 6000;
const BENCH_MS = 600_000;
/** After a start, a successor that took over meanwhile gets this long to say so. */
const CLAIM_MS = 5000;

/** What must survive a restart, so that no epoch is given out twice. */
export interface CellRecord {
  cell: string;
  domain: string;
  /** Drawn from the same counter as the domain's epochs, after them. */
  serial: number;
  /** The aggregator first, then its successors. */
  terms: Term[];
}

export interface Candidate {
  node: NodeId;
  forecast: Forecast | undefined;
  leftOut?: string | undefined;
}

export type ElectionEffect =
  /** Store the record and send it to the audience. `outgoing` was the aggregator until now, and may still be. */
  | { type: "appoint"; record: CellRecord; audience: ReadonlySet<NodeId>; outgoing: NodeId | undefined }
  | { type: "elected"; record: CellRecord; cause: string; candidates: Candidate[] };

/** What the election needs to know about nodes. */
export interface Electorate {
  /** Why a node cannot be elected now. */
  obstacle(node: NodeId): string | undefined;
  /** Why a sitting aggregator must go. Being late is not enough. */
  disqualification(node: NodeId): string | undefined;
  isUp(node: NodeId): boolean;
  /** Such a node is elected only if no other can be, since a poor aggregator is better than none. */
  isUnwell(node: NodeId): boolean;
  forecast(node: NodeId): Forecast | undefined;
}

interface Cell {
  record: CellRecord;
  members: Set<NodeId>;
  /** Every member, the best first. */
  ranking: Candidate[];
  rankAt: number;
  /** When the aggregator was appointed, until it is seen to serve. */
  unconfirmedSince: number | undefined;
  /** At the last failed probe of the aggregator nobody else was in reach either. */
  blind: boolean;
  quietUntil: number;
}

/**
 * Decides who aggregates each cell. The ranking and the successors' epochs are settled in advance, so a failure
 * costs one look down a list. A sitting aggregator is never replaced for its load.
 */
export class Election {
  readonly #cells = new Map<string, Cell>();
  readonly #cellOf = new Map<NodeId, Cell>();
  readonly #counters = new Map<string, number>();
  readonly #benchedUntil = new Map<NodeId, number>();
  readonly #electorate: Electorate;
  readonly #emit: (effect: ElectionEffect) => void;
  #now = 0;

  constructor(records: readonly CellRecord[], electorate: Electorate, emit: (effect: ElectionEffect) => void) {
    this.#electorate = electorate;
    this.#emit = emit;
    for (const record of records) {
      const ranking = record.terms.map(({ node }) => ({ node, forecast: undefined }));
      Object.assign(this.#addCell(record), {
        ranking,
        rankAt: CLAIM_MS,
        quietUntil: record.terms.length > 0 ? CLAIM_MS : 0,
      });
      this.#counters.set(record.domain, Math.max(record.serial, this.#counters.get(record.domain) ?? 0));
    }
  }

  cells(): { record: CellRecord; members: ReadonlySet<NodeId> }[] {
    return [...this.#cells.values()];
  }

  cellOf(node: NodeId): { record: CellRecord; members: ReadonlySet<NodeId> } | undefined {
    return this.#cellOf.get(node);
  }

  enlist(node: NodeId, domain: string, name: string): void {
    const cell = this.#cells.get(name) ?? this.#addCell({ cell: name, domain, serial: 0, terms: [] });
    if (this.#cellOf.get(node) !== cell) this.remove(node);
    this.#cellOf.set(node, cell);
    cell.members.add(node);
    this.changed(node);
  }

  remove(node: NodeId): void {
    this.changed(node);
    this.#cellOf.get(node)?.members.delete(node);
    this.#cellOf.delete(node);
  }

  /** Something that bears on the node's rank is different. */
  changed(node: NodeId): void {
    const cell = this.#cellOf.get(node);
    if (cell) cell.rankAt = Math.min(cell.rankAt, this.#now + (cell.record.terms[0] ? RANK_AFTER_CHANGE_MS : 0));
  }

  /** A holder's addresses are part of what was handed out, so that needs a new version. */
  readdressed(node: NodeId): void {
    const cell = this.#cellOf.get(node);
    const [sitting] = cell?.record.terms ?? [];
    if (cell?.record.terms.some((term) => term.node === node)) this.#issue(cell, sitting);
  }

  /** A node's frames say that it follows `epoch`. If that epoch is its own, it is serving. */
  observed(node: NodeId, epoch: number): void {
    const cell = this.#cellOf.get(node);
    const rank = cell?.record.terms.findIndex((term) => term.node === node && term.epoch === epoch) ?? -1;
    if (!cell || rank < 0) return;
    if (rank > 0) {
      const sitting = cell.record.terms[0]!.node;
      if (this.#electorate.isUp(sitting) || this.#electorate.disqualification(node)) return;
      this.#seat(cell, { node, epoch }, "its predecessor failed while the collector was out of reach");
    }
    cell.unconfirmedSince = undefined;
  }

  /** The collector probed this node, and its agent did not answer. */
  unresponsive(node: NodeId): void {
    const cell = this.#cellOf.get(node);
    if (cell?.record.terms[0]?.node !== node || this.#now < cell.quietUntil) return;
    // When a cut heals, members may answer a moment before their aggregator does. That must not cost it its place.
    const wasBlind = cell.blind;
    cell.blind = this.#successors(cell, node).length === 0;
    if (!wasBlind) this.#replace(cell, "the aggregator stopped answering");
  }

  /** An operator's order. It gives the reason if it cannot be followed. */
  handover(from: NodeId, to: NodeId | undefined, cause: string): string | undefined {
    const cell = this.#cellOf.get(from);
    if (cell?.record.terms[0]?.node !== from) return "it is not an aggregator";
    if (to !== undefined && (to === from || !cell.members.has(to))) return "the successor must be one of its members";
    const obstacle = to === undefined ? undefined : this.#obstacle(to);
    if (obstacle) return `the successor cannot serve: ${obstacle}`;
    this.#rank(cell);
    const node = to ?? this.#successors(cell, from)[0];
    if (node === undefined) return "no other member can serve";
    this.#seat(cell, { node, epoch: this.#draw(cell) }, cause);
    return undefined;
  }

  tick(now: number): void {
    this.#now = now;
    const settled: Cell[] = [];
    for (const cell of this.#cells.values()) {
      if (now < cell.quietUntil) continue;
      const sitting = cell.record.terms[0];
      const due = now >= cell.rankAt;
      if (!sitting) {
        if (due) this.#rank(cell);
        if (due) this.#replace(cell, "the domain had no aggregator");
        continue;
      }
      const up = this.#electorate.isUp(sitting.node);
      const cause = cell.members.has(sitting.node)
        ? this.#electorate.disqualification(sitting.node)
        : "it left the domain";
      if (up) cell.blind = false;
      if (cause) {
        if (due) this.#rank(cell);
        if (!this.#replace(cell, `the aggregator cannot go on: ${cause}`)) this.#seat(cell, undefined, cause);
      } else if (up && now - (cell.unconfirmedSince ?? now) > CONFIRM_MS) {
        this.#benchedUntil.set(sitting.node, now + BENCH_MS);
        if (!this.#replace(cell, "the aggregator did not begin to serve")) cell.unconfirmedSince = now;
      } else if (up && due) settled.push(cell);
    }
    let ranked = 0;
    for (const cell of settled.sort((a, b) => a.rankAt - b.rankAt)) {
      this.#reviewSuccessors(cell);
      if ((ranked += cell.members.size) >= RANKED_PER_TICK) break;
    }
  }

  #reviewSuccessors(cell: Cell): void {
    this.#rank(cell);
    const [sitting, ...listed] = cell.record.terms;
    const successors = this.#successors(cell, sitting!.node);
    if (listed.map(({ node }) => node).join() !== successors.join()) this.#issue(cell, sitting);
  }

  #addCell(record: CellRecord): Cell {
    const cell = {
      record,
      members: new Set<NodeId>(),
      ranking: [],
      rankAt: 0,
      unconfirmedSince: undefined,
      blind: false,
      quietUntil: 0,
    };
    this.#cells.set(record.cell, cell);
    return cell;
  }

  #obstacle(node: NodeId): string | undefined {
    if (this.#now < (this.#benchedUntil.get(node) ?? 0)) return "it did not serve when it was last appointed";
    return this.#electorate.obstacle(node);
  }

  /** The lowest forecast first, and nodes with no history last. Ties keep their order, or go to the older node. */
  #rank(cell: Cell): void {
    const ranked = cell.ranking.map(({ node }) => node).filter((node) => cell.members.has(node));
    const load = ({ forecast }: Candidate): number => forecast?.forecast ?? Number.MAX_VALUE;
    cell.ranking = [...new Set([...ranked, ...cell.members])]
      .map((node) => ({ node, forecast: this.#electorate.forecast(node) }))
      .sort((a, b) => load(a) - load(b));
    cell.rankAt = this.#now + RANK_EVERY_MS;
  }

  #successors(cell: Cell, sitting: NodeId | undefined): NodeId[] {
    const nodes: NodeId[] = [];
    const unwell = new Set<NodeId>();
    // Members that joined since the last ranking stand behind it.
    for (const node of [...cell.ranking.map((candidate) => candidate.node), ...cell.members]) {
      const fit = node !== sitting && !nodes.includes(node) && cell.members.has(node) && !this.#obstacle(node);
      if (fit && this.#electorate.isUnwell(node)) unwell.add(node);
      else if (fit && nodes.push(node) === SUCCESSORS) break;
    }
    return nodes.length > 0 ? nodes : [...unwell].slice(0, SUCCESSORS);
  }

  #replace(cell: Cell, cause: string): boolean {
    const [node] = this.#successors(cell, cell.record.terms[0]?.node);
    if (node !== undefined) this.#seat(cell, { node, epoch: this.#draw(cell) }, cause);
    return node !== undefined;
  }

  #seat(cell: Cell, term: Term | undefined, cause: string): void {
    const outgoing = cell.record.terms[0]?.node;
    const forecasts = new Map(cell.ranking.map(({ node, forecast }) => [node, forecast]));
    const candidates = [...new Set([...forecasts.keys(), ...cell.members])]
      .filter((node) => cell.members.has(node))
      .map((node) => {
        const alarm = node !== term?.node && this.#electorate.isUnwell(node) ? "it has an alarm" : undefined;
        const leftOut = node === outgoing ? "it is the outgoing aggregator" : (this.#obstacle(node) ?? alarm);
        return { node, forecast: forecasts.get(node), leftOut };
      });
    Object.assign(cell, { unconfirmedSince: this.#now, blind: false, rankAt: this.#now + 2 * RANK_AFTER_CHANGE_MS });
    this.#issue(cell, term);
    this.#emit({ type: "elected", record: cell.record, cause, candidates });
  }

  /** Successors get fresh epochs with every version, since an older version may have promised theirs to another. */
  #issue(cell: Cell, sitting: Term | undefined): void {
    const before = cell.record.terms;
    const outgoing = before[0]?.node;
    const successors = sitting ? this.#successors(cell, sitting.node).filter((node) => node !== outgoing) : [];
    const terms = [...(sitting ? [sitting] : []), ...successors.map((node) => ({ node, epoch: this.#draw(cell) }))];
    cell.record = { ...cell.record, terms, serial: this.#draw(cell) };
    // A new ranking concerns only the holders, old and new. The aggregator passes it on to the rest at leisure.
    const holders = [...terms, ...before].map(({ node }) => node);
    const audience = new Set(outgoing === sitting?.node ? holders : [...holders, ...cell.members]);
    this.#emit({ type: "appoint", record: cell.record, audience, outgoing });
  }

  #draw({ record }: Cell): number {
    const next = (this.#counters.get(record.domain) ?? 0) + 1;
    this.#counters.set(record.domain, next);
    return next;
  }
}
