import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../../shared/refusal.ts";
import { asSelf } from "../../effectors/launcher.ts";
import { MOST_DISKS_A_QUESTION, readSmart, SMART_SERIES, type SmartAnswer } from "../../effectors/read-smart.ts";
import { askRootEffector } from "../../effectors/root-client.ts";
import { textOf } from "../../power/files.ts";
import { isChosen, NONE } from "../../../shared/probes/name-choice.ts";
import { NOTHING, type Reading } from "../probe.ts";
import { failureOf, InstanceReading, type ProbeSetting, type Reader } from "../readings.ts";
import { numberedIn } from "./attributes.ts";
import { DISK_NAME, gentleOptions, spins } from "./disks.ts";

/** Between rounds the probe repeats what it knows, so that a collector that restarts need not wait for the next. */
const ROUND_MS = 30 * 60_000;
/** A day. */
const ROUNDS_BETWEEN_LOOKS_AT_IDLE = 48;
const FIRST_ROUND_MS = 9000;

interface Disk {
  /** Its reads and writes when it was last asked. */
  traffic: string;
  askedIn: number;
  /** In the order of `SMART_SERIES`, once it has given any. */
  values?: number[];
}

/** The disks' own verdicts on their health, from smartctl. */
export function probe(setting: ProbeSetting): Reader {
  const { sysfs, config } = setting;
  const socket = process.env.WAKEHERD_EFFECTOR;
  const instances = new InstanceReading(setting, SMART_SERIES);
  const stop = new AbortController();
  let disks = new Map<string, Disk>();
  let underWay: Promise<void> | undefined;
  let trouble: string | undefined;
  let [runs, rounds] = [0, 0];

  function trafficOf(name: string): string {
    // Sectors, because the kernel may count smartctl's own commands as requests.
    const [, , read, , , , written] = (textOf(join(sysfs, "block", name, "stat")) ?? "").split(/\s+/);
    return `${read} ${written}`;
  }

  /** Asking restarts the timer after which some disks go to sleep, so one that nothing else uses is seldom asked. */
  function isDue(name: string, { traffic, askedIn }: Disk): boolean {
    return !spins(sysfs, name) || traffic !== trafficOf(name) || rounds - askedIn >= ROUNDS_BETWEEN_LOOKS_AT_IDLE;
  }

  function note(disk: Disk, figures: SmartAnswer[string] | undefined): void {
    // A sleeping disk stays as healthy as it was. Only its temperature goes out of date.
    const kept = (index: number): number => (figures?.asleep ? (disk.values?.[index] ?? NaN) : NaN);
    if (!figures && !disk.values) return;
    disk.values = SMART_SERIES.map((series, index) => figures?.[series] ?? (series === "celsius" ? NaN : kept(index)));
  }

  async function round(): Promise<void> {
    rounds++;
    const names = numberedIn(join(sysfs, "block"), DISK_NAME).filter(
      (name) => isChosen(config.disks, NONE, name) && gentleOptions(sysfs, name),
    );
    disks = new Map(names.map((name) => [name, disks.get(name) ?? { traffic: "", askedIn: rounds }]));
    const due = names.filter((name) => isDue(name, disks.get(name)!));
    trouble = undefined;
    while (due.length > 0 && !stop.signal.aborted) {
      const question = { readSmart: due.splice(0, MOST_DISKS_A_QUESTION) };
      const { status, reason, output } = await (socket
        ? askRootEffector(socket, question, stop.signal)
        : readSmart(question, asSelf, sysfs, stop.signal));
      if (status !== "done") throw new Error(reason);
      const answer = JSON.parse(output) as SmartAnswer;
      for (const name of question.readSmart) {
        note(Object.assign(disks.get(name)!, { traffic: trafficOf(name), askedIn: rounds }), answer[name]);
      }
    }
  }

  function report(): Reading {
    if (trouble) throw new Error(trouble);
    const known = [...disks].flatMap(([device, { values }]) => (values ? [{ device, values }] : []));
    if (known.length === 0) return NOTHING;
    const reading = instances.fill(known.map(({ device, values }) => [{ device }, values]));
    const failing = known.filter(({ values }) => values[0] === 1).map(({ device }) => device);
    reading.failure = failureOf(failing, "SMART foretells the failure of") ?? reading.failure;
    return reading;
  }

  return {
    read() {
      if (runs++ % Math.ceil(ROUND_MS / setting.periodMs) === 0) {
        underWay ??= round()
          .catch((error: unknown) => void (trouble = messageOf(error)))
          .finally(() => (underWay = undefined));
      }
      if (runs > 1) return report();
      return Promise.race([underWay, sleep(FIRST_ROUND_MS, undefined, { ref: false })]).then(report);
    },
    close: () => stop.abort(),
  };
}
