import type { Command } from "commander";
import type { NodeJson } from "../../collector/fleet/node-json.ts";
import { formatDuration, parseDuration } from "../../shared/duration.ts";
import { expandHostRange } from "../../shared/host-range.ts";
import { readSmall } from "../../shared/read-bounded.ts";
import { messageOf, Refusal } from "../../shared/refusal.ts";
import { argument, countUpTo, hostRanges } from "../arguments.ts";
import { callCollector, withCollector, type ClientOptions } from "../client.ts";
import { withExamples } from "../examples.ts";
import { printJson, printLine, printRemark } from "../output.ts";
import { askUnseen } from "../password.ts";
import { Arrivals } from "../rollout/arrivals.ts";
import { installScript, publicKeyIn, withPowerKey } from "../rollout/install.ts";
import { hostLine, progressLine, rolloutJson, summaryLines } from "../rollout/report.ts";
import { Rollout, type HostResult } from "../rollout/rollout.ts";
import type { SshSettings } from "../rollout/ssh.ts";
import { withProgress } from "../terminal/progress.ts";

const DAY_MS = 86_400_000;
const STOPS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

interface Options extends ClientOptions, SshSettings {
  parallel: number;
  timeout?: number;
  askSudoPassword?: boolean;
  powerKey?: string;
  powerFrom?: string;
}

const timeLimit = argument((text) => {
  const ms = parseDuration(text);
  if (ms <= 0 || ms > DAY_MS) throw new Refusal("write a time of up to 1d");
  return ms;
});

async function roll(rollout: Rollout): Promise<void> {
  const stop = new AbortController();
  const interrupt = (): void => stop.abort();
  for (const signal of STOPS) process.once(signal, interrupt);
  let done = 0;
  const finished = (result: HostResult): void =>
    printRemark(`[${++done}/${rollout.results.length}] ${hostLine(result)}`);
  await withProgress(
    () => progressLine(rollout, done),
    () => rollout.run(finished, stop.signal),
  );
  for (const signal of STOPS) process.off(signal, interrupt);
}

async function rollOut(range: string, options: Options, cli: Command): Promise<void> {
  const hosts = expandHostRange(range);
  const { parallel, timeout = 10 * 60_000, powerKey, powerFrom } = options;
  if (powerFrom !== undefined && powerKey === undefined) cli.error("error: --power-from needs --power-key");
  const key = powerKey && publicKeyIn(readSmall(powerKey).toString(), powerKey);
  const [password] = options.askSudoPassword ? await askUnseen(["Your sudo password on the hosts: "]) : [];
  // The token outlives the rollout only if this process is killed, and then by a day at most.
  const expires = formatDuration(
    Math.min(DAY_MS, (Math.ceil(hosts.length / parallel) + 1) * Math.max(timeout, 60_000)),
  );
  const { id, command } = await callCollector<{ id: string; command: string }>(options, "/tokens", {
    body: { expires },
  });
  const arrivals = new Arrivals(() => callCollector<NodeJson[]>(options, "/nodes", { quiet: true }));
  const script = installScript(key ? withPowerKey(command, key, powerFrom) : command, password);
  const rollout = new Rollout(hosts, { ...options, timeout, script }, arrivals);
  await roll(rollout);
  await callCollector(options, "/tokens/revoke", { body: { token: id } }).catch((error: unknown) =>
    printRemark(`Join token ${id} is still valid (${messageOf(error)}); run \`wakeherd token revoke ${id}\`.`),
  );
  const json = rolloutJson(rollout.results);
  if (options.json) printJson(json);
  else for (const line of summaryLines(json)) printLine(line);
  if (json.retry) process.exitCode = 1;
}

export function define(command: Command): void {
  withExamples(withCollector(command), {
    "A room of machines": "wakeherd rollout 'lab[01-30]' --user root",
    "New machines, whose host keys you have not seen":
      "wakeherd rollout 'n[001-300]' -o StrictHostKeyChecking=accept-new",
  })
    .argument("<hosts...>", "a host range, by the names that ssh knows", hostRanges)
    .option("-l, --user <name>", "log in as this user, who is root or may use sudo (default: as ssh would)")
    .option(
      "-o, --ssh-option <option>",
      "an option for ssh, such as ProxyJump=gate",
      (option: string, before?: string[]) => [...(before ?? []), option],
    )
    .option("--ask-sudo-password", "ask once for the password that sudo wants on the hosts")
    .option("--power-key <file>", "also let this public key switch the hosts off")
    .option("--power-from <address>", "accept that key only from this address, the collector's")
    .option("--parallel <count>", "how many hosts at a time", countUpTo(256), 16)
    .option("--timeout <duration>", "give up on a host after this long (default: 10m)", timeLimit)
    .action(rollOut);
}
