import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { installPath } from "../../shared/install.ts";
import { SAMPLE_PORT } from "./addresses.ts";
import { SAMPLE_BODY, SAMPLE_NAME, samplePidFile } from "./sample-service.ts";

export const PROGRAM = installPath("bin/wakeherd.js");

export interface PlannedNode {
  name: string;
  domain: string;
  /** It starts before the others of its domain, which makes it their aggregator. */
  leads: boolean;
  args: string[];
}

/** The demo's folders, and the arguments of each of its processes. */
export interface Plan {
  data: string;
  rules: string;
  collector: string[];
  nodes: PlannedNode[];
  sample: { node: string; folder: string; args: string[] };
}

function writeJson(file: string, value: unknown): string {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, `${JSON.stringify(value, undefined, 2)}\n`);
  return file;
}

function writeRules(folder: string, node: string): void {
  cpSync(installPath("rules"), folder, { recursive: true });
  const isFalse = (fact: string): unknown => ({ fact, params: { name: SAMPLE_NAME }, operator: "equal", value: false });
  writeJson(join(folder, "sample.json"), {
    name: "sample-down",
    level: "act",
    select: { nodes: node },
    conditions: { any: [isFalse("service.up"), isFalse("check.up")] },
    event: { type: "restart", params: { service: SAMPLE_NAME } },
  });
}

/** Writes the configs and rules of a collector on the first address, and of a node on each of the others. */
export function writePlan(folder: string, view: string, [own = "", ...addresses]: readonly string[]): Plan {
  const inLab = Math.ceil(addresses.length / 2);
  const sampleAddress = addresses[inLab - 1]!;
  const sampleFolder = join(folder, SAMPLE_NAME);
  const sample = {
    node: `lab${inLab}`,
    folder: sampleFolder,
    args: ["demo", "--sample-service", sampleFolder, sampleAddress],
  };
  mkdirSync(sampleFolder);
  const watching = {
    services: {
      [SAMPLE_NAME]: { pidFile: samplePidFile(sampleFolder), restart: [process.execPath, PROGRAM, ...sample.args] },
    },
    checks: {
      [SAMPLE_NAME]: {
        http: `http://${sampleAddress}:${SAMPLE_PORT}/`,
        body: SAMPLE_BODY,
        service: SAMPLE_NAME,
        every: "2s",
        timeout: "1s",
      },
    },
  };

  const nodes = addresses.map((address, index): PlannedNode => {
    const [domain, number] = index < inLab ? ["lab", index + 1] : ["rack", index - inLab + 1];
    const name = `${domain}${number}`;
    const config = writeJson(join(folder, `${name}.json`), name === sample.node ? watching : {});
    const identity = ["--name", name, "--domain", domain, "--address", address];
    return {
      name,
      domain,
      leads: number === 1,
      args: ["agent", "--data", join(folder, name), "--config", config, ...identity],
    };
  });

  const [data, rules] = [join(folder, "collector"), join(folder, "rules")];
  writeRules(rules, sample.node);
  const config = writeJson(join(folder, "collector.json"), { view: { listen: view } });
  const collector = ["collector", "--data", data, "--config", config, "--rules", rules, "--address", own];
  return { data, rules, collector, nodes, sample };
}
