import * as z from "zod";
import { iso } from "../../shared/time-text.ts";
import { isoOrNull, timeShape } from "../api/shapes.ts";
import type { Queue } from "./queue.ts";
import { JOB_STATES, type JobRecord } from "./records.ts";

const MOST_WORKERS_LISTED = 1000;
const text = z.string();
const time = timeShape.nullable();

export const jobShape = z
  .object({
    id: z.int(),
    state: z.enum(JOB_STATES),
    worker: text.describe("Its worker type"),
    workers: z.int(),
    user: text,
    command: z.array(text).nullable().describe("It takes the scope jobs"),
    estimateSeconds: z.number(),
    submitted: timeShape,
    deadline: timeShape,
    predictedFinish: time.describe("null once it has ended, and while the nodes have no room for it"),
    started: time,
    ended: time,
    late: z.boolean(),
    rerun: z.boolean(),
    runs: z.int(),
    nodes: z.array(text),
    workerIds: z.array(text),
    status: z.int().nullable().describe("Its exit status"),
    reason: text.nullable(),
  })
  .meta({ id: "Job" });

export const workersShape = z.object({
  types: z.array(
    z.object({
      name: text,
      pool: text,
      cores: z.number(),
      deadlineSeconds: z.number(),
      nodes: z.int().describe("How many allow it and can be used"),
      waiting: z.int().describe("Jobs"),
      running: z.int(),
    }),
  ),
  workers: z
    .array(
      z.object({
        id: text,
        type: text,
        node: text,
        user: text,
        state: text,
        since: timeShape,
        job: z.int().nullable(),
        jobsRun: z.int(),
      }),
    )
    .describe(`The first ${MOST_WORKERS_LISTED}`),
});

const seatShape = z.object({
  seat: z.int(),
  state: z.enum(["booked", "no room", "starting", "ready", "failed"]),
  node: text.nullable(),
  address: text.nullable().describe("It may hold a password, and so takes the scope jobs"),
  reason: text.nullable(),
});

export const desktopsShape = z.array(
  z.object({
    pool: text,
    title: text,
    room: text,
    worker: text,
    image: text,
    start: timeShape,
    end: timeShape,
    seats: z.array(seatShape),
  }),
);

export type JobJson = z.infer<typeof jobShape>;
export type WorkersJson = z.infer<typeof workersShape>;
export type DesktopsJson = z.infer<typeof desktopsShape>;

export function jobJson({ ledger }: Queue, record: JobRecord, showsCommand: boolean): JobJson {
  const { id, state, type, workers, user, deadline, ended, rerun, runs, nodes, workerIds } = record;
  const job = ledger.jobs.get(id)?.job;
  const hasNoRoom = job?.finish === Infinity;
  return {
    id,
    state,
    worker: type,
    workers,
    user,
    command: showsCommand ? record.command : null,
    estimateSeconds: record.estimateMs / 1000,
    submitted: iso(record.submitted),
    deadline: iso(deadline),
    predictedFinish: isoOrNull(state === "running" ? job?.on[0]?.until : job?.finish),
    started: isoOrNull(record.started),
    ended: isoOrNull(ended),
    late: (ended ?? Date.now()) > deadline,
    rerun,
    runs,
    nodes,
    workerIds,
    status: record.status ?? null,
    reason: record.reason ?? (hasNoRoom ? "the nodes that can be used have no room for it" : null),
  };
}

export function workersJson({ ledger, setup }: Queue): WorkersJson {
  const jobs = [...ledger.jobs.values()].map(({ record }) => record).filter(({ seat }) => !seat);
  const types = [...setup.workers.values()].map((type) => {
    const { name, pool, cores } = type;
    const nodes = [...ledger.schedulerOf({ type }).floor.hosts.values()].filter(
      (host) => host.state !== "unusable" && host.types.includes(name),
    ).length;
    const count = (state: string): number => jobs.filter((job) => job.type === name && job.state === state).length;
    return {
      name,
      pool,
      cores,
      deadlineSeconds: type.deadline / 1000,
      nodes,
      waiting: count("waiting"),
      running: count("running"),
    };
  });
  const all = [...ledger.workers.values()].flatMap((onNode) => [...onNode.values()]);
  const workers = all
    .slice(0, MOST_WORKERS_LISTED)
    .map(({ record: { id, type, node, user, since, task, jobsRun }, worker }) => {
      const state = worker?.state === "idle" ? "warm" : (worker?.state ?? "lost");
      return { id, type, node, user, state, since: iso(since), job: task && task.job > 0 ? task.job : null, jobsRun };
    });
  return { types, workers };
}

function seatJson(
  { ledger }: Queue,
  { id, seat, state, reason }: JobRecord,
  showsAddress: boolean,
): z.infer<typeof seatShape> {
  const live = ledger.jobs.get(id);
  const ready = live && state === "running" ? ledger.workersOf(live)[0]?.record : undefined;
  if (ready) {
    const address = (showsAddress && ready.address) || null;
    return { seat: seat!.number, state: "ready", node: ready.node, address, reason: null };
  }
  const worker = live?.job.on[0];
  const waits = seat!.from > Date.now() ? "booked" : worker && worker.after.length === 0 ? "starting" : "no room";
  return {
    seat: seat!.number,
    state: live ? waits : "failed",
    node: worker?.host.name ?? null,
    address: null,
    reason: reason ?? null,
  };
}

/** The soonest class first. */
export function desktopsJson(queue: Queue, showsAddresses: boolean): DesktopsJson {
  const classes = new Map<string, DesktopsJson[number]>();
  const records = [...queue.desktops.records.values()].sort(
    (a, b) => a.seat!.start - b.seat!.start || a.seat!.number - b.seat!.number,
  );
  for (const record of records) {
    const { class: key, title, room, image, start } = record.seat!;
    const pool = queue.setup.workers.get(record.type)?.pool ?? "";
    if (!classes.has(key)) {
      classes.set(key, {
        pool,
        title,
        room,
        worker: record.type,
        image,
        start: iso(start),
        end: iso(record.deadline),
        seats: [],
      });
    }
    classes.get(key)!.seats.push(seatJson(queue, record, showsAddresses));
  }
  return [...classes.values()];
}
