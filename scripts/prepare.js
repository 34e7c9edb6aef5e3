// Builds a checkout that npm installs or packs. It is plain JavaScript because the build tools may be missing.
import { execFileSync } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, readdirSync, realpathSync, renameSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import "./check-node.js";

const { env } = process;
const here = ["--global=false", "--location=project", "--prefix=."];
const npm = (...words) => execFileSync("npm", [...words, ...here], { stdio: ["ignore", 2, 2] });

/** Puts back the folder that the outer npm is filling, where the inner one has put a link to this passing clone. */
function unlinkClone() {
  const folder = join(env.npm_config_global_prefix, "lib/node_modules");
  const link = join(folder, "wakeherd");
  if (!lstatSync(link, { throwIfNoEntry: false })?.isSymbolicLink() || realpathSync(link) !== process.cwd()) return;
  unlinkSync(link);
  const setAside = readdirSync(folder).find((name) => name.startsWith(".wakeherd-"));
  if (setAside) renameSync(join(folder, setAside), link);
  else mkdirSync(link);
}

// For `npm install --global GIT-URL`, npm clones and runs `npm install` there, which inherits --global. So the clone
// gets no build tools, and is itself installed.
if (env._PACOTE_NO_PREPARE_ && env.npm_config_global === "true") unlinkClone();
if (!existsSync("node_modules/.bin/tsx")) npm("ci", "--include=dev", "--ignore-scripts", "--no-fund", "--no-audit");
npm("run", "--silent", "build");
