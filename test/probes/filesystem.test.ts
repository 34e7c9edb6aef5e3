import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Baseline } from "../../agent/probes/baseline.ts";
import { FILESYSTEM_SERIES } from "../../agent/probes/filesystem.ts";
import { scratch } from "../support/core.ts";
import { factOf, machine, mountinfo, oneProbe, writeTree } from "./machine.ts";

const mountsOf = (mounts, config) =>
  Object.keys(machine(["filesystem"], config).step(mountinfo(mounts)).fact("filesystem.usedPercent"));

test("the size is the one that df gives", () => {
  const host = machine(["filesystem"]).step(mountinfo([["8:1", "/", "ext4"]]));
  const kilobytes = execFileSync("df", ["-kP", "/"], { encoding: "utf8" }).split("\n")[1].split(/ +/)[1];
  expect(host.fact("filesystem.sizeBytes")).toEqual({ "/": kilobytes * 1024 });
});

test("root's reserve is neither used nor available, and no size or inode limit is no reading", () => {
  const facts = (values) => {
    const series = FILESYSTEM_SERIES.map((name) => ({ name, labels: { mount: "/" } }));
    const sample = new Baseline().advance({ layout: { probe: "filesystem", series }, values }, 0);
    const names = ["usedPercent", "inodesUsedPercent", "availableBytes"];
    return names.map((name) => factOf([sample], `filesystem.${name}`)["/"]);
  };
  expect(facts([1000, 400, 200, 50, 40, 0, 0])).toEqual([75, 20, 204_800]);
  expect(facts([1000, 50, 0, 0, 0, 0, 0])).toEqual([100, undefined, 0]);
  expect(facts([0, 0, 0, 0, 0, 0, 0])).toEqual([undefined, undefined, undefined]);
});

test("binds, images, overlays and automount triggers are not further filesystems", () => {
  const binds = ["/a", "/b", "/c", "/d"].map((path) => ["8:1", path, "ext4", { root: "/sub" }]);
  const others = [
    ["7:0", "/snap/core/1", "squashfs"],
    ["0:50", "/srv/merged", "overlay"],
    ["0:51", "/net", "autofs"],
    ["0:52", "/run/user/1000", "tmpfs"],
  ];
  expect(mountsOf([...binds, ["8:1", "/srv/data", "ext4"], ...others])).toEqual(["/srv/data"]);
});

test("an overlay counts as the root, and an automounted disk once it is mounted", () => {
  const mounts = [
    ["0:50", "/", "overlay"],
    ["0:51", "/boot", "autofs"],
    ["8:1", "/boot", "vfat"],
  ];
  expect(mountsOf(mounts)).toEqual(["/", "/boot"]);
});

test("a mount that a later one hides is left out, but not one that was moved onto it", () => {
  const mounts = [
    ["8:1", "/srv/hidden", "ext4"],
    ["8:2", "/srv/moved", "ext4", { parent: 102 }],
    ["8:3", "/srv", "ext4"],
  ];
  expect(mountsOf(mounts)).toEqual(["/srv/moved", "/srv"]);
});

test("the config adds and removes mounts by path and by type", () => {
  const mounts = [
    ["8:1", "/a", "ext4"],
    ["7:0", "/b", "squashfs"],
    ["8:2", "/media/stick", "vfat"],
  ];
  const config = { mounts: { include: [], exclude: ["/media/*"] }, filesystemTypes: { include: ["sq*"], exclude: [] } };
  expect(mountsOf(mounts, config)).toEqual(["/a", "/b"]);
});

test("escapes in a mount point are undone once", () => {
  const root = scratch();
  for (const name of ["a b", "c\\040\td"]) mkdirSync(join(root, name));
  const mounts = [
    ["8:1", `${root}/a\\040b`, "ext4"],
    ["8:2", `${root}/c\\134040\\011d`, "ext4"],
    ["8:3", `${root}/gone`, "ext4"],
  ];
  expect(machine(["filesystem"]).step(mountinfo(mounts, "1")).fact("filesystem.unreadable")).toEqual({
    [`${root}/a b`]: false,
    [`${root}/c\\040\td`]: false,
    [`${root}/gone`]: true,
  });
});

