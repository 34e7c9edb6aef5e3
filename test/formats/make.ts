// Writes the samples that are missing. It runs in namespaces of its own, with a made-up host name and path, so that
// the samples say nothing of the machine that made them.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { installPath } from "../../shared/install.ts";
import { makeChunkSample, readChunks } from "./chunk-sample.ts";
import { startSampleCollector, useFleet } from "./fleet-sample.ts";
import { AGENT_FILES, currentVersions, layoutOf, sampleNames, SAMPLES } from "./names.ts";
import { makeWireSample } from "./wire-sample.ts";

const INSIDE = `
  ip link set lo up; hostname example
  mount -t tmpfs run /run; mkdir /run/wakeherd /run/samples; mount --bind "$1" /run/wakeherd; cd /run/wakeherd
  TMPDIR=/run/samples "$2" --import tsx test/formats/make.ts inside`;

const json = (content) => `${JSON.stringify(content, null, 2)}\n`;
const packed = (path) => gzipSync(readFileSync(path), { level: 9 });

async function writeMissing() {
  const fleet = await startSampleCollector();
  const made = await useFleet(fleet);
  const subjects = layoutOf(join(fleet.data, "wakeherd.db")).versions;
  const writers = {
    wire: (path) => writeFileSync(path, json(makeWireSample())),
    token: (path) => writeFileSync(path, `${fleet.token}\n`),
    backup: (path) => writeFileSync(path, packed(made.backup)),
    async chunks(path) {
      const store = join(fleet.folder, "chunks.db");
      makeChunkSample(store);
      writeFileSync(path, packed(store));
      writeFileSync(`${path}.json`, json(await readChunks(store)));
    },
    spool: (path) => cpSync(made.spool, path),
    identity: (path) => cpSync(join(made.agent, "identity.json"), path),
    agent(path) {
      mkdirSync(path);
      for (const name of AGENT_FILES) cpSync(join(made.agent, name), join(path, name));
      writeFileSync(join(path, "commands.ledger.gz"), packed(join(made.agent, "commands.ledger")));
    },
  };
  for (const [format, name] of Object.entries(sampleNames(await currentVersions(), subjects))) {
    if (existsSync(join(SAMPLES, name))) continue;
    await writers[format](join(SAMPLES, name));
    console.log(`wrote ${name}`);
  }
  await fleet.end();
}

if (process.argv[2] === "inside") {
  await writeMissing();
  process.exit(0);
}
const namespaces = ["--map-root-user", "--mount", "--uts", "--net", "--pid", "--kill-child", "--mount-proc"];
execFileSync("unshare", [...namespaces, "sh", "-ec", INSIDE, "sh", installPath(""), process.execPath], {
  stdio: "inherit",
});
