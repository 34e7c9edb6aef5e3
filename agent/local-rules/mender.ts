import { randomUUID } from "node:crypto";
import type { CommandResult } from "../../shared/action.ts";
import type { Alert, AlertEnding } from "../../shared/alert.ts";
import { formatDuration } from "../../shared/duration.ts";
import { MOST_REPORTED_FACTS, type Mandate, type Report } from "../../shared/rules/local.ts";
import type { Sample } from "../../shared/series.ts";
import type { ErrandContext } from "../errands.ts";
import type { Logbook, Try } from "./logbook.ts";
import { objectionTo, patienceFor, prohibition, servicesOf } from "./objection.ts";
import { Watch } from "./watch.ts";

/** The calm before a restart that the node's own guards refused is asked for again. */
const ASK_AGAIN_MS = 30_000;
/** A service that is starting has no reading, and gets this much longer. */
const LONGEST_START_MS = 900_000;
const UNFINISHED = "the agent ended before it could tell whether this helped";

/** One try: the restarts of one alert, and then the wait for their effect. */
interface Flight {
  alert: Alert;
  steps: { entry: Try; report: Report }[];
  /** When its last restart was done. */
  doneAt?: number;
  ending?: AlertEnding;
}

/** Restarts the services that local rules ask for, once the collector has been out of reach for long enough. */
export class Mender {
  readonly #context: Pick<ErrandContext, "duties" | "log">;
  readonly #book: Logbook;
  readonly #watch: Watch;
  readonly #reported: () => void;
  readonly #flights = new Set<Flight>();
  /** By alert: the refusals that were reported, and when it may ask again. */
  readonly #refused = new Map<string, { reasons: Set<string>; restUntil: number }>();
  #mandate: Mandate | undefined;
  #awayMs = 0;
  #closed = false;

