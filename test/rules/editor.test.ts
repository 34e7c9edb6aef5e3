import { expect, test } from "vitest";
import { vocabularyOf } from "../../collector/alerts/editing/vocabulary.ts";
import { Fleet } from "../../collector/fleet/fleet.ts";
import { merged } from "../../collector/web/rules/line-change.ts";
import { suggestionsAt } from "../../collector/web/rules/suggestions.ts";
import { fleetNode } from "../support/core.ts";
import { disks } from "./rig.ts";

const fleet = new Fleet();
const offer = { services: [{ name: "nginx" }], commands: [{ name: "clean" }], checks: [] };
fleet.add(fleetNode(1, { offer, labels: { room: "b12" } }));
fleet.receive(fleet.get(1), [disks({ "/srv/a b": 5 })], 0, 0);
const words = vocabularyOf(fleet);
const inAll = (condition) => `[{ "conditions": { "all": [{ "not": ${condition} }] } }]`;

test.each([
  ["{ | }", "conditions", "fact"],
  ['{ "name": "a", // {\n lev| }', "level", "name"],
  ['{ "level": "a|" }', "act", "level"],
  ['{ "level": "a|', "act", "level"],
  [inAll("{ | }"), "operator", "level"],
  [inAll('{ "fact": | }'), "cpu.busyPercent", "equal"],
  [inAll('{ "operator": "everyFact:le|" }'), "everyFact:lessThan", "cpu.busyPercent"],
  [inAll('{ "params": { "|" }, "fact": "filesystem.usedPercent" }'), "mount", "device"],
  [inAll('{ "fact": "service.up", "params": { | } }'), "name", "average"],
  [inAll('{ "fact": "filesystem.usedPercent", "params": { "mount": "/srv/a |" } }'), "/srv/a b", "1m"],
  [inAll('{ "fact": "node.state", "value": ["up", |] }'), "down", "true"],
  [inAll('{ "value": |, "fact": "service.up" }'), "false", "down"],
  [inAll('{ "fact": "fleet.count", "params": { "where": { | } } }'), "any", "where"],
  ['[{ "define": { "hot": {} } }, { "clear": { "condition": | } }]', "hot", "act"],
  ['{ "escalation": [{ "type": "|" }] }', "reboot", "act"],
  ['{ "event": { "type": "run", "params": { | } } }', "command", "service"],
  ['{ "event": { "params": { "service": | } } }', "nginx", "clean"],
  ['{ "select": { "labels": { "room": | } } }', "b12", "room"],
])("%s is offered %s and not %s", (marked, wanted, unwanted) => {
  const labels = suggestionsAt(marked.replace("|", ""), marked.indexOf("|"), words).options.map(({ label }) => label);
  expect(labels).toContain(wanted);
  expect(labels).not.toContain(unwanted);
});

test("a suggestion replaces the whole text in quotes, and none is made in a comment or an unknown key", () => {
  expect(suggestionsAt('{ "level": "warn" }', 14, words)).toMatchObject({ from: 11, to: 17 });
  for (const text of ["{ // lev", '{ "constructor": { "name": { '])
    expect(suggestionsAt(text, text.length, words)).toBeUndefined();
});

test("two edits of one text are merged only if they lie apart", () => {
  expect(merged("a\nb\nc", "a\nb\nC\nd", "A\nb\nc")).toBe("A\nb\nC\nd");
  expect(merged("a\nb\nc", "b\nc", "a\nb")).toBe("b");
  expect(merged("a\nb\nc", "a\nB\nc", "a\nß\nc")).toBeUndefined();
  expect(merged("a\nb", "a\nx\nb", "a\ny\nb")).toBeUndefined();
});
