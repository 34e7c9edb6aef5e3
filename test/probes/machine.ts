import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { defaultProbesConfig } from "../../shared/probes/defaults.ts";
import { Baseline } from "../../agent/probes/baseline.ts";
import { machineProbes } from "../../agent/probes/list.ts";
import { NOTHING } from "../../agent/probes/probe.ts";
import { ProbeRunner } from "../../agent/probes/runner.ts";
import { instancesOf, probeFacts } from "../../shared/facts/catalogue.ts";
import { memoryLog, scratch } from "../support/core.ts";

/** A fact's value, or its values by instance if it has a parameter. */
export function factOf(samples, name) {
  const fact = probeFacts.get(name);
  const values = samples.flatMap((sample) =>
    instancesOf(fact, sample.layout).map((instance) => [instance.params[fact.param], instance.read(sample)]),
  );
  return fact.param ? Object.fromEntries(values) : values[0]?.[1];
}

export function writeTree(root, files) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), text);
  }
  return root;
}

/** The real probes and runner over a folder that stands for /proc. Each `step` writes files and lets a second pass. */
export function machine(probes, config = {}) {
  const procfs = scratch();
  const periods = { cores: 1000, scheduler: 1000 };
  const list = machineProbes({ ...defaultProbesConfig, periods, probes, ...config }, { procfs, sysfs: procfs });
  const runner = new ProbeRunner(list, memoryLog(), () => {});
  onTestFinished(() => runner.close());
  let now = 0;
  return {
    procfs,
    probes: list,
    samples: [],
    step(files = {}) {
      writeTree(procfs, files);
      this.samples = runner.collect((now += 1000));
      return this;
    },
    fact(name) {
      return factOf(this.samples, name);
    },
    health: (probe) => runner.health.find((each) => each.probe === probe),
  };
}

/** /proc/net/dev with each device's received bytes. */
export function netDev(devices) {
  const lines = Object.entries(devices).map(
    ([name, bytes]) => `${name.padStart(6)}:${String(bytes).padStart(8)} 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16\n`,
  );
  return { "net/dev": `Inter-|   Receive   |  Transmit\n face |bytes    packets errs drop\n${lines.join("")}` };
}

export function meminfo(kilobytes) {
  const lines = Object.entries(kilobytes).map(([key, value]) => `${key}:${String(value).padStart(14)} kB\n`);
  return { meminfo: lines.join("") };
}

/** A mount table of `[device, path, type]`, each with an optional `{ root, options, shared, parent }`. */
export function mountinfo(mounts, process = "self") {
  const lines = mounts.map(
    ([device, path, type, { root = "/", options = "rw", shared = "rw", parent = 1 } = {}], row) =>
      [100 + row, parent, device, root, path, options, "shared:1", "-", type, `/dev/d${device}`, `${shared}\n`].join(
        " ",
      ),
  );
  return { [`${process}/mountinfo`]: lines.join("") };
}

/**
 * One probe over a folder that holds a `proc` and a `sys`. Each `step` writes files, lets `stepMs` pass and waits for
 * the reading, which is none where the machine lacks the probe's subject.
 */
export function oneProbe(name, config = {}, { stepMs = 1000, ...roots } = {}) {
  const root = scratch();
  const where = { procfs: join(root, "proc"), sysfs: join(root, "sys"), ...roots };
  mkdirSync(join(root, "proc"));
  const probes = machineProbes({ ...defaultProbesConfig, periods: { [name]: stepMs }, ...config }, where);
  const probe = probes.find((each) => each.name === name);
  onTestFinished(() => probe.close());
  const baseline = new Baseline();
  let now = 0;
  return {
    root,
    probe,
    async step(files = {}) {
      writeTree(root, files);
      const reading = await probe.read();
      this.failure = reading.failure;
      this.sample = reading === NOTHING ? undefined : baseline.advance(reading, (now += stepMs));
      return this;
    },
    fact(fact) {
      return factOf([this.sample], fact);
    },
    remove: (path) => rmSync(join(root, path), { recursive: true }),
  };
}

/** The files of one folder, for `step`. */
export function under(folder, files) {
  return Object.fromEntries(Object.entries(files).map(([name, text]) => [`${folder}/${name}`, `${String(text)}\n`]));
}

/** Puts a shell script first on the PATH for this test, and gives its folder. */
export function standIn(program, script) {
  const folder = scratch();
  writeFileSync(join(folder, program), `#!/bin/sh\ncd ${folder}\n${script}\n`, { mode: 0o755 });
  const { PATH } = process.env;
  process.env.PATH = `${folder}:${PATH}`;
  onTestFinished(() => void (process.env.PATH = PATH));
  return folder;
}
