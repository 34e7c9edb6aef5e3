// Real daemons from the built bundles, on loopback. Each fleet has its own 127.x.y.0/24, so tests can run side by side.
import { execFile, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { callCollector } from "../../cli/client.ts";
import { installPath } from "../../shared/install.ts";

export const BIN = installPath("bin/wakeherd.js");

/** Runs the `wakeherd` command to its end. */
export function wakeherd(args, options = {}) {
  return new Promise((resolve) => {
    execFile(process.execPath, [BIN, ...args], { maxBuffer: 2 ** 28, ...options }, (error, stdout, stderr) => {
      resolve({ status: error ? error.code : 0, stdout, stderr });
    });
  });
}

/** Asks until the answer is truthy, and gives it. */
export async function until(what, ask, limitMs = 60_000) {
  const deadline = performance.now() + limitMs;
  for (let fault = ""; ; await pause(50)) {
    const answer = await Promise.resolve()
      .then(ask)
      .catch((error) => void (fault = `: ${error.message}`));
    if (answer) return answer;
    if (performance.now() > deadline) throw new Error(`gave up waiting until ${what}${fault}`);
  }
}

/** Programs that are ending, such as a shell that saves its history, may still write to it. */
export function removeFolder(folder) {
  return until(`${folder} is gone`, () => (rmSync(folder, { recursive: true, force: true }), true));
}

export class Daemon {
  /** All that it has printed, over every start. */
  output = "";

  constructor(args, details, env) {
    Object.assign(this, details, { args, env });
    this.start();
  }

  /** Also starts it again after `stop`, with other arguments if they are given. */
  start(args = this.args) {
    this.child = spawn(process.execPath, [BIN, ...args], { env: { ...process.env, ...this.env } });
    this.pid = this.child.pid;
    this.exited = once(this.child, "close").then(([status]) => status);
    for (const stream of [this.child.stdout, this.child.stderr]) stream.on("data", (text) => (this.output += text));
  }

  signal(name) {
    this.child.kill(name);
  }

  stop(signal = "SIGTERM") {
    this.signal(signal);
    this.signal("SIGCONT");
    return this.exited;
  }
}

function writeJson(path, content) {
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content));
  return path;
}

/**
 *     const fleet = await LoopbackFleet.start({ config: {…}, rules: { "a.json": {…} } });
 *     onTestFinished(() => fleet.end());
 *     const [a, b] = await fleet.join(["a", "b"], { config: {…}, domain: "lab" });
 *     await fleet.cli("nodes");  // parsed --json output;  fleet.api("/nodes") is the same without a process
 */
export class LoopbackFleet {
  folder = mkdtempSync(join(tmpdir(), "wakeherd-"));
  data = join(this.folder, "collector");
  /** The rule folder, if `rules` was given. Otherwise the shipped rules apply. */
  rules = join(this.folder, "rules");
  network = `127.${randomInt(1, 255)}.${randomInt(0, 255)}`;
  daemons = [];

  static async start({ config = {}, rules, env, address } = {}) {
    const fleet = new LoopbackFleet();
    address ??= `${fleet.network}.1`;
    const file = writeJson(join(fleet.folder, "collector.jsonc"), { view: { listen: "127.0.0.1:0" }, ...config });
    const args = ["collector", "--data", fleet.data, "--address", address, "--config", file];
    if (rules) {
      mkdirSync(fleet.rules);
      for (const [name, content] of Object.entries(rules)) writeJson(join(fleet.rules, name), content);
      args.push("--rules", fleet.rules);
    }
    fleet.collector = fleet.run(args, { address }, env);
    try {
      await fleet.ready();
      fleet.token = (await fleet.api("/tokens", { body: {} })).token;
    } catch (error) {
      await fleet.end();
      throw new Error(`the collector did not start:\n${fleet.collector.output}`, { cause: error });
    }
    return fleet;
  }

  ready() {
    return until("the collector answers", () => this.collector.child.exitCode !== null || this.api("/nodes"));
  }

  run(args, details, env) {
    const daemon = new Daemon(args, details, env);
    this.daemons.push(daemon);
    return daemon;
  }

  /** Starts an agent and does not wait for it. */
  agent(name, { config, domain, flags = [], token = this.token, env, ...place } = {}) {
    const number = this.daemons.length + 1;
    const { address = `${this.network}.${number}`, data = join(this.folder, `agent-${number}`) } = place;
    const args = ["agent", "--data", data, "--address", address, "--name", name, "--join", token, ...flags];
    if (domain) args.push("--domain", domain);
    if (config) args.push("--config", writeJson(join(this.folder, `agent-${number}.jsonc`), config));
    return this.run(args, { name, address, data }, env);
  }

  /** Starts agents one after another, each once the last is up. `options` may be a function of the name. */
  async join(names, options) {
    const agents = [];
    for (const name of names) {
      const agent = this.agent(name, typeof options === "function" ? options(name) : options);
      agents.push(agent);
      await until(`${name} is up`, async () => (await this.node(name))?.state === "up").catch((error) => {
        throw new Error(`${error.message}\n${agent.output}\n${this.collector.output}`);
      });
    }
    return agents;
  }

  api(route, call) {
    return callCollector({ data: this.data }, route, call);
  }

  async node(name) {
    return (await this.api("/nodes")).find((node) => node.name === name);
  }

  /** The command's JSON, whatever its exit status. It throws if there is none. */
  async cli(...args) {
    const { stdout, stderr } = await wakeherd([...args, "--data", this.data, "--json"]);
    if (!stdout) throw new Error(stderr.trim());
    return JSON.parse(stdout);
  }

  async end() {
    await Promise.all(this.daemons.map((daemon) => daemon.stop("SIGKILL")));
    await removeFolder(this.folder);
  }
}
