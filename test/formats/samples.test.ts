import { createPrivateKey, X509Certificate } from "node:crypto";
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { Ledger } from "../../agent/effectors/ledger.ts";
import { readIdentity } from "../../agent/identity.ts";
import { Stored } from "../../agent/stored.ts";
import { DiskSpool } from "../../agent/uplink/disk-spool.ts";
import { installPath } from "../../shared/install.ts";
import { readSegment } from "../../shared/wire/segment.ts";
import { parseToken } from "../../shared/wire/token.ts";
import { memoryLog, scratch } from "../support/core.ts";
import { readChunks } from "./chunk-sample.ts";
import { changeDatabase, startSampleCollector, stopSampleCollector } from "./fleet-sample.ts";
import { AGENT_FILES, currentVersions, layoutOf, sampleNames, SAMPLES, samplesOf } from "./names.ts";
import { readWire } from "./wire-sample.ts";

const REMEDY = "`npm run samples` writes those that are missing; see docs/formats.md";
const textOf = (name) => readFileSync(join(SAMPLES, name), "utf8");

function unpacked(name) {
  const path = join(scratch(), "sample");
  writeFileSync(path, gunzipSync(readFileSync(join(SAMPLES, name))));
  return path;
}

/** The distinct captures of a pattern in a folder's source. */
function namedIn(folder, pattern) {
  const files = readdirSync(installPath(folder), { recursive: true }).filter((name) => name.endsWith(".ts"));
  const source = files.map((name) => readFileSync(join(installPath(folder), name), "utf8")).join();
  return new Set(Array.from(source.matchAll(pattern), ([, name]) => name));
}

let fleet, database, fresh;

beforeAll(async () => {
  fleet = await startSampleCollector();
  await stopSampleCollector(fleet);
  fresh = layoutOf((database = join(fleet.data, "wakeherd.db")));
});
afterAll(() => fleet?.end());

test("every format has a sample in its present version, and that version is in the docs", async () => {
  const versions = await currentVersions();
  expect(readdirSync(SAMPLES), REMEDY).toEqual(
    expect.arrayContaining(Object.values(sampleNames(versions, fresh.versions))),
  );
  const docs = readFileSync(installPath("docs/formats.md"), "utf8");
  const listed = (pattern) =>
    Object.fromEntries(Array.from(docs.matchAll(pattern), ([, name, version]) => [name, Number(version)]));
  expect(listed(/^\| `(\w+)` +\| (\d+) /gm)).toEqual(versions);
  const later = Object.entries(fresh.versions).filter(([, version]) => version > 1);
  expect(listed(/`([a-z ]+)` is at (\d+)/g)).toEqual(Object.fromEntries(later));
});

