import { Temporal } from "temporal-polyfill";
import { DURATION_PATTERN, parseDuration } from "../../shared/duration.ts";
import type { NodeId } from "../../shared/node.ts";
import { Refusal } from "../../shared/refusal.ts";
import { parseTime } from "../../shared/time-text.ts";
import { nextTurn, turnIsOver } from "../history/turns.ts";
import type { Database } from "../storage/database.ts";

export const KEPT_DAYS = 400;

const AMOUNTS = ["onMs", "offMs", "unknownMs", "unratedMs", "configuredWh", "raplWh", "ipmiWh", "savedWh"] as const;

/** `unratedMs` is the part of `onMs` and `offMs` for which no watts were known. */
export type Tally = Record<(typeof AMOUNTS)[number], number>;

export interface Account {
  node: NodeId;
  name: string;
  /** Empty for a node in no pool. */
  pool: string;
}

export const GROUPINGS = ["pool", "node", "day", "month"] as const;
export type Grouping = (typeof GROUPINGS)[number];
const KEYS = { pool: "pool", node: "name", day: "day", month: "substr(day, 1, 7)" };

export function emptyTally(): Tally {
  return Object.fromEntries(AMOUNTS.map((amount) => [amount, 0])) as Tally;
}

export function addTo(sum: Tally, part: Tally): Tally {
  for (const amount of AMOUNTS) sum[amount] += part[amount];
  return sum;
}

export function dateAt(time: number, timeZone: string): Temporal.PlainDate {
  return Temporal.Instant.fromEpochMilliseconds(Math.floor(time)).toZonedDateTimeISO(timeZone).toPlainDate();
}

/** The local date in `2027-03-01`, or in an age such as `7d`. */
export function parseDay(text: string, now: number, timeZone: string): string {
  if (DURATION_PATTERN.test(text)) return dateAt(now - parseDuration(text), timeZone).toString();
  const time = parseTime(text);
  if (time % 86_400_000 !== 0) throw new Refusal("energy is kept by the day; write a date, such as 2027-03-01, or 7d");
  return dateAt(time, "UTC").toString();
}

const ADD = `INSERT INTO energy VALUES (?, ?, ?, ?, ${AMOUNTS.map(() => "?").join()})
  ON CONFLICT DO UPDATE SET name = excluded.name, ${AMOUNTS.map((each) => `${each} = ${each} + excluded.${each}`).join()}`;

/** Time and energy by node and local day. */
export class EnergyBook {
  /** Unix ms up to which all time is accounted for. It is stored with the amounts, so a crash shows as a gap. */
  until: number | undefined;
  /** What each node has been measured to draw while idle. */
  readonly idleWatts = new Map<NodeId, number>();
  readonly #database: Database;
  readonly #unsaved = new Map<string, Map<NodeId, { account: Account; tally: Tally }>>();

  constructor(database: Database) {
    this.#database = database;
    database.migrate("energy", [
      `CREATE TABLE energy (
         day TEXT NOT NULL, node INTEGER NOT NULL, pool TEXT NOT NULL, name TEXT NOT NULL,
         onMs REAL NOT NULL, offMs REAL NOT NULL, unknownMs REAL NOT NULL, unratedMs REAL NOT NULL,
         configuredWh REAL NOT NULL, raplWh REAL NOT NULL, ipmiWh REAL NOT NULL, savedWh REAL NOT NULL,
         PRIMARY KEY (day, node, pool)
       ) STRICT, WITHOUT ROWID;
       CREATE TABLE energy_meter (id INTEGER PRIMARY KEY, until REAL NOT NULL, idle_watts TEXT NOT NULL) STRICT;`,
    ]);
    const meter = database.get<{ until: number; idle_watts: string }>("SELECT until, idle_watts FROM energy_meter");
    this.until = meter?.until;
    if (meter) this.idleWatts = new Map(JSON.parse(meter.idle_watts) as [NodeId, number][]);
  }

  /** The amounts to add to. */
  tally(day: string, account: Account): Tally {
    let entries = this.#unsaved.get(day);
    if (!entries) this.#unsaved.set(day, (entries = new Map()));
    let entry = entries.get(account.node);
    if (!entry) entries.set(account.node, (entry = { account, tally: emptyTally() }));
    return entry.tally;
  }

  /** What the disk does not take stays in memory for the next time. */
  save(): void {
    const { until } = this;
    if (until === undefined) return;
    const database = this.#database;
    const saved = database.write(() => {
      for (const [day, entries] of this.#unsaved) {
        for (const { account, tally } of entries.values()) {
          database.run(ADD, day, account.node, account.pool, account.name, ...AMOUNTS.map((amount) => tally[amount]));
        }
      }
      database.run("INSERT OR REPLACE INTO energy_meter VALUES (1, ?, ?)", until, JSON.stringify([...this.idleWatts]));
      database.run("DELETE FROM energy WHERE day < ?", dateAt(until, "UTC").subtract({ days: KEPT_DAYS }).toString());
    });
    if (saved) this.#unsaved.clear();
  }

  /** Sums over the days from `first` to `last`, both included. A day at a time, so that a year never stalls the collector. */
  async sums(first: string, last: string, by: Grouping, nodes?: readonly NodeId[]): Promise<Map<string, Tally>> {
    this.save();
    const ofNodes = nodes ? "node IN (SELECT value FROM json_each(?))" : "? IS NULL";
    const ofDay = `SELECT ${KEYS[by]} AS key, ${AMOUNTS.map((amount) => `sum(${amount}) AS ${amount}`).join()}
      FROM energy WHERE day = ? AND ${ofNodes} GROUP BY key`;
    const ids = nodes ? JSON.stringify(nodes) : null;
    const dayFrom = (comparison: ">" | ">=", day: string): string | null =>
      this.#database.get<{ day: string | null }>(`SELECT min(day) AS day FROM energy WHERE day ${comparison} ?`, day)!
        .day;
    const sums = new Map<string, Tally>();
    for (let day = dayFrom(">=", first); day !== null && day <= last; day = dayFrom(">", day)) {
      for (const part of this.#database.all<Tally & { key: string }>(ofDay, day, ids)) {
        sums.set(part.key, addTo(sums.get(part.key) ?? emptyTally(), part));
      }
      if (turnIsOver()) await nextTurn();
    }
    return sums;
  }
}
