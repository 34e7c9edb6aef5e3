import { isPowerAction, type CommandResult } from "../../shared/action.ts";
import type { Alert, AlertEnding } from "../../shared/alert.ts";
import type { NodeId } from "../../shared/node.ts";
import { admit } from "./admit.ts";
import { Budgets } from "./budgets.ts";
import type { Ground, Pause } from "./checks.ts";
import type { GateConfig } from "./config.ts";
import { Cordons, hasLapsed } from "./cordons.ts";
import { Flights } from "./flights.ts";
import { fly, newFlight, SILENCE_MS } from "./fly.ts";
import { newJob, type Job } from "./job.ts";
import { Jobs } from "./jobs.ts";
import { actionsIn } from "./kinds/list.ts";
import { land } from "./land.ts";
import { watchLeftStopped } from "./left-stopped.ts";
import { Silences } from "./silences.ts";
import { Stagger, STAGGER_TICK_MS } from "./stagger.ts";
import { StormBrake } from "./storm.ts";
import { TryBook } from "./try-book.ts";
import { Effects, endAlarm, Turn } from "./turn.ts";
import { Undecided } from "./undecided.ts";
import { savedAs, type Moment, type Save, type Saved, type World } from "./world.ts";

export const SWEEP_MS = 1000;
/** The time that agents get to find a collector that has restarted. */
const RECONNECT_MS = 60_000;
/** How long a command may go on saying that it is running, beyond its own time limit. */
const LONGEST_RUN_MS = 3_600_000;

export interface GateSetup {
  config: GateConfig;
  timeZone: string;
  world: World;
  /** What earlier runs saved, and the alerts that they left open. */
  saved: Saved;
  alerts: Iterable<Alert>;
  /** Starts each command's key. No other run may have used it, not even one whose database was lost. */
  run: string;
  now: number;
}

/**
 * The decider for every action. It has no clock, disk or socket: tell it what happened, call `decide`, and carry out
 * the effects that it returns.
 */
export class Gate implements Ground {
  readonly config: GateConfig;
  readonly world: World;
  readonly silences: Silences;
  readonly storm: StormBrake;
  readonly budgets: Budgets;
  readonly cordons: Cordons;
  readonly tries: TryBook;
  readonly flights: Flights;
  readonly stagger: Stagger;
  readonly undecided: Undecided;
  readonly jobs = new Jobs();
  pause: Pause | undefined;
  readonly #run: string;
  #effects = new Effects();
  #lastKey = 0;
  #lastEntry: number;
  #sweepAt = 0;
  #staggerAt = 0;

  constructor({ config, timeZone, world, saved, alerts, run, now }: GateSetup) {
    const save: Save = (key, value) => this.#effects.saves.set(key, value);
    this.config = config;
    this.world = world;
    this.silences = new Silences(config.maintenance, timeZone, saved, save);
    this.storm = new StormBrake(config.stormBrake, saved, save);
    this.cordons = new Cordons(saved, save);
    this.budgets = new Budgets(config.budgets, world, this.cordons);
    this.tries = new TryBook(saved, save, now);
    this.flights = new Flights(this.budgets);
    this.stagger = new Stagger(world);
    this.undecided = new Undecided(save);
    this.pause = saved.get("pause") as Pause | undefined;
    this.#run = run;
    this.#lastEntry = (saved.get("last-entry") as number | undefined) ?? 0;
    for (const node of world.nodes()) this.storm.nodeChanged(node.id, node, now);
    const open = new Map([...alerts].map((alert) => [alert.key, alert]));
    for (const alert of open.values()) this.storm.alertChanged(alert, true);
    for (const [node, cordons] of this.cordons.all()) {
      const orphans = cordons.filter(({ alert, ended }) => alert !== undefined && !ended && !open.has(alert));
      for (const { alert } of orphans) this.cordons.alertChanged(node, alert!, "withdrawn");
      if (!world.node(node)) this.cordons.forget(node);
    }
    for (const [, job] of savedAs<Job>(saved, "job")) this.#restore(job, open, now);
    for (const job of this.undecided.restore(saved)) this.jobs.add(job);
  }

