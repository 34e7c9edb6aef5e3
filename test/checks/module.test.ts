import { chmodSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { installPath } from "../../shared/install.ts";
import { scratchFolder } from "../services/node.ts";
import { isGone, listening, trier, tryOnce, valuesOf } from "./rig.ts";

function moduleOf(body, more, folder = scratchFolder()) {
  const code = `let calls = 0; export default async function ({ options, readFile }) { calls++; ${body} }`;
  writeFileSync(join(folder, "probe.mjs"), code);
  return trier({ module: "probe.mjs", timeout: "1m", ...more }, folder);
}

test("a module keeps its process through an error, gets its options and may use the network", async () => {
  const url = `http://${await listening(createServer((_, response) => response.end("7")))}/`;
  const body = `console.log("noise"); process.stdout.write("more"); if (calls === 2) throw new Error("no luck");
    return { calls, 'far{a="b"}': Number(await (await fetch(options.url)).text()), flag: true, lost: undefined };`;
  const attempt = moduleOf(body, { options: { url } });
  expect(valuesOf(await attempt())).toEqual({ calls: 1, 'far{"a":"b"}': 7, flag: 1, lost: NaN });
  expect(await attempt()).toMatchObject({ inconclusive: true, problem: "the module threw Error: no luck" });
  expect(valuesOf(await attempt()).calls).toBe(3);
});

test("the example module reads the kernel's files", async () => {
  const result = await tryOnce({ module: installPath("examples/push/modules/neighbours.mjs"), timeout: "1m" });
  expect(valuesOf(result)['neighbours{"state":"known"}']).toBeGreaterThanOrEqual(0);
});

test.each([
  ["return (", "ended: SyntaxError"],
  ["process.exit(7)", "(status 7)"],
  ["setTimeout(() => { throw new Error('late') }); await new Promise(() => {})", "Error: late"],
  ["const kept = []; for (;;) kept.push(new Array(1e6).fill(calls))", "ran out of memory"],
  ["const kept = []; while (kept.length < 100) kept.push(Buffer.alloc(1e7, 1))", "ran out of memory"],
  ["for (let n = 0; n < 1e4; n++) console.log('x'.repeat(1000))", "printed over 1 MiB"],
  ["for (let n = 0; n < 5000; n++) readFile('/proc/uptime'); await new Promise(() => {})", "over 1000 files"],
])("`%s` ends only its own process", async (body, words) => {
  expect(await moduleOf(body)()).toMatchObject({ inconclusive: true, problem: expect.stringContaining(words) });
});

test("a module that hangs is killed", async () => {
  const attempt = moduleOf(
    "if (calls > 1) for (const end = Date.now() + 90e3; Date.now() < end; ); return { pid: process.pid }",
  );
  const { pid } = valuesOf(await attempt());
  vi.useFakeTimers({ toFake: ["setTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  const hanging = attempt();
  await vi.advanceTimersByTimeAsync(61_000);
  vi.useRealTimers();
  expect(await hanging).toMatchObject({ inconclusive: true, problem: "no answer within 1m" });
  await expect.poll(() => isGone(pid)).toBe(true);
  expect((await attempt()).problem).toContain("gave no answer in time");
});

test("each crash doubles the rest before the next start", async () => {
  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(() => vi.useRealTimers());
  const attempt = moduleOf("process.exit(1)", { every: "10s" });
  const rests = [];
  for (const waitMs of [0, 9000, 2000, 19_000, 2000]) {
    vi.advanceTimersByTime(waitMs);
    rests.push((await attempt()).problem.split(" ").at(-1));
  }
  expect(rests).toEqual(["10s", "10s", "20s", "20s", "40s"]);
});

test("a module reads the files that it is given, and no private one", async () => {
  const [given, other] = [scratchFolder(), scratchFolder()];
  for (const path of [join(given, "open"), join(given, "identity.json"), join(other, "open")]) {
    writeFileSync(path, "1");
    chmodSync(path, path.endsWith("open") ? 0o644 : 0o600);
  }
  symlinkSync(join(other, "open"), join(given, "link"));
  const body = `const can = async (act) => { try { await act(); return 1; } catch { return 0; } };
    const result = { variables: Object.keys(process.env).filter((name) => /WAKEHERD|VITEST/.test(name)).length };
    for (const [name, path] of Object.entries(options)) result[name] = await can(() => readFile(path));
    result.direct = await can(async () => (await import("node:fs")).readFileSync(options.open));
    result.process = await can(async () => (await import("node:child_process")).execFileSync("true"));
    result.signal = await can(() => process.kill(process.pid, 0));
    return result;`;
  const options = {
    open: join(given, "open"),
    key: join(given, "identity.json"),
    link: join(given, "link"),
    roundabout: `/proc/self/root${other}/open`,
    environment: "/proc/self/environ",
  };
  const values = valuesOf(await moduleOf(body, { options, files: [given] })());
  expect(Object.keys(values)).toHaveLength(9);
  expect(Object.keys(values).filter((name) => values[name] !== 0)).toEqual(["open"]);
});
