import { isPowerAction, type AnyAction, type CommandResult, type PowerAction } from "../../shared/action.ts";
import type { NodeId } from "../../shared/node.ts";
import { callOff, objectionTo } from "./admit.ts";
import { refuse } from "./checks.ts";
import type { Driver } from "./driver.ts";
import { secondThought } from "./fly.ts";
import { newJob, type Job, type Schedule } from "./job.ts";
import { Silences } from "./silences.ts";
import type { Switchboard } from "./switchboard.ts";
import { Effects, Turn, type Note } from "./turn.ts";
import type { GateNode } from "./world.ts";

type Scheduled = Extract<PowerAction, { type: "wake" | "shutdown" }>;

/** Checks write nothing down, and a pool has them run for each of its nodes at every turn. */
const NO_EFFECTS = new Effects();
const noId = (): string => "";

function jobFor(id: string, node: GateNode, action: AnyAction, schedule: Schedule): Job {
  return newJob({ id, node: node.id, nodeName: node.name, plan: { steps: [action], escalation: [] }, schedule });
}

/** The gate as the switchboard and the controllers behind it see it. */
export class Scheduler {
  readonly #driver: Driver;
  readonly #coming: Silences;

  constructor(driver: Driver, timeZone: string) {
    this.#driver = driver;
    this.#coming = new Silences(driver.gate.config.maintenance, timeZone, new Map(), () => {});
  }

  connect(switchboard: Switchboard): void {
    this.#driver.switchboard = switchboard;
  }

  /** The request waits in the gate until it passes or is withdrawn. It takes the place of one for the opposite. */
  request(node: GateNode, action: Scheduled, by: string, reason: string): void {
    const { gate } = this.#driver;
    const isSame = (job: Job): boolean => job.schedule?.lapse === undefined && job.plan.steps[0]!.type === action.type;
    if (this.#scheduled(node.id).some(isSame)) return;
    this.withdraw(node.id);
    gate.jobs.add(jobFor(gate.newKey(), node, action, { by, reason }));
    this.#driver.decideSoon();
  }

  /** What is in flight is still called off if its order has not been given yet. */
  withdraw(node: NodeId): void {
    for (const job of this.#scheduled(node)) this.#lapse(job);
  }

  /** Asks once for a named command, which waits in the gate as a wake does. Returns the function that withdraws it. */
  run(node: GateNode, command: string, by: string, reason: string): () => void {
    const { gate } = this.#driver;
    const job = jobFor(gate.newKey(), node, { type: "run", command }, { by, reason });
    gate.jobs.add(job);
    this.#driver.decideSoon();
    return () => {
      if (!job.over) this.#lapse(job);
    };
  }

  /** What a controller has asked for, or else what is in flight on anybody's word. */
  underway(node: NodeId): Scheduled["type"] | undefined {
    if (!this.#driver.gate.jobs.hasAnyOn(node)) return undefined;
    const asked = this.#scheduled(node).find(({ schedule }) => schedule!.lapse === undefined)?.plan.steps[0];
    const flying = [...(this.#driver.gate.flights.on(node) ?? [])].map(({ flight }) => flight!.steps[flight!.index]);
    const step = asked ?? flying.find((each) => each && isPowerAction(each));
    return step && (step.type === "shutdown" ? "shutdown" : "wake");
  }

  /** What a request would wait for now, other than itself. */
  obstacle(node: GateNode, action: Scheduled): Pick<Note, "code" | "reason"> | undefined {
    const { gate } = this.#driver;
    for (const { flight } of gate.flights.on(node.id) ?? []) {
      if (flight!.steps[flight!.index]?.type === action.type) return undefined;
    }
    const turn = new Turn(this.#driver.moment(), NO_EFFECTS, noId);
    const note = objectionTo(gate, turn, jobFor("", node, action, { by: "", reason: "" }));
    return note && { code: note.code, reason: note.reason };
  }

  /** Whether a wake may be left with agents for a time (Unix ms) at which the gate may not be there to be asked. */
  allowsUnwatched(node: GateNode, at: number): boolean {
    const { pause, config, silences } = this.#driver.gate;
    if (!node.approved || node.protected || config.dryRun || (pause && (pause.until ?? Infinity) > at)) return false;
    const isSilenced = silences.covering(Date.now(), undefined, node)?.code === "silenced";
    return !isSilenced && !this.#coming.covering(at, undefined, node);
  }

  secondThought(id: NodeId, key: string): string | undefined {
    const { gate } = this.#driver;
    const job = [...(gate.flights.on(id) ?? [])].find(({ flight }) => flight!.key === key);
    const node = gate.world.node(id);
    if (!job || !node) return "the gate no longer waits for it";
    return secondThought({ ground: gate, turn: gate.turn(this.#driver.moment()), job, flight: job.flight!, node });
  }

  answered(node: NodeId, result: CommandResult): void {
    this.#driver.gate.answered(node, result, this.#driver.moment().now);
    this.#driver.decideSoon();
  }

  #lapse(job: Job): void {
    const { gate } = this.#driver;
    job.schedule!.lapse = `${job.schedule!.by} no longer asks for it`;
    if (!job.flight) callOff(gate.turn(this.#driver.moment()), job, refuse("lapsed", job.schedule!.lapse));
    gate.jobs.wake([job]);
    this.#driver.decideSoon();
  }

  /** The wakes and shutdowns that controllers have asked for. */
  #scheduled(node: NodeId): Job[] {
    return [...this.#driver.gate.jobs.on(node)].filter(
      ({ schedule, over, plan }) => schedule && !over && isPowerAction(plan.steps[0]!),
    );
  }
}
