import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { onTestFinished } from "vitest";
import { callCollector } from "../../cli/client.ts";
import { scratch } from "../support/core.ts";
import { BIN } from "../support/daemons.ts";

/** The live processes that descend from a demo with this temporary folder, whichever session they are in. */
function processesIn(temporary) {
  return readdirSync("/proc").filter((pid) => {
    try {
      const environment = /^\d+$/.test(pid) ? readFileSync(`/proc/${pid}/environ`, "utf8") : "";
      return environment.includes(`TMPDIR=${temporary}`) || environment.includes(`FOLDER=${temporary}`);
    } catch {
      return false;
    }
  });
}

export function startDemo(...args) {
  const temporary = scratch();
  const env = { ...process.env, TMPDIR: temporary };
  const child = spawn(process.execPath, [BIN, "demo", ...args], { env, detached: true });
  const exited = once(child, "close").then(([status, signal]) => status ?? signal);
  const demo = {
    child,
    exited,
    temporary,
    stdout: "",
    stderr: "",
    /** As a terminal does. */
    signalGroup: (signal) => process.kill(-Number(child.pid), signal),
    processes: () => processesIn(temporary),
    leftovers: () => [...processesIn(temporary), ...readdirSync(temporary)],
    /** Resolves with the match once the demo has printed it. */
    async printed(pattern) {
      while (!pattern.test(demo.stdout)) {
        const ended = await Promise.race([once(child.stdout, "data").then(() => false), exited.then(() => true)]);
        if (ended) throw new Error(`the demo ended early: ${demo.stderr}`);
      }
      return pattern.exec(demo.stdout);
    },
    /** For a demo that was started with --json. */
    async ready() {
      const about = JSON.parse((await demo.printed(/.*\n/))[0]);
      const ask = (route, query) => callCollector({ data: about.data }, route, { query });
      const post = (route, body) => callCollector({ data: about.data }, route, { body });
      return { ...about, ask, post, samplePid: () => Number(readFileSync(about.sample.pidFile, "utf8")) };
    },
  };
  child.stdout.on("data", (text) => (demo.stdout += text));
  child.stderr.on("data", (text) => (demo.stderr += text));
  onTestFinished(async () => {
    child.kill();
    await exited;
  });
  return demo;
}
