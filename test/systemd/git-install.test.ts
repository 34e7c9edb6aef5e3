import { execFile } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { installPath } from "../../shared/install.ts";

// The real npm and the real prepare script, around a build that is small and needs no registry.
const FILES = {
  "package.json": JSON.stringify({
    name: manifest.name,
    version: manifest.version,
    type: "module",
    bin: manifest.bin,
    files: ["bin", "dist"],
    scripts: { prepare: manifest.scripts.prepare, build: "tsx" },
    devDependencies: { tsx: "file:tool" },
  }),
  "bin/wakeherd.js": '#!/usr/bin/env node\nimport "../dist/main.js";',
  "tool/package.json": JSON.stringify({ name: "tsx", version: "1.0.0", bin: "build.sh" }),
  "tool/build.sh": `#!/bin/sh\nmkdir -p dist; echo 'console.log("built")' >dist/main.js`,
};

test("a global install from a git URL is built, and outlives npm's clone", async () => {
  const folder = mkdtempSync(join(tmpdir(), "wakeherd-git-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(FILES)) {
    const file = join(folder, "source", name);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content, { mode: 0o755 });
  }
  for (const file of ["scripts/prepare.js", "scripts/check-node.js"])
    cpSync(installPath(file), join(folder, "source", file));
  const script = `cd source; npm install --package-lock-only --ignore-scripts >&2; rm -rf dist node_modules
    git init --quiet; git add .; git -c user.name=Test -c user.email=test@localhost commit --quiet --message Start
    cd ..; npm install --global --prefix "$PWD/global" "git+file://$PWD/source" >&2
    global/bin/wakeherd`;
  const quiet = { npm_config_audit: "false", npm_config_update_notifier: "false" };
  const env = { PATH: process.env.PATH, HOME: folder, ...quiet };
  const { stdout } = await promisify(execFile)("sh", ["-ec", script], { cwd: folder, env });
  expect(stdout).toBe("built\n");
});