  newKey(): string {
    return `${this.#run}-${++this.#lastKey}`;
  }

  /** The means to decide something outside `decide`, which hands the effects on with its own. */
  turn(moment: Moment): Turn {
    return new Turn(moment, this.#effects, () => {
      this.#effects.saves.set("last-entry", ++this.#lastEntry);
      return String(this.#lastEntry);
    });
  }

  alertChanged(alert: Alert): void {
    this.storm.alertChanged(alert, true);
    const { key, rule, firedAt, level, message, evidence, plan } = alert;
    const confirmed = alert.state === "firing";
    if (confirmed) this.cordons.alertChanged(alert.node, key, undefined);
    const job = this.jobs.ofAlert(key);
    if (job?.cause) {
      const isSame = job.cause.firedAt === firedAt && job.cause.level === level;
      if (isSame && JSON.stringify(job.plan) === JSON.stringify(plan)) {
        Object.assign(job.cause, { confirmed, message, evidence });
        return this.jobs.wake([job]);
      }
      this.#endCause(job, "withdrawn");
    }
    const node = alert.node === undefined ? undefined : this.world.node(alert.node);
    if (!confirmed || !node || !plan?.steps.length || (level !== "act" && level !== "advise")) return;
    const cause = { key, rule, firedAt, level, message, evidence, confirmed };
    this.jobs.add(newJob({ id: this.newKey(), node: node.id, nodeName: node.name, plan, cause }));
  }

  alertEnded(alert: Alert, ending: AlertEnding): void {
    this.storm.alertChanged(alert, false);
    // One that ends without having fired again says nothing new about the node.
    if (alert.firedAt !== undefined) this.cordons.alertChanged(alert.node, alert.key, ending);
    const job = this.jobs.ofAlert(alert.key);
    if (job) this.#endCause(job, ending);
  }

  /** A node was added or removed, or changed in anything but its readings. */
  nodeChanged(id: NodeId, now: number): void {
    const node = this.world.node(id);
    this.storm.nodeChanged(id, node, now);
    if (!node) this.cordons.forget(id);
    for (const job of this.jobs.on(id)) job.nodeName = node?.name ?? job.nodeName;
    this.jobs.wake(this.jobs.on(id));
  }

  /** Says whether any try is waiting for this node's readings. */
  readingsCame(id: NodeId): boolean {
    const flying = this.flights.on(id);
    if (flying) this.jobs.wake(flying);
    return flying !== undefined;
  }

  answered(id: NodeId, result: CommandResult, now: number): void {
    for (const job of this.flights.on(id) ?? []) {
      const flight = job.flight!;
      if (flight.phase !== "sent" || flight.key !== result.key) continue;
      if (result.status === "running") {
        const limits = this.world.node(id)?.offer.commands.map(({ timeoutMs }) => timeoutMs) ?? [];
        const isSwitched = isPowerAction(flight.steps[flight.index]!);
        const latest = isSwitched ? Infinity : flight.since + Math.max(0, ...limits) + LONGEST_RUN_MS;
        flight.deadline = Math.min(now + SILENCE_MS, latest);
      } else flight.answer ??= result;
      this.jobs.wake([job]);
    }
  }

  setPause(pause: Pause | undefined): void {
    this.pause = pause;
    this.#effects.saves.set("pause", pause);
    this.#sweepAt = 0;
  }

