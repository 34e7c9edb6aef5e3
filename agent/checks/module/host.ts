// The entry of dist/module-host.js, which runs one probe module in a process of its own. See protocol.ts.
import { createInterface } from "node:readline";
import { MARK, type FromModule, type ToModule } from "./protocol.ts";

type ModuleProbe = (context: { options: unknown; readFile(path: string): Promise<string> }) => unknown;

const write = process.stdout.write.bind(process.stdout);
const send = (message: FromModule): void => void write(`\n${MARK}${JSON.stringify(message)}\n`);
const waiting: ((answer: Extract<ToModule, { file: unknown }>["file"]) => void)[] = [];
let loaded: Promise<{ probe: ModuleProbe; options: unknown }> | undefined;

// Node's permission model does not cover signals, and SIGUSR1 opens a debugger in another Node.
for (const name of ["kill", "_kill", "_debugProcess"]) Reflect.deleteProperty(process, name);

function readFile(path: string): Promise<string> {
  send({ readFile: String(path) });
  return new Promise((resolve, reject) => {
    waiting.push((file) => ("text" in file ? resolve(file.text) : reject(new Error(file.error))));
  });
}

async function load(code: string, options: unknown): NonNullable<typeof loaded> {
  const url = `data:text/javascript;base64,${Buffer.from(`${code}\n//# sourceURL=module`).toString("base64")}`;
  const { default: probe } = (await import(url)) as { default: unknown };
  if (typeof probe !== "function") throw new Error("it must export a function as its default");
  return { probe: probe as ModuleProbe, options };
}

function textOf(result: unknown): string {
  if (typeof result === "string") return result;
  if (typeof result !== "object" || result === null) throw new Error("it must return numbers by name, or text");
  const lineOf = ([name, value]: [string, unknown]): string =>
    `${name} ${typeof value === "boolean" ? Number(value) : ((value as number | undefined) ?? NaN)}`;
  return Object.entries(result).map(lineOf).join("\n");
}

/** An error of the loader quotes the URL, which is the whole of the code. */
const causeOf = (error: unknown): string => String(error).replaceAll(/data:text\S+/g, "the module");

async function measure(): Promise<void> {
  // A module that does not load ends its process as a crash does, so that the next start reads it again.
  const { probe, options } = await loaded!;
  try {
    send({ metrics: textOf(await probe({ options, readFile })) });
  } catch (error) {
    send({ error: causeOf(error) });
  }
}

process.on("uncaughtException", (error) => write(`\n${causeOf(error)}\n`, () => process.exit(1)));
createInterface({ input: process.stdin }).on("line", (line) => {
  const message = JSON.parse(line) as ToModule;
  if ("file" in message) return waiting.shift()?.(message.file);
  if (message.load) loaded = load(message.load.code, message.load.options);
  void measure();
});
