import { createHash } from "node:crypto";
import { forecast } from "../../shared/forecast.ts";
import type { Database } from "../storage/database.ts";
import type { JobRecord, JobState, NodeRecord, WorkerRecord } from "./records.ts";

const MOST_JOBS = 100_000;
const MOST_OUTPUT = 256 * 2 ** 20;
const PAST_RUNS = 20;
const CHUNKS_A_PAGE = 200;

export interface Chunk {
  id: number;
  /** Which of the job's workers printed it. */
  rank: number;
  text: string;
}

type Likeness = Pick<JobRecord, "type" | "user" | "workers" | "command">;

function likenessOf({ type, user, workers, command }: Likeness): string {
  return createHash("sha256")
    .update(JSON.stringify([type, user, workers, command]))
    .digest("base64")
    .slice(0, 16);
}

/** The queue's tables. Changes gather until `commit`, so that many requests share one wait for the disk. */
export class QueueStore {
  readonly #database: Database;
  readonly #changes = new Map<unknown, () => void>();
  #chunksSincePruning = 0;

  constructor(database: Database) {
    this.#database = database;
    database.migrate("jobs", [
      `CREATE TABLE jobs (id INTEGER PRIMARY KEY, state TEXT NOT NULL, likeness TEXT, ran_ms INTEGER, job TEXT NOT NULL) STRICT;
       CREATE INDEX jobs_by_state ON jobs (state, id);
       CREATE INDEX jobs_by_likeness ON jobs (likeness, id) WHERE likeness IS NOT NULL;
       CREATE TABLE job_output (
         id INTEGER PRIMARY KEY AUTOINCREMENT, job INTEGER NOT NULL, rank INTEGER NOT NULL, size INTEGER NOT NULL, text TEXT NOT NULL
       ) STRICT;
       CREATE INDEX job_output_by_job ON job_output (job, id, size);
       CREATE TABLE job_workers (id TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT;
       CREATE TABLE job_nodes (id TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT;`,
    ]);
  }

  get fault(): string | undefined {
    return this.#database.fault;
  }

  get hasChanges(): boolean {
    return this.#changes.size > 0;
  }

  /** Says whether all changes are on disk. If not, they are kept for the next call. */
  commit(): boolean {
    if (this.hasChanges && !this.#database.write(() => this.#changes.forEach((change) => change()))) return false;
    this.#changes.clear();
    return true;
  }

  saveJob(job: JobRecord): void {
    this.#changes.set(job.id, () => {
      const [likeness, ranMs] = job.state === "succeeded" ? [likenessOf(job), job.ended! - job.started!] : [null, null];
      const values = [job.id, job.state, likeness, ranMs, JSON.stringify(job)];
      this.#database.run("INSERT OR REPLACE INTO jobs VALUES (?, ?, ?, ?, ?)", ...values);
    });
  }

  deleteJob(id: number): void {
    this.#changes.set(id, () => this.#database.run("DELETE FROM jobs WHERE id = ?", id));
  }

  save(table: "job_workers" | "job_nodes", id: string, record: WorkerRecord | NodeRecord | undefined): void {
    this.#changes.set(`${table} ${id}`, () => {
      if (record) this.#database.run(`INSERT OR REPLACE INTO ${table} VALUES (?, ?)`, id, JSON.stringify(record));
      else this.#database.run(`DELETE FROM ${table} WHERE id = ?`, id);
    });
  }

  addOutput(job: number, rank: number, text: string): void {
    this.#chunksSincePruning++;
    this.#changes.set({}, () => {
      // As JSON, which keeps a NUL.
      this.#database.run(
        "INSERT INTO job_output VALUES (NULL, ?, ?, ?, ?)",
        job,
        rank,
        Buffer.byteLength(text) + 50,
        JSON.stringify(text),
      );
    });
  }

  all<Row>(table: "job_workers" | "job_nodes"): Row[] {
    return this.#database
      .all<{ record: string }>(`SELECT record FROM ${table}`)
      .map(({ record }) => JSON.parse(record) as Row);
  }

  lastId(): number {
    return Math.max(0, this.#database.get<{ id: number | null }>("SELECT max(id) AS id FROM jobs")?.id ?? 0);
  }

  /** With every desktop, since one that has failed is kept until its class is over. */
  openJobs(): JobRecord[] {
    return this.#jobs("state IN ('waiting', 'running') OR id < 0 ORDER BY abs(id)");
  }

  job(id: number): JobRecord | undefined {
    return this.#jobs("id = ?", id)[0];
  }

  /** The latest first. */
  list(states: readonly JobState[], user: string | undefined, limit: number): JobRecord[] {
    const where = "state = ? AND id > 0 AND (?2 IS NULL OR job ->> 'user' = ?2) ORDER BY id DESC LIMIT ?";
    const found = [...new Set(states)].flatMap((state) => this.#jobs(where, state, user ?? null, limit));
    return found.sort((a, b) => b.id - a.id).slice(0, limit);
  }

  output(job: number, after: number): Chunk[] {
    const sql = "SELECT id, rank, text FROM job_output WHERE job = ? AND id > ? ORDER BY id LIMIT ?";
    const chunks = this.#database.all<Chunk>(sql, job, after, CHUNKS_A_PAGE);
    return chunks.map(({ id, rank, text }) => ({ id, rank, text: JSON.parse(text) as string }));
  }

  /** The forecast of the same command's run time, with twice its usual error on top. */
  predictMs(job: Likeness): number | undefined {
    const sql = "SELECT ran_ms AS ms FROM jobs WHERE likeness = ? ORDER BY id DESC LIMIT ?";
    const past = this.#database.all<{ ms: number }>(sql, likenessOf(job), PAST_RUNS);
    const next = forecast(past.map(({ ms }) => Math.max(0, ms)).reverse());
    return next && Math.ceil(next.forecast + 2 * Math.sqrt(next.mse));
  }

  /** The oldest jobs go, and sooner than that their output. */
  prune(): void {
    const database = this.#database;
    const oldest = this.lastId() - MOST_JOBS;
    if (oldest <= 0 && this.#chunksSincePruning === 0) return;
    this.#chunksSincePruning = 0;
    database.writeLightly(() => {
      database.run("DELETE FROM jobs WHERE id BETWEEN 1 AND ? AND state NOT IN ('waiting', 'running')", oldest);
      database.run(
        `DELETE FROM job_output WHERE job <= max(?, coalesce((
           SELECT max(job) FROM (SELECT job, sum(sum(size)) OVER (ORDER BY job DESC) AS total FROM job_output GROUP BY job) WHERE total > ?
         ), 0)) AND job NOT IN (SELECT id FROM jobs WHERE state IN ('waiting', 'running'))`,
        oldest,
        MOST_OUTPUT,
      );
    });
  }

  #jobs(where: string, ...values: (string | number | null)[]): JobRecord[] {
    const rows = this.#database.all<{ job: string }>(`SELECT job FROM jobs WHERE ${where}`, ...values);
    return rows.map(({ job }) => JSON.parse(job) as JobRecord);
  }
}