test("the samples cover every subject of the database and every file of the agent", () => {
  expect(new Set(Object.keys(fresh.versions))).toEqual(namedIn("collector", /\.migrate\(\s*"(.+?)"/g));
  // The key is in PEM, and lasts only until the node has joined.
  const others = ["identity.json", "spool", "commands.ledger", "joining.key"];
  expect(namedIn("agent", /join\([\w.]*dataDir, "(.+?)"\)/g)).toEqual(new Set([...AGENT_FILES, ...others]));
});

test.each(samplesOf("backup"))("a collector runs on %s, with the tables of a new one", async (name) => {
  await fleet.cli("restore", unpacked(name), "--force");
  fleet.collector.start();
  onTestFinished(() => fleet.collector.stop());
  await fleet.ready();
  expect(await fleet.api("/nodes")).toContainEqual(expect.objectContaining({ name: "web1", labels: { room: "b12" } }));
  expect(await fleet.api("/users")).toMatchObject([{ name: "ada", role: "operator" }]);
  expect(await fleet.api("/events", { query: { kind: "join" } })).toMatchObject([{ node: "web1" }]);
  // What these hold expires with the years, so they only have to answer.
  for (const route of [
    "alerts",
    "actions",
    "silences",
    "jobs",
    "deployments",
    "tokens",
    "api-tokens",
    "gate",
    "pushed",
  ]) {
    await fleet.api(`/${route}`);
  }
  await fleet.collector.stop();
  expect(layoutOf(database), "a released step was edited; add one instead").toEqual(fresh);
});

test("a collector refuses a database with a later version of a subject", async () => {
  await changeDatabase(database, (later) =>
    later.write(() => later.run("UPDATE formats SET version = 99 WHERE subject = 'roster'")),
  );
  fleet.collector.start();
  expect(await fleet.collector.exited).toBe(1);
  expect(fleet.collector.output).toMatch(/holds roster in format 99.*upgrade it/);
});

test.each(samplesOf("chunks").filter((name) => name.endsWith(".gz")))(
  "%s gives its readings in every tier",
  async (name) => {
    const read = await readChunks(unpacked(name));
    expect(read).toEqual(JSON.parse(textOf(`${name}.json`)));
    expect(read).toMatchObject({ moments: 720, shelves: [0, 1, 2, 3], log: [] });
  },
);

test.each(samplesOf("wire"))("each message and datagram of %s means what it did", (name) => {
  const { sent, read } = JSON.parse(textOf(name));
  expect(readWire(sent)).toMatchObject(read);
  expect(read).toMatchObject({ opened: "a report", isGenuine: true, command: { action: { service: "nginx" } } });
});

test.each(samplesOf("token"))("%s names its collector, and is refused with a later version", (name) => {
  expect(parseToken(textOf(name))).toMatchObject({ hosts: [expect.stringMatching(/^127\./)], port: 7412 });
  expect(() => parseToken(textOf(name).replace(/\d+/, "99"))).toThrow(/format 99.*upgrade/);
});

test.each(samplesOf("spool"))("%s gives all its frames", (name) => {
  const [folder, log] = [scratch(), memoryLog()];
  cpSync(join(SAMPLES, name), join(folder, "1-1-1.seg"));
  const spool = new DiskSpool(folder, log);
  const { last, bytes } = spool.read(spool.recover()[0]);
  const frames = Array.from(readSegment(bytes), ({ frame, samples }) => ({
    sequence: frame.sequence,
    load: samples.find(({ layout }) => layout.probe === "load")?.values.join(),
  }));
  expect([frames.at(-1).sequence, log.lines]).toEqual([last, []]);
  expect(new Set(frames.flatMap(({ load }) => load ?? []))).toEqual(new Set(["125,150,175,1"]));
});

test.each(samplesOf("identity"))("%s holds a key and its certificate, and is refused with a later version", (name) => {
  const folder = scratch();
  cpSync(join(SAMPLES, name), join(folder, "identity.json"));
  const { certificate, privateKey, ca, given } = readIdentity(folder);
  const own = new X509Certificate(certificate);
  expect([own.checkPrivateKey(createPrivateKey(privateKey)), own.verify(new X509Certificate(ca).publicKey)]).toEqual([
    true,
    true,
  ]);
  expect(given).toEqual({ name: "web1", domain: "lab" });
  writeFileSync(join(folder, "identity.json"), JSON.stringify({ ...JSON.parse(textOf(name)), version: 99 }));
  expect(() => readIdentity(folder)).toThrow(/format 99.*upgrade/);
});

test.each(samplesOf("agent"))("each file in %s gives its content", (name) => {
  const folder = scratch();
  cpSync(join(SAMPLES, name), folder, { recursive: true });
  const contents = AGENT_FILES.map((file) => [file, new Stored(join(folder, file), memoryLog()).read()]);
  const content = Object.fromEntries(contents);
  expect(content).toMatchObject({
    "services.json": { app: { process: { pid: expect.any(Number) } } },
    "local-rules.json": { mandate: { rules: [expect.anything()] } },
    "local-actions.json": { tries: expect.arrayContaining([expect.objectContaining({ service: "app" })]) },
    "pushed.json": { parcel: expect.anything() },
    "held-wakes.json": { wakes: [{ node: "pc1" }] },
    "replicas.json": [{ spec: { instance: 8001 } }],
  });
  const ledger = new Ledger(unpacked(`${name}/commands.ledger.gz`));
  onTestFinished(() => ledger.close());
  expect([ledger.damaged, ledger.get(content["local-actions.json"].tries[0].key).status]).toEqual([0, "done"]);
});