  /** It looks at no more than `most` jobs. The others keep their places, and the effects say that it is `unfinished`. */
  decide(moment: Moment, most = Infinity): Effects {
    const turn = this.turn(moment);
    const effects = this.#effects;
    if (moment.wall >= (this.pause?.until ?? Infinity)) {
      this.setPause(undefined);
      effects.news.push("the pause of all actions has run out");
    }
    effects.hush = this.silences.changed(moment.wall);
    const released = this.storm.update(moment.now, effects.news);
    const sweep = released || effects.hush || moment.now >= this.#sweepAt;
    this.budgets.newTurn(sweep);
    if (sweep) {
      this.#sweepAt = moment.now + SWEEP_MS;
      this.#resumeNodes();
      this.jobs.wakeAll();
    }
    if (moment.now >= this.#staggerAt) {
      this.#staggerAt = moment.now + STAGGER_TICK_MS / 2;
      this.jobs.wake(this.stagger.fronts(this.jobs.staggered()));
    }
    let left = most;
    for (const job of this.jobs.due(() => this.flights.placesTaken < this.config.concurrency)) {
      this.#advance(turn, job);
      if (--left === 0) break;
    }
    effects.unfinished = left === 0;
    this.#effects = new Effects();
    return effects;
  }

  /** Lifting a rule's cordon is an action like any other, so a pause or a silence holds it back. */
  #resumeNodes(): void {
    const resumes = ({ schedule, plan, over }: Job): boolean =>
      !over && Boolean(schedule) && plan.steps[0]!.type === "uncordon";
    for (const [node, cordons] of this.cordons.all()) {
      const by = cordons.find(hasLapsed)?.by;
      if (by === undefined || [...this.jobs.on(node)].some(resumes)) continue;
      const wish = {
        plan: { steps: [{ type: "uncordon" as const }], escalation: [] },
        schedule: { by, reason: "its alert has resolved" },
      };
      this.jobs.add(newJob({ id: this.newKey(), node, nodeName: this.world.node(node)!.name, ...wish }));
    }
  }

  #advance(turn: Turn, job: Job): void {
    this.undecided.remove(job);
    if (!job.flight && admit(this, turn, job)) {
      job.flight = newFlight(job, turn.now);
      this.flights.add(job);
      this.stagger.take(this.world.node(job.node)!, actionsIn(job.flight.steps), turn.now);
    }
    const node = this.world.node(job.node);
    const landing = job.flight && (node ? fly({ ground: this, turn, job, flight: job.flight, node }) : lose(turn, job));
    if (landing) {
      if (this.flights.remove(job)) this.jobs.wakeOverBudget();
      land(this, turn, job, landing, this.jobs.on(job.node));
      this.jobs.wake(this.jobs.on(job.node));
    }
    watchLeftStopped(this.world, turn, job);
    this.jobs.file(job);
    if (job.flight || job.leftStopped || !job.over || (job.cause && !job.cause.ended)) return;
    this.jobs.remove(job);
    turn.effects.saves.set(`job ${job.id}`, undefined);
  }

  #endCause(job: Job, ending: AlertEnding): void {
    job.cause!.ended = ending;
    endAlarm(this.#effects, job.cause!.key, ending);
    this.#effects.saves.set(`job ${job.id}`, job);
    this.jobs.wake([job]);
  }

  #restore(job: Job, open: ReadonlyMap<string, Alert>, now: number): void {
    const { cause, flight } = job;
    this.jobs.add(job);
    job.restUntil = 0;
    // A controller works out afresh what it wants, and that may be the opposite by now.
    if (job.schedule) job.schedule.lapse ??= "the collector restarted before it began";
    if (cause) cause.confirmed = false;
    if (cause && !cause.ended && !open.has(cause.key)) this.#endCause(job, "withdrawn");
    if (!flight) return;
    // What was decided before is only asked about, never sent anew, and the time that nobody watched does not count.
    const deadline = now + Math.max(flight.deadline - flight.since, RECONNECT_MS);
    Object.assign(flight, { since: now, deadline, expiresAt: 0, askAt: 0, doneAt: Math.min(flight.doneAt, now) });
    this.flights.add(job);
  }
}

function lose(turn: Turn, job: Job): "ran" {
  for (const entry of job.flight!.entries.filter(({ outcome }) => outcome === "pending")) {
    turn.note(job, entry, { outcome: "failed", code: "removed", reason: "the node was removed" });
  }
  return "ran";
}
