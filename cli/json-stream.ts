import { jsonText } from "./output.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Prints one JSON array as its items come, and closes it however the command ends. Gives the printer of an item. */
export function startJsonArray(): (item: unknown) => void {
  let before = "[\n";
  const end = (): string => (before === "[\n" ? "[]\n" : "\n]\n");
  const onExit = (): void => void process.stdout.write(end());
  process.once("exit", onExit);
  const onSignal = (signal: NodeJS.Signals): void => {
    process.off("exit", onExit);
    for (const each of SIGNALS) process.off(each, onSignal);
    process.stdout.write(end(), () => process.kill(process.pid, signal));
    before = "";
  };
  for (const signal of SIGNALS) process.on(signal, onSignal);
  return (item) => {
    if (!before) return;
    process.stdout.write(`${before}${jsonText(item)}`);
    before = ",\n";
  };
}
