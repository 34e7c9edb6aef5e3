import { execFileSync } from "node:child_process";
import { renameSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratchFolder } from "../services/node.ts";
import { trier, tryOnce, valuesOf } from "./rig.ts";

function textfiles(more) {
  const folder = scratchFolder();
  const attempt = trier({ textfile: ".", ...more }, folder);
  return {
    path: (name) => join(folder, name),
    write: (name, text) => writeFileSync(join(folder, name), text),
    read: async () => {
      const { metrics, warning } = await attempt();
      return { ...valuesOf({ metrics: metrics.filter(({ name }) => name !== "textfile_age_seconds") }), warning };
    },
  };
}

test("a faulty file costs only its own series", async () => {
  const { write, read, path } = textfiles();
  write("a.prom", "\ufeffa 1\r\n");
  write("b.prom", "b 1\nb2 oops\n");
  write("c.prom", "c 12");
  write("a.prom.1234", "d 1\n");
  execFileSync("mkfifo", [path("pipe.prom")]);
  expect(await read()).toEqual({
    a: 1,
    warning: expect.stringMatching(/b.prom: line 2.*c.prom: .*line break.*not a file/),
  });
});

test.each(["", "a 5\n", "a 5\nb 3", 'a 5\nb{c="'])(
  "a file caught at %j keeps its values for a minute",
  async (part) => {
    vi.useFakeTimers({ toFake: ["performance"] });
    onTestFinished(() => vi.useRealTimers());
    const { write, read } = textfiles();
    write("a.prom", "a 1\nb 22\n");
    await read();
    write("a.prom", part);
    expect(await read()).toEqual({ a: 1, b: 22 });
    vi.advanceTimersByTime(61_000);
    expect((await read()).b ?? NaN).toBeNaN();
    write("a.prom", "a 5\nb 33\n");
    expect(await read()).toEqual({ a: 5, b: 33 });
  },
);

test("a rename and a removal count at once", async () => {
  const { write, read, path } = textfiles();
  write("a.prom", "a 1\nb 2\n");
  await read();
  write("new", "a 3\n");
  renameSync(path("new"), path("a.prom"));
  expect(await read()).toEqual({ a: 3 });
  rmSync(path("a.prom"));
  expect(await read()).toEqual({});
});

test.each([
  [{}, 25, 1],
  [{}, 27, NaN],
  [{ maxAge: "1h" }, 2, NaN],
  [{ maxAge: false }, 9000, 1],
])("with %j a file that is %i hours old gives %d", async (settings, hours, a) => {
  const { write, read, path } = textfiles(settings);
  write("a.prom", "a 1\n");
  utimesSync(path("a.prom"), 0, Date.now() / 1000 - hours * 3600);
  const { a: value, warning = "" } = await read();
  expect([value, warning.startsWith("a.prom: it is stale")]).toEqual([a, a !== 1]);
});

test("a series in two files is named, and a missing folder is no verdict", async () => {
  const { write, read, path } = textfiles();
  write("a.prom", "x 1\n");
  write("b.prom", "x 2\n");
  expect(await read()).toEqual({ x: 1, warning: "b.prom: an earlier file has x too" });
  expect(await tryOnce({ textfile: path("lost") })).toMatchObject({ inconclusive: true });
});
