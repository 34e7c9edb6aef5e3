import { mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { fixedPathOf } from "../../cli/run/fixed-paths.ts";
import { scratch } from "../support/core.ts";

/** An ELF file with one segment, and a section after it that is not loaded. */
function program(constants, debugging = "") {
  const head = Buffer.alloc(120);
  head.write("\x7fELF\x02\x01", "latin1");
  head.writeBigUInt64LE(64n, 32);
  head.writeUInt16LE(56, 54);
  head.writeUInt16LE(1, 56);
  head.writeUInt32LE(1, 64);
  head.writeBigUInt64LE(BigInt(head.length + constants.length), 96);
  return Buffer.concat([head, Buffer.from(`${constants}\0${debugging}`)]);
}

function site() {
  const home = realpathSync(scratch());
  const folder = join(home, "job");
  for (const name of ["job", "results", "lib"]) mkdirSync(join(home, name));
  vi.stubEnv("HOME", home);
  onTestFinished(() => vi.unstubAllEnvs());
  const found = (solver, input = "") => {
    writeFileSync(join(folder, "solver"), solver, { mode: 0o755 });
    writeFileSync(join(folder, "in.cfg"), input);
    return fixedPathOf(["./solver", "--input=in.cfg", "500"], folder);
  };
  return { home, folder, found };
}

test("a path that is compiled in is found, even in the folder that is copied", () => {
  const { home, folder, found } = site();
  expect(found(program(`w\0${folder}/out.dat\0`))).toEqual({ file: "./solver", path: `${folder}/out.dat` });
  expect(found(program(`replace${home}/results/step%04d.vtk`))?.path).toBe(`${home}/results/step`);
});

test("what a build leaves in a program is no output", () => {
  const { home, folder, found } = site();
  const left = [
    "/lib64/ld-linux-x86-64.so.2",
    `${home}/lib`,
    `${folder}/main.c`,
    "/tmp/aXXXXXX",
    "/proc/self/stat",
    "/../a",
  ];
  expect(found(program(left.join("\0"), folder))).toBeUndefined();
  expect(found(program("").subarray(0, 70))).toBeUndefined();
});

test("a path in an input counts unless it leads to the copy", () => {
  const { home, folder, found } = site();
  expect(found("", `out = ${home}/results/a.dat`)).toEqual({ file: "in.cfg", path: `${home}/results/a.dat` });
  expect(found("", `out = ${folder}/a.dat\nlog = sub${home}/results/b\nold = ${home}/gone/c`)).toBeUndefined();
});
