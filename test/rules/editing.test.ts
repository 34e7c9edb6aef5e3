import * as fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { dressedAs, plainText } from "../../collector/alerts/editing/file-text.ts";
import { withLevel } from "../../collector/alerts/editing/level-edit.ts";
import { scratch } from "../support/core.ts";
import { compile, cpu, leaf, rule, services, startRig } from "./rig.ts";

const busy = (value, more = {}) => JSON.stringify(rule(leaf("cpu.busyPercent", "greaterThan", value), more));
const down = (more) => rule(leaf("service.up", "equal", false), { event: { type: "restart" }, ...more });

async function start(files, nodes?) {
  const rig = await startRig(files, nodes);
  const read = (name) => rig.api(`/rules/file?name=${encodeURIComponent(name)}`);
  const put = (body) => rig.api("/rules/file", body, "PUT");
  return {
    rig,
    read,
    put,
    save: async (name, text, more = {}) => put({ name, text, version: (await read(name)).version ?? null, ...more }),
    remove: async (name, version?) =>
      rig.api(`/rules/file?name=${name}&version=${version ?? (await read(name)).version}`, {}, "DELETE"),
    onDisk: (name) => fs.readFileSync(join(rig.folder, name), "utf8"),
    names: () =>
      rig.rules
        .inForce()
        .map(({ name, level }) => `${name} ${level}`)
        .sort(),
  };
}

test("a save is in force at once, is attributed, and keeps comments, line ends, mode and links", async () => {
  const text = `\ufeff// why\r\n${busy(90)}\r\n/* end */\n`;
  const { rig, read, save, onDisk, names } = await start({ ".store/real": text });
  fs.chmodSync(join(rig.folder, ".store/real"), 0o640);
  fs.symlinkSync(".store/real", join(rig.folder, "a.json"));
  expect(await save("a.json", (await read("a.json")).text.replace("90", "80"))).toMatchObject({ saved: true });
  expect(await rig.api("/rules/level", { rule: "r", level: "alarm" })).toMatchObject({ saved: true });
  expect(onDisk(".store/real")).toBe(text.replace("90", "80").replace("{", '{ "level": "alarm",'));
  expect(fs.lstatSync(join(rig.folder, "a.json")).isSymbolicLink()).toBe(true);
  expect(fs.statSync(join(rig.folder, "a.json")).mode & 0o777).toBe(0o640);
  expect([names(), fs.readdirSync(join(rig.folder, ".store"))]).toEqual([["r alarm"], ["real"]]);
  expect(rig.core.events.list({ limit: 1 })).toMatchObject([
    { actor: "local", message: "local saved the rule file a.json: moved r from warn to alarm" },
  ]);
});

test("nothing that was changed, made or deleted meanwhile is overwritten", async () => {
  const { rig, read, put, remove, onDisk, names } = await start({ "a.json": busy(1) });
  const { version } = await read("a.json");
  rig.write("a.json", busy(2));
  expect((await put({ name: "a.json", text: busy(3), version })).error).toContain("changed meanwhile");
  expect((await put({ name: "a.json", text: busy(3), version: null })).error).toContain("exists already");
  expect((await rig.api("/rules/level", { rule: "r", level: "alarm", version })).error).toContain("changed meanwhile");
  expect((await remove("a.json", version)).error).toContain("changed meanwhile");
  expect(onDisk("a.json")).toBe(busy(2));

  expect(await remove("a.json")).toMatchObject({ version: null });
  expect((await put({ name: "a.json", text: busy(3), version })).error).toContain("deleted meanwhile");
  expect([names(), fs.readdirSync(rig.folder)]).toEqual([[], []]);
  await put({ name: "x/y/a.json", text: busy(3), version: null });
  expect([names(), onDisk("x/y/a.json")]).toEqual([["r warn"], busy(3)]);
});

test("no name and no link leads a save or a deletion out of the folder", async () => {
  const { rig, save, remove, read } = await start({ "fixed.json": "[]" });
  const outside = scratch();
  fs.writeFileSync(join(outside, "o.json"), "[]");
  fs.symlinkSync(outside, join(rig.folder, "out"));
  fs.symlinkSync(join(outside, "o.json"), join(rig.folder, "link.json"));
  fs.symlinkSync(join(outside, "new.json"), join(rig.folder, "dangling.json"));
  fs.chmodSync(join(rig.folder, "fixed.json"), 0o444);
  for (const [cause, names] of Object.entries({
    "in the rules folder": ["../a.json", "/a.json", "a/../../b.json", ".a.json", "a//b.json", "a\0.json", "..\\a.json"],
    "ends in .json": ["a.sh"],
    tests: ["a.test.json"],
    "leads out": ["out/o.json", "out/new/a.json", "link.json"],
    "cannot be read": ["dangling.json"],
    "read-only": ["fixed.json"],
  })) {
    for (const name of names) expect((await save(name, busy(1))).error, name).toContain(cause);
  }
  expect((await remove("out/o.json")).error).toContain("leads out");
  expect((await read("../db")).error).toContain("in the rules folder");
  expect([fs.readdirSync(outside), fs.readFileSync(join(outside, "o.json"), "utf8")]).toEqual([["o.json"], "[]"]);
});

