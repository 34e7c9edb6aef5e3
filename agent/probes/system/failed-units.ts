import { isChosen, NONE } from "../../../shared/probes/name-choice.ts";
import { MANAGER, openSystemBus, type SystemBus } from "../../services/system-bus.ts";
import { InstanceReading, type ProbeSetting, type Reader } from "../readings.ts";

const ANSWER_MS = 9000;
/** A unit that has recovered stays in the list this long, so that its alert is resolved and not withdrawn. */
const LINGER_RUNS = 10;

const LIST_FAILED = { ...MANAGER, member: "ListUnitsFiltered", signature: "as", body: [["failed"]] };

/** Asks systemd over one lasting connection, which needs no privilege and no process. */
export function probe(setting: ProbeSetting): Reader {
  const instances = new InstanceReading(setting, ["failed"], ["failed_units"]);
  const lastFailed = new Map<string, number>();
  let bus: SystemBus | undefined;
  let runs = 0;

  async function ask(): Promise<string[]> {
    if (!bus || bus.connection.stream.destroyed) bus = openSystemBus(ANSWER_MS);
    return (await bus.call<[name: string][]>(LIST_FAILED)).map(([name]) => name);
  }

  return {
    async read() {
      const failed = (await ask()).filter((unit) => isChosen(setting.config.units, NONE, unit));
      runs++;
      for (const unit of failed) lastFailed.set(unit, runs);
      for (const [unit, run] of lastFailed) {
        const isCrowdedOut = run < runs && lastFailed.size > instances.limit;
        if (isCrowdedOut || runs - run > LINGER_RUNS) lastFailed.delete(unit);
      }
      const units = [...lastFailed.keys()].sort();
      return instances.fill(
        units.map((unit) => [{ unit }, [Number(lastFailed.get(unit) === runs)]]),
        [failed.length],
      );
    },
    close: () => bus?.close(),
  };
}