test("read-only is what the machine sees, not what the agent's sandbox imposes", () => {
  const table = (root, shared) => [
    ["8:1", "/", "ext4", { options: root }],
    ["8:2", "/usr", "ext4", { options: "ro" }],
    ["8:3", "/var", "ext4", { shared }],
  ];
  const host = machine(["filesystem"]);
  host.step({ ...mountinfo(table("ro", "rw,errors=remount-ro")), ...mountinfo(table("rw", "rw"), "1") });
  expect(host.fact("filesystem.readOnly")).toEqual({ "/": false, "/usr": true, "/var": false });
  // The mount table is read every ten seconds.
  for (let second = 1; second < 10; second++) host.step();
  expect(host.step(mountinfo(table("ro", "rw,emergency_ro"))).fact("filesystem.readOnly")["/var"]).toBe(true);
});

/** Puts a `stat` on the PATH that logs its calls, and waits on each path that holds a pipe called `dead`. */
function withDeadServers(root) {
  const real = execFileSync("sh", ["-c", "command -v stat"], { encoding: "utf8" }).trim();
  const wait = `for path do if [ -p "$path/dead" ]; then echo $$ >> "$path/callers"; read x < "$path/dead"; fi; done`;
  mkdirSync(join(root, "bin"));
  writeFileSync(join(root, "bin/stat"), `#!/bin/sh\n${wait}\nexec ${real} "$@"\n`, { mode: 0o755 });
  const { PATH } = process.env;
  process.env.PATH = `${root}/bin:${PATH}`;
  onTestFinished(() => void (process.env.PATH = PATH));
}

test("stuck mounts are named, hold one call each, spare the others and recover", async () => {
  const root = scratch();
  withDeadServers(root);
  const dead = ["a", "b b", "$(c)", "d'", "e"].map((name) => join(root, name));
  const [sound, gone, below] = [join(root, "sound"), join(root, "gone"), join(root, "e/disk")];
  for (const path of [...dead, sound, below]) mkdirSync(path);
  execFileSync(
    "mkfifo",
    [...dead, below].map((path) => `${path}/dead`),
  );
  const host = machine(["filesystem"]);
  const remote = [...dead, sound, gone].map((path, row) => [`0:${row}`, path.replace(" ", "\\040"), "nfs4"]);
  writeTree(host.procfs, mountinfo([["8:1", "/", "ext4"], ...remote, ["8:2", below, "ext4"]]));
  const [probe] = host.probes;
  const read = async (fact) => {
    const values = factOf([new Baseline().advance(await probe.read(), 0)], `filesystem.${fact}`);
    return Object.keys(values).filter((path) => values[path]);
  };
  const callers = (path) => readFileSync(`${path}/callers`, "utf8").trim().split("\n");

  expect(await read("stuck")).toEqual([...dead, below]);
  expect(await read("sizeBytes")).toEqual(["/", sound]);
  expect((await probe.read()).failure).toBe(`no answer from ${dead.join(", ")} and 1 more`);
  expect(callers(dead[1])).toHaveLength(1);

  writeFileSync(`${dead[1]}/dead`, "\n");
  rmSync(`${dead[1]}/dead`);
  await expect.poll(() => read("sizeBytes")).toEqual(["/", dead[1], sound]);

  const isWaiting = (pid) => existsSync(`/proc/${pid}/fd/1`);
  expect(callers(dead[2]).filter(isWaiting)).toHaveLength(1);
  probe.close();
  await expect.poll(() => dead.flatMap(callers).filter(isWaiting)).toEqual([]);
});

test("an automount that can expire is left alone for twice its timeout, with all that is mounted in it", async () => {
  const root = scratch();
  const [brief, below, lasting] = ["brief", "brief/below", "lasting"].map((name) => join(root, name));
  for (const path of [brief, below, lasting]) mkdirSync(path);
  const table = [
    ["0:50", brief, "autofs", { shared: "rw,fd=5,timeout=30,direct" }],
    ["8:1", brief, "ext4", { parent: 100 }],
    ["0:60", below, "nfs4", { parent: 101 }],
    ["0:51", lasting, "autofs", { shared: "rw,fd=6,timeout=0,direct" }],
    ["0:61", lasting, "nfs4", { parent: 103 }],
  ];
  const host = oneProbe("filesystem", {}, { stepMs: 10_000 });
  writeTree(join(host.root, "proc"), mountinfo(table));
  await host.step();
  // Whoever asks from now on finds out that the folders are gone.
  for (const path of [brief, lasting]) rmSync(path, { recursive: true });
  for (let seconds = 10; seconds < 60; seconds += 10) await host.step();
  expect(host.fact("filesystem.unreadable")).toEqual({ [brief]: false, [below]: false, [lasting]: true });
  await host.step();
  expect(host.fact("filesystem.unreadable")).toEqual({ [brief]: true, [below]: true, [lasting]: true });
});