test("a text with a fault, or with a name that another file has, is not saved", async () => {
  const { rig, save } = await start({ "a.json": busy(1) });
  const slip = `\n${busy(1, { name: "s" }).replace("busyPercent", "busyPercnt")}`;
  expect(await rig.api("/rules/check", { name: "b.json", text: slip })).toMatchObject({
    faults: [{ line: 2, cause: expect.stringContaining('did you mean "cpu.busyPercent"') }],
  });
  expect((await save("b.json", slip)).error).toContain("b.json:2:");
  expect((await save("b.json", busy(2))).error).toContain('a rule in a.json is already named "r"');
  expect(fs.readdirSync(rig.folder)).toEqual(["a.json"]);
});

test("a rule acts only once that is confirmed, and first says what it would do now", async () => {
  const { rig, save, names } = await start({ "a.json": down({}) }, [{}, {}]);
  await rig.hold(3, [services({ web: "failed" }), cpu(50)], [services({ web: "running" }), cpu(99)]);
  expect(await rig.api("/rules/level", { rule: "r", level: "act" })).toMatchObject({
    saved: false,
    acting: [{ rule: "r", from: "warn", nodes: 2, now: [{ node: "n1", action: "restart web", gate: "passes" }] }],
  });
  expect(
    await save("b.json", busy(90, { name: "new", level: "act", for: "1s", event: { type: "reboot" } })),
  ).toMatchObject({
    saved: false,
    acting: [{ from: null, now: [{ node: "n2", action: "reboot" }] }],
  });
  expect(names()).toEqual(["r warn"]);

  await rig.api("/rules/level", { rule: "r", level: "act", act: true });
  expect(names()).toEqual(["r act"]);
  expect(await save("a.json", JSON.stringify(down({ level: "act", description: "words" })))).toMatchObject({
    saved: true,
  });
  // The open alert would go on to act, although the longer hold is not over.
  expect(await save("a.json", JSON.stringify(down({ level: "act", for: "1h" })))).toMatchObject({
    saved: false,
    acting: [{ count: 1 }],
  });
});

test("shipped files are never written, and an upgrade replaces only those that were left alone", async () => {
  const { rig, read, save, remove, names } = await start({});
  const shipped = (rig.shipped = scratch());
  const release = async (level) => {
    for (const name of "abc") fs.writeFileSync(join(shipped, `${name}.json`), busy(1, { name, level }));
    rig.stop();
    await rig.start();
  };
  await release("warn");
  await save("a.json", busy(2, { name: "a", level: "monitor" }));
  await remove("b.json");
  expect((await rig.api("/rules/files")).files.map(({ origin }) => origin)).toEqual(["changed", "changed", "shipped"]);
  expect(fs.readFileSync(join(shipped, "a.json"), "utf8")).toBe(busy(1, { name: "a", level: "warn" }));
  await release("alarm");
  expect(names()).toEqual(["a monitor", "c alarm"]);

  rig.write("c.json", "{ broken");
  await rig.wait(2000);
  await remove("a.json");
  expect([names(), (await read("a.json")).origin]).toEqual([["a alarm", "c alarm"], "shipped"]);
});

test("an unedited text is saved byte for byte, and an edited one reads back as it was typed", () => {
  const text = fc.array(fc.constantFrom("a", "b", "\n", "\r\n")).map((parts) => parts.join(""));
  const property = fc.property(text, text, (old, edited) => {
    expect(dressedAs(old, plainText(old))).toBe(old);
    expect(plainText(dressedAs(old, edited))).toBe(plainText(edited));
  });
  fc.assert(property, { seed: 1 });
});

test("a level is set in the right rule of a list, with the layout kept", () => {
  const body = '"conditions": { "all": [{ "condition": "up" }] }, "event": { "type": "notify" }';
  const define = JSON.stringify({ define: { up: leaf("load.one", "lessThan", 1) } });
  const text = `[${define},\n  { ${body}, "level": /* for now */ "warn" },\n  {\n    // second\n    ${body},\n  },\n]`;
  const edited = withLevel(withLevel(text, 1, "alarm"), 0, "monitor");
  expect(compile(edited).map(({ level }) => level)).toEqual(["monitor", "alarm"]);
  expect(edited).toBe(text.replace("warn", "monitor").replace("// second", '"level": "alarm",\n    // second'));
});
