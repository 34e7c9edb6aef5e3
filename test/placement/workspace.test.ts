import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Workspace } from "../../cli/run/workspace.ts";
import { scratch } from "../support/core.ts";

const hostNamed = (name) => ({ name, address: "127.0.0.1", target: name });

/** A folder in a home of its own, which the shell has reached through a link. */
function enter(name) {
  const home = realpathSync(scratch());
  const [folder, link, before] = [join(home, name), join(home, "link"), process.cwd()];
  mkdirSync(folder);
  symlinkSync(folder, link);
  process.chdir(folder);
  vi.stubEnv("HOME", home).stubEnv("PWD", link);
  onTestFinished(() => {
    process.chdir(before);
    vi.unstubAllEnvs();
  });
  return { folder, link };
}

test.each(["job", "a (1)+[é] & c.d"])(
  "a test run in %s writes to its copy, however it names the folder",
  async (name) => {
    const { folder, link } = enter(name);
    const paths = [`${folder}/a`, `${folder}/b`, `${link}/c`, `$HOME/${name}/d`, `\${HOME}/${name}/e`];
    const script = `touch ${paths.map((path) => `"${path}"`).join(" ")} ~/link/f\n# ${folder}2 /other${folder}\n`;
    writeFileSync("solver", script);
    const hosts = [hostNamed("a")];
    const command = ["sh", "-c", `sh solver; touch "${folder}/g" "$0"`, `${folder}/h`];
    const workspace = new Workspace({ command }, hosts, new AbortController().signal);
    try {
      await workspace.prepare(true);
      // An unquoted mention can only be followed to a path without spaces.
      if (name !== "job") writeFileSync("solver", script.replace("~/link/f", '"$HOME/link/f"'));
      const site = await workspace.scratch(hosts);
      execFileSync(site.command[0], site.command.slice(1), { cwd: site.folder });
      expect(readdirSync(site.folder).join(" ")).toBe("a b c d e f g h solver");
      expect(readFileSync(join(site.folder, "solver"), "utf8")).toContain(`# ${folder}2 /other${folder}\n`);
      expect(await workspace.real(hosts)).toEqual({ folder, command });
    } finally {
      await workspace.close();
    }
    expect(readdirSync(folder)).toEqual(["solver"]);
  },
);

test("hosts that were not chosen are cleared before they are released", async () => {
  enter("job");
  const hosts = [hostNamed("a"), hostNamed("b")];
  const workspace = new Workspace({ command: ["true"] }, hosts, new AbortController().signal);
  const copy = `/var/tmp/wakeherd-${workspace.token}`;
  try {
    mkdirSync(join(copy, "real"), { recursive: true });
    await workspace.narrowTo([hosts[0]]);
    expect(existsSync(copy)).toBe(false);
  } finally {
    await workspace.close();
  }
});
