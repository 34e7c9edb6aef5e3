import { describe, expect, test } from "vitest";
import { Journal } from "../../collector/actions/journal.ts";
import { Effects } from "../../collector/actions/turn.ts";
import { openCore } from "../support/core.ts";
import { rig, upTo } from "./rig.ts";

describe("a collector that is killed", () => {
  async function killedAfterSending(begin) {
    const r = rig();
    r.answer = () => undefined;
    await begin(r);
    await r.pass();
    r.crash(600_000);
    r.setState(1, "up");
    return r;
  }

  test("asks what became of its command, and does not send it again", async () => {
    const r = await killedAfterSending((r) => r.fire(1));
    r.answer = () => ({ status: "done" });
    await r.pass(5);
    const asked = { key: r.sent[0].key, validForMs: 0 };
    expect(r.sent).toMatchObject([{ validForMs: 10_000 }, asked, asked]);
    r.resolve(1);
    await r.pass();
    expect(r.log()).toEqual(["n1 restart succeeded resolved"]);
  });

  test("does not forget a person's command that never arrived", async () => {
    const r = await killedAfterSending((r) => r.ask("n1"));
    r.answer = (_, __, validForMs) => ({ status: validForMs > 0 ? "done" : "expired" });
    await r.pass(5);
    expect([r.begun().length, r.log()]).toEqual([2, ["n1 restart succeeded confirmed"]]);
  });

  test("begins nothing on a restored alert until fresh data confirms it", async () => {
    const r = await killedAfterSending((r) => r.fire(1));
    r.answer = (_, __, validForMs) => ({ status: validForMs > 0 ? "done" : "expired" });
    await r.pass(100);
    expect([r.begun().length, r.log()]).toEqual([1, ["n1 restart pending unconfirmed"]]);
    r.fire(1);
    await r.pass();
    expect([r.begun().length, r.log()]).toEqual([2, ["n1 restart pending confirming"]]);
  });
});

test("a lost command is repeated under its key, and cannot begin after its ten seconds", async () => {
  const r = rig();
  r.answer = () => undefined;
  await r.ask("n1");
  await r.pass(302);
  expect(new Set(r.sent.map(({ key }) => key)).size).toBe(1);
  expect(r.sent.slice(0, 7).map(({ validForMs }) => validForMs)).toEqual([10_000, 8000, 6000, 4000, 2000, 0, 0]);
  expect(r.log()).toEqual(["n1 restart failed no-answer"]);
});

test("a result from another node is not believed", async () => {
  const r = rig({ nodes: 2 });
  r.answer = () => undefined;
  await r.ask("n1");
  r.commands.emit("result", 2, { key: r.sent[0].key, status: "done", reason: "", output: "" });
  await r.pass(1);
  expect(r.log()).toEqual(["n1 restart pending sent"]);
});

test("nothing is sent while the journal cannot be written, and the repair goes once it can", async () => {
  const r = rig();
  r.answer = (_, __, validForMs) => ({ status: validForMs > 0 ? "done" : "expired" });
  r.core.database.get("PRAGMA query_only = ON");
  r.fire(1);
  await r.pass(600);
  expect([r.begun(), r.log()]).toEqual([[], ["n1 restart pending journal"]]);
  await expect(r.ask("n1")).rejects.toThrow("cannot write to its database");
  r.core.database.get("PRAGMA query_only = OFF");
  await r.pass(3);
  expect([r.begun().length, r.log()]).toEqual([1, ["n1 restart pending confirming"]]);
});

test("a node's removal ends its actions and leaves nothing behind", async () => {
  const r = rig();
  await r.ask("n1", { type: "reboot" });
  await r.ask("n1");
  r.core.fleet.remove(r.node(1));
  await r.pass();
  expect(r.log()).toEqual(["n1 reboot failed removed", "n1 restart refused removed"]);
  expect(r.core.database.all("SELECT key FROM gate_state WHERE key LIKE 'job %'")).toEqual([]);
});

test("the log drops its oldest entries, but none that is open", () => {
  const journal = new Journal(openCore().database);
  const effects = new Effects();
  const entry = { time: new Date().toISOString(), node: "n1", rule: null };
  for (const id of [...upTo(3), 100_002]) {
    effects.entries.add({ ...entry, id: String(id), outcome: id === 1 ? "proposed" : "failed" });
  }
  journal.keep(effects);
  expect(journal.list({ limit: 10 }).map(({ id }) => id)).toEqual(["1", "3", "100002"]);
});