  constructor(context: Pick<ErrandContext, "duties" | "log">, book: Logbook, reported: () => void) {
    this.#context = context;
    this.#book = book;
    this.#reported = reported;
    this.#watch = new Watch(
      context,
      () => book.now(),
      (alert, ending) => this.#ended(alert, ending),
    );
  }

  setMandate(mandate: Mandate | undefined, now: number): void {
    this.#mandate = mandate;
    this.#watch.setRules(mandate?.rules ?? [], now);
  }

  /** `awayMs` is how long the collector has been out of reach. */
  observe(samples: readonly Sample[], now: number, awayMs: number): void {
    this.#awayMs = awayMs;
    this.#watch.observe(samples, now);
    this.#decide();
  }

  /** The collector has been heard since the last frame. */
  heard(): void {
    this.#awayMs = 0;
  }

  close(): void {
    this.#closed = true;
  }

  #decide(): void {
    const { settling, alerts } = this.#watch;
    if (settling) return void settling.then(() => this.#decide());
    if (this.#closed || (alerts.size === 0 && this.#flights.size === 0)) return;
    const now = this.#book.now();
    for (const flight of this.#flights) this.#judge(flight, now);
    const mandate = this.#mandate;
    for (const { name, localAfterMs } of mandate?.rules ?? []) {
      if (this.#awayMs < localAfterMs) continue;
      for (const alert of alerts.values()) if (alert.rule === name) this.#consider(alert, mandate!, now);
    }
  }

  #consider(alert: Alert, mandate: Mandate, now: number): void {
    if (alert.state !== "firing" || now < (this.#refused.get(alert.key)?.restUntil ?? 0)) return;
    const services = servicesOf(alert);
    const isInTheWay = (flight: Flight): boolean => servicesOf(flight.alert).some((name) => services.includes(name));
    if ([...this.#flights].some(isInTheWay)) return;
    const objection = objectionTo({ alert, mandate, offer: this.#context.duties.offer, tries: this.#book.tries, now });
    if (objection === "wait") return;
    if (objection) return this.#refuse(alert, services[0]!, objection.refusal, 0);
    const flight = { alert, steps: [] };
    this.#flights.add(flight);
    this.#nextStep(flight);
  }

  #nextStep(flight: Flight): void {
    const { alert, steps } = flight;
    const { duties, log } = this.#context;
    const book = this.#book;
    const now = book.now();
    const service = servicesOf(alert)[steps.length];
    if (service === undefined) return void (flight.doneAt = now);
    const mandate = this.#mandate;
    const held = mandate ? prohibition({ alert, mandate, offer: duties.offer, now }) : "local rules were withdrawn";
    if (held) return this.#breakOff(flight, service, held);

    const report = this.#reportOf(alert, service, "failed", UNFINISHED);
    const { key } = report;
    const entry: Try = { key, service, by: "agent", endsAt: now + patienceFor(service, duties.offer, mandate) };
    const undo = (reason: string): void => {
      book.dropTry(key);
      book.dropReports([key]);
      book.unfinished.delete(key);
      book.save();
      this.#breakOff(flight, service, reason);
    };
    book.addTry(entry);
    book.addReport(report);
    book.unfinished.add(key);
    if (!book.save()) return undo("the try cannot be written to the agent's disk, so it could not be counted");

    log.warn(`the collector is out of reach, so the local rule ${alert.rule} restarts ${service}`);
    const answered = ({ status, reason }: CommandResult): void => {
      if (status === "running" || this.#closed) return;
      if (status === "refused" || status === "expired") return undo(reason);
      entry.endsAt = book.now() + patienceFor(service, duties.offer, mandate);
      steps.push({ entry, report });
      if (status === "done") this.#nextStep(flight);
      else this.#land(flight, "failed", reason);
    };
    duties.execute({ key, action: { type: "restart", service }, automatic: true }, false, answered);
  }

  #breakOff(flight: Flight, service: string, reason: string): void {
    this.#land(flight, "failed", "it was carried out, but another step of the same try went wrong");
    this.#refuse(flight.alert, service, reason, this.#book.now() + ASK_AGAIN_MS);
  }

  #judge(flight: Flight, now: number): void {
    const { alert, doneAt, ending, steps } = flight;
    if (doneAt === undefined) return;
    if (ending === "resolved") return this.#land(flight, "succeeded", "the alert has resolved");
    if (ending) return this.#land(flight, "failed", "its alert was withdrawn before it could show whether it helped");
    const deadline = Math.max(...steps.map(({ entry }) => entry.endsAt));
    const waited = (): string => formatDuration(now - doneAt);
    if (this.#watch.alerts.get(alert.key)?.state === "firing") {
      if (now >= deadline) this.#land(flight, "failed", `the alert is still firing after ${waited()}`);
    } else if (now >= deadline + LONGEST_START_MS) {
      this.#land(flight, "failed", `after ${waited()} no fresh data shows that the cause is gone`);
    }
  }

  #land(flight: Flight, outcome: Report["outcome"], reason: string): void {
    this.#flights.delete(flight);
    if (flight.steps.length === 0) return;
    const now = this.#book.now();
    for (const { entry, report } of flight.steps) {
      Object.assign(report, { outcome, reason });
      this.#book.unfinished.delete(report.key);
      entry.endsAt = outcome === "succeeded" && this.#isWanted(entry.service) ? Math.max(now, entry.endsAt) : now;
    }
    this.#book.save();
    this.#reported();
  }

  #isWanted(service: string): boolean {
    return [...this.#watch.alerts.values()].some((alert) => servicesOf(alert).includes(service));
  }

  #ended(alert: Alert, ending: AlertEnding): void {
    this.#refused.delete(alert.key);
    for (const flight of this.#flights) if (flight.alert.key === alert.key) flight.ending ??= ending;
    if (ending !== "resolved" || alert.firedAt === undefined) return;
    // Whoever made the try, it has shown its effect, unless another alert about the service is slower to clear.
    const now = this.#book.now();
    const mended = servicesOf(alert).filter((service) => !this.#isWanted(service));
    const shown = this.#book.tries.filter(({ service, endsAt }) => endsAt > now && mended.includes(service));
    for (const entry of shown) Object.assign(entry, { endsAt: now, helped: true });
    if (shown.length > 0) this.#book.save();
  }

  /** Reports each kind of refusal once for an alert. Reasons that differ only in their figures are of one kind. */
  #refuse(alert: Alert, service: string, reason: string, restUntil: number): void {
    const reasons = this.#refused.get(alert.key)?.reasons ?? new Set();
    if (this.#watch.alerts.has(alert.key)) this.#refused.set(alert.key, { reasons, restUntil });
    const kind = reason.replace(/\d\w*/g, "");
    if (reasons.has(kind)) return;
    reasons.add(kind);
    this.#context.log.warn(`the local rule ${alert.rule} does not restart ${service}: ${reason}`);
    this.#book.addReport(this.#reportOf(alert, service, "refused", reason));
    this.#book.save();
    this.#reported();
  }

  #reportOf({ rule, evidence }: Alert, service: string, outcome: Report["outcome"], reason: string): Report {
    const facts = evidence.slice(0, MOST_REPORTED_FACTS);
    return { key: randomUUID(), rule, service, time: this.#book.now(), outcome, reason, facts };
  }
}
