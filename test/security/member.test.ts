import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { PUSHED_TOPIC } from "../../shared/checks/pushed.ts";
import { REPLICAS_TOPIC } from "../../shared/deployments/notes.ts";
import { JOBS_TOPIC } from "../../shared/jobs/notes.ts";
import { LoopbackFleet, until } from "../support/daemons.ts";
import { Rogue } from "./rogue.ts";

// "thief" is the member that has been broken into. "web1" does as an agent would, and is in the pool.

let fleet, thief, web1;
let marks = 0;

const notesOf = ({ notes }, topic) => notes.filter((note) => note.topic === topic).map(({ message }) => message);

/** A session keeps its order, so the collector has dealt with all that the node said before this. */
async function heard(rogue) {
  const version = `0.0.${++marks}`;
  rogue.claim({ version });
  await until("it is heard", async () => (await fleet.api("/nodes")).some((node) => node.version === version));
}

beforeAll(async () => {
  const config = {
    pools: { web: { nodes: "web[1-2]", keepAwake: 2 } },
    deployments: { shop: { unit: "shop@.service", pool: "web", replicas: 1, ports: "8001-8002" } },
    workers: { plain: { pool: "web" } },
  };
  fleet = await LoopbackFleet.start({ config, rules: {} });
  thief = await Rogue.join(fleet, "thief");
  web1 = await Rogue.join(fleet, "web1");
});
afterAll(() => fleet?.end());

test("it cannot take another node's name, or a free one in a pool", async () => {
  for (const name of ["web1", "web2", "thief"]) {
    thief.claim({ name });
    await heard(thief);
    expect(await fleet.api("/nodes")).toMatchObject([
      { id: "1", name: "thief" },
      { id: "2", name: "web1" },
    ]);
  }
});

test("it cannot get pushed checks by changing its own name, domain or labels, until an admin approves", async () => {
  const check = (name) => ({ [name]: { http: `http://127.0.0.1:1/${name}-s3cret` } });
  const groups = [
    { checks: check("common") },
    { select: { nodes: "db1" }, checks: check("named") },
    { select: { domain: "vault" }, checks: check("placed") },
    { select: { labels: { role: "db" } }, checks: check("labelled") },
    { select: { labels: { role: "db" } }, settings: { interval: "2s" } },
    { select: { labels: { given: "yes" } }, checks: check("given") },
  ];
  writeFileSync(join(fleet.folder, "push.jsonc"), JSON.stringify(groups));
  const parcel = async () => {
    thief.notes.length = 0;
    thief.uplink.tell(PUSHED_TOPIC, { wantsParcel: true });
    return until("it has a parcel", () => notesOf(thief, PUSHED_TOPIC).find((note) => note.parcel)?.parcel);
  };
  await until("the file is read", async () => (await fleet.api("/pushed")).nodes.length > 0);
  thief.claim({ name: "db1", domain: "vault", labels: { role: "db" } });
  await heard(thief);
  await fleet.api("/nodes/label", { body: { nodes: "db1", set: { given: "yes" } } });
  const { checks, settings } = await parcel();
  expect([Object.keys(checks), Object.keys(settings)]).toEqual([["common", "given"], ["interval"]]);
  expect((await fleet.api("/pushed", { query: { node: "db1" } })).nodes[0].items).toContainEqual({
    kind: "check",
    name: "labelled",
    state: "refused",
    reason: expect.stringContaining("`wakeherd node approve db1`"),
  });

  await fleet.api("/nodes/approve", { body: { nodes: "db1" } });
  expect(Object.keys((await parcel()).checks)).toEqual(["common", "named", "placed", "labelled", "given"]);
  thief.claim({ name: "thief" });
  await heard(thief);
});

test("it cannot answer for a command that was sent to another node", async () => {
  await fleet.api("/actions", { body: { nodes: "thief,web1", action: { type: "run", command: "greet" } } });
  const [own, other] = await until("both have it", () => web1.commands[0] && thief.commands[0] && [thief, web1]).then(
    (both) => both.map(({ commands }) => commands[0]),
  );
  own.reply({ key: other.key, status: "done", reason: "", output: "forged" });
  own.reply({ key: own.key, status: "done", reason: "", output: "" });
  await heard(thief);
  other.reply({ key: other.key, status: "failed", reason: "it failed", output: "genuine" });
  await expect
    .poll(() => fleet.api("/actions", { query: { nodes: "web1" } }))
    .toContainEqual(expect.objectContaining({ action: "run", outcome: "failed", output: "genuine" }));
});

test("it cannot get a job of another pool, or end one or write its output", async () => {
  const report = (rogue, workers) => rogue.uplink.tell(JOBS_TOPIC, { allows: ["plain"], workers });
  for (const rogue of [thief, web1]) report(rogue, []);
  await until("web1 takes jobs", async () => (await fleet.api("/workers")).types[0].nodes > 0);
  const job = await fleet.api("/jobs", { body: { worker: "plain", command: ["true"] } });
  const order = () => notesOf(web1, JOBS_TOPIC).at(-1)?.workers[0];
  const worker = { id: (await until("a worker is ordered", order)).id, state: "ready", detail: "" };
  report(web1, [worker]);
  const { key } = await until("it has the job", () => order().task);

  report(thief, [{ ...worker, task: { key, from: 0, output: "forged", status: 1 } }]);
  await heard(thief);
  report(web1, [{ ...worker, task: { key, from: 0, output: "genuine", status: 0 } }]);
  await expect.poll(() => fleet.api(`/jobs/${job.id}`)).toMatchObject({ state: "succeeded", nodes: ["web1"] });
  expect(JSON.stringify(await fleet.api(`/jobs/${job.id}/output`))).toContain("genuine");
  expect(notesOf(thief, JOBS_TOPIC)).toEqual([]);
});

test("it cannot put itself among the endpoints of another pool's deployment", async () => {
  const report = (rogue, replicas) =>
    rogue.uplink.tell(REPLICAS_TOPIC, { templates: ["shop@.service"], replicas, stopped: [], follows: [] });
  report(web1, []);
  const { spec } = await until("a replica is ordered", () => notesOf(web1, REPLICAS_TOPIC).at(-1).start[0]);
  const ready = [{ spec, phase: "ready", detail: "" }];
  report(thief, ready);
  await heard(thief);
  report(web1, ready);
  const endpoints = async () => JSON.stringify(await fleet.api("/deployments/shop/endpoints"));
  await expect.poll(endpoints).toContain(web1.description.addresses[0]);
  expect(await endpoints()).not.toContain(thief.description.addresses[0]);
});
