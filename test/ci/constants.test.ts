import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { withConstants } from "../../scripts/constants.ts";

const constantsOf = (code) => [...code.matchAll(/const (\w+)/g)].map(([, name]) => name);

test("what is never assigned becomes a constant, and functions can still be called before their place", () => {
  const code = withConstants(`// shared/a.ts
var text = "é🙂", early = twice(4);
function twice(number) { return number > 0 ? 2 + twice(number - 1) : 0; }
async function* later() {}
[text, early, twice.name, later.name];`);
  expect(constantsOf(code)).toEqual(["twice", "later", "text", "early"]);
  expect(runInNewContext(code)).toEqual(["é🙂", 8, "twice", "later"]);
});

test.each([
  "a = 1",
  "a ??= 1",
  "a++",
  "[a] = [1]",
  "[, ...a] = [1]",
  "({ b: [a = 1] } = { b: [] })",
  "({ a } = { a: 1 })",
  "({ ...a } = {})",
  "for (a of [1]);",
  "for (a in { b: 1 });",
])("a name stays a variable after `%s`", (assignment) => {
  const code = withConstants(`// shared/a.ts\nvar a = null, b = 2, c;\n(() => { ${assignment} })();\na !== null;`);
  expect(constantsOf(code)).toEqual(["b"]);
  expect(runInNewContext(code)).toBe(true);
});

test("a library keeps its variables", () => {
  const code = withConstants(`var helper = 1;
// shared/a.ts
var own = 1;
// node_modules/library/index.js
var Kind = Kind || {};
// @__NO_SIDE_EFFECTS__
function pure() {}
var Sort = Sort || {};
// shared/c.ts
// ../my projects/node_modules/other/index.js
var Type = Type || {};
// shared/b.ts
var next = 1;`);
  expect(constantsOf(code)).toEqual(["own", "next"]);
});
