import { chmodSync, existsSync, mkdtempSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { tmpdir, userInfo } from "node:os";
import { afterAll, beforeAll, expect, test } from "vitest";
import { LoopbackFleet, removeFolder, until, wakeherd } from "../support/daemons.ts";
import { JOB_USER } from "./account.ts";

const ODD = `$(touch x); "a b" 'c' $HOME %n`;
let fleet, folder, agents;

const submit = (command, more) => fleet.api("/jobs", { body: { worker: "box", estimate: "1s", command, ...more } });
const inState = (id, state) =>
  until(`job ${id} is ${state}`, () => fleet.api(`/jobs/${id}`).then((job) => job.state === state && job));
const outputOf = async (id) => (await fleet.api(`/jobs/${id}/output`)).chunks.map(({ text }) => text).join("");
const printed = (id, text) => until(`job ${id} prints ${text}`, async () => (await outputOf(id)).includes(text));
/** It also ends when the folder goes, so that a killed agent leaves nothing behind. */
const gated = (name) => [
  "sh",
  "-c",
  'echo "began $$"; while [ -d "$0" ] && [ ! -e "$0/$1" ]; do sleep 0.1; done; echo ended',
  folder,
  name,
];
const open = (name) => writeFileSync(join(folder, name), "");

beforeAll(async () => {
  const start = ["sh", "-c", 'mkdir "$FOLDER/$WAKEHERD_WORKER"; echo noise; echo "seat$WAKEHERD_SEAT:$WAKEHERD_IMAGE"'];
  folder = mkdtempSync(join(tmpdir(), "wakeherd-jobs-"));
  chmodSync(folder, 0o777);
  const withFolder = (argv) => ["env", `FOLDER=${folder}`, ...argv];
  const box = {
    pool: "p",
    startTime: "20s",
    start: withFolder(start),
    stop: withFolder(["sh", "-c", 'rm -rf "$FOLDER/$WAKEHERD_WORKER"']),
  };
  const workers = {
    box,
    broken: { pool: "p", start: ["sh", "-c", "echo no image >&2; exit 3"] },
    other: { pool: "p" },
  };
  const pools = { p: { nodes: "a,b,c", keepAwake: 3 } };
  fleet = await LoopbackFleet.start({
    config: { timeZone: "UTC", nodes: { "a,b,c": { cores: 2 } }, pools, workers },
    rules: {},
  });
  const jobs = { workers: ["box", "broken"], user: JOB_USER };
  agents = await fleet.join(["c", "a", "b"], (name) => ({
    config: { probes: ["load"], ...(name !== "c" && { jobs }) },
  }));
  await until("two nodes take jobs", async () => (await fleet.api("/workers")).types[0].nodes === 2);
});
afterAll(async () => {
  await fleet?.end();
  await removeFolder(folder);
});

test("a command reaches a worker word for word, unprivileged, and the next job finds that worker warm", async () => {
  const words = ["submit", "--data", fleet.data, "--worker", "box", "--follow", "--"];
  expect(await wakeherd([...words, "printf", "%s|", ODD, ""])).toMatchObject({ status: 0, stdout: `${ODD}||` });
  const second = await inState(
    (await submit(["sh", "-c", 'id -un; test -r "$0" || echo locked', agents[1].data])).id,
    "succeeded",
  );
  expect(second.workerIds).toEqual((await fleet.api("/jobs/1")).workerIds);
  expect(await outputOf(second.id)).toBe(userInfo().uid === 0 ? "nobody\nlocked\n" : `${JOB_USER}\n`);
  // Its run time is now known, and far below the guess of a minute.
  const again = await submit(["printf", "%s|", ODD, ""], { estimate: undefined });
  const { started, ended } = await fleet.api("/jobs/1");
  expect(again.estimateSeconds).toBe((Date.parse(ended) - Date.parse(started)) / 1000);
  await inState(again.id, "succeeded");
});

test("a refusal says what would be accepted, or what is missing", async () => {
  const words = [
    "submit",
    "--data",
    fleet.data,
    "--json",
    "--worker",
    "box",
    "--deadline",
    "1m",
    "--estimate",
    "2h",
    "--",
    "true",
  ];
  const { status, stdout, stderr } = await wakeherd(words);
  const { earliestDeadline } = JSON.parse(stdout);
  expect([status, earliestDeadline]).toEqual([1, "2h1s"]);
  expect(stderr).toContain("the earliest deadline that would be accepted is 2h1s");
  await inState((await submit(["true"], { estimate: "2h", deadline: earliestDeadline })).id, "succeeded");
  await expect(submit(["true"], { worker: "other" })).rejects.toThrow("no node of the pool p allows other");
  await expect(submit(["true"], { workers: 5 })).rejects.toThrow("have room for 4");
  await expect(submit(["true"], { worker: "bx" })).rejects.toThrow('"box"');
});

test("a job runs in several workers at once, and fails with the first that does", async () => {
  const { id } = await submit(["sh", "-c", 'printf "$WAKEHERD_RANK of $WAKEHERD_WORKERS"'], { workers: 3 });
  const { output } = await fleet.cli("jobs", "output", String(id), "--follow");
  expect(output.trim().split("\n").sort()).toEqual(["0: 0 of 3", "1: 1 of 3", "2: 2 of 3"]);
  const failing = await submit(["sh", "-c", '[ "$WAKEHERD_RANK" = 0 ] || exit 7; "$@"', "-", ...gated("never")], {
    workers: 2,
  });
  const { status, stdout } = await wakeherd(["jobs", "wait", String(failing.id), "--data", fleet.data]);
  expect([status, stdout]).toEqual([1, expect.stringContaining("exited with status 7")]);
  expect(await inState((await submit(["no-such-program"])).id, "failed")).toMatchObject({ status: 127 });
});

test("of a flood of output, the beginning and the end are kept", async () => {
  const { id } = await submit(["sh", "-c", "printf 'a\\0b'; yes 😀é | head -n 1000000; echo last"]);
  await inState(id, "succeeded");
  const output = await outputOf(id);
  expect(output.length).toBeLessThan(2 ** 20 + 100);
  expect(output.replaceAll(/[😀é\n]+/gu, " ")).toMatch(/^a\0b \[295\d{4} characters are left out\] last $/);
});

test("cancelling kills the job and removes its worker", async () => {
  const { id } = await submit(gated("never"));
  await printed(id, "\n");
  const pid = /\d+/.exec(await outputOf(id))[0];
  const [{ state, workerIds }] = await fleet.cli("jobs", "cancel", String(id));
  expect(state).toBe("cancelled");
  await until("both have gone", () => !existsSync(`/proc/${pid}`) && !readdirSync(folder).includes(workerIds[0]));
});

test("running and waiting jobs survive a crash of the collector, and each runs once", async () => {
  const running = await submit(gated("crash"), { workers: 4 });
  await printed(running.id, "began");
  const waiting = await submit(["echo", "after"]);
  await fleet.collector.stop("SIGKILL");
  open("crash");
  fleet.collector.start();
  await inState(waiting.id, "succeeded");
  expect(await fleet.api(`/jobs/${running.id}`)).toMatchObject({ state: "succeeded", runs: 1 });
  expect(
    (await outputOf(running.id))
      .match(/began|ended/g)
      .sort()
      .join(),
  ).toBe("began,began,began,began,ended,ended,ended,ended");
  expect(await outputOf(waiting.id)).toBe("after\n");
});

test("a class gets a desktop for each seat, keeps them when it is changed, and loses them with its end", async () => {
  const [date, start] = new Date(Date.now() - 60_000).toISOString().slice(0, 16).split("T");
  const end = new Date(Date.now() + 3_600_000).toISOString().slice(11, 16);
  const csv = `title,date,start,end,seats,Worker type,Image\nCAD,${date},${start},${end},2,Box,"${ODD.replaceAll('"', '""')}"\n`;
  await fleet.api("/classes/import", { body: { pool: "p", name: "term.csv", base64: btoa(csv) } });
  const ready = (count) =>
    until(`${count} are ready`, async () => {
      const [each] = await fleet.api("/desktops");
      return each.seats.filter(({ state }) => state === "ready").length === count && each;
    });
  expect((await ready(2)).seats.map(({ address }) => address)).toEqual([`seat1:${ODD}`, `seat2:${ODD}`]);
  expect((await wakeherd(["jobs", "desktops", "--data", fleet.data])).stdout).toContain(`seat2:${ODD}`);
  const { token } = await fleet.api("/api-tokens", { body: { name: "viewer", scopes: ["read"] } });
  const [url] = (await fleet.api("/login-links", { method: "POST" })).url.split("/#login=");
  const seen = await fetch(`${url}/api/desktops`, { headers: { authorization: `Bearer ${token}` } });
  expect((await seen.json())[0].seats).toMatchObject([1, 2].map((seat) => ({ seat, state: "ready", address: null })));
  const desktops = async () =>
    (await fleet.api("/workers")).workers.filter(({ user }) => user === "timetable").map(({ id }) => id);
  const before = await desktops();
  const change = async (method, call) => {
    const [{ id }] = (await fleet.api("/classes", { query: { pool: "p", from: date } })).classes;
    await fleet.api(`/classes/${id}`, { method, ...call });
  };
  await change("PUT", { body: { pool: "p", class: { seats: 3, title: "CAD II" } } });
  expect(await ready(3)).toMatchObject({ title: "CAD II" });
  expect(await desktops()).toEqual(expect.arrayContaining(before));
  await change("PUT", {
    body: { pool: "p", class: { end: new Date(Date.parse(`${date}T${start}Z`) + 60_000).toISOString().slice(11, 16) } },
  });
  await until("they have gone", async () => (await desktops()).length === 0);
  expect(readdirSync(folder)).not.toContain(before[0]);
});

test("a job whose workers never start fails with the start command's words", async () => {
  const { reason } = await inState((await submit(["true"], { worker: "broken" })).id, "failed");
  expect(reason).toMatch(/did not start on [ab]: its start command exited with status 3: no image/);
});
