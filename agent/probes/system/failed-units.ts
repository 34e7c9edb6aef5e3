import { systemBus, type MessageBus } from "@homebridge/dbus-native";
import { isChosen, NONE } from "../../../shared/probes/name-choice.ts";
import { InstanceReading, type ProbeSetting, type Reader } from "../readings.ts";

const ANSWER_MS = 9000;
/** A unit that has recovered stays in the list this long, so that its alert is resolved and not withdrawn. */
const LINGER_RUNS = 10;

const LIST_FAILED = {
  destination: "org.freedesktop.systemd1",
  path: "/org/freedesktop/systemd1",
  interface: "org.freedesktop.systemd1.Manager",
  member: "ListUnitsFiltered",
  signature: "as",
  body: [["failed"]],
};

/** Asks systemd over one lasting connection, which needs no privilege and no process. */
export function probe(setting: ProbeSetting): Reader {
  const instances = new InstanceReading(setting, ["failed"], ["failed_units"]);
  const lastFailed = new Map<string, number>();
  let bus: MessageBus | undefined;
  let runs = 0;

  function ask(): Promise<string[]> {
    if (!bus || bus.connection.stream.destroyed) {
      bus = systemBus();
      const { connection } = bus;
      connection.on("error", () => connection.stream.destroy());
    }
    const { stream } = bus.connection;
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => stream.destroy(), ANSWER_MS);
      const closed = (): void => {
        clearTimeout(timer);
        reject(new Error("the system bus does not answer"));
      };
      stream.once("close", closed);
      bus!.invoke(LIST_FAILED, (error, units: [name: string][]) => {
        clearTimeout(timer);
        stream.off("close", closed);
        if (error) reject(new Error(`the system bus refused: ${String(error.message)}`));
        else resolve(units.map(([name]) => name));
      });
    });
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
    close: () => void bus?.connection.stream.destroy(),
  };
}
