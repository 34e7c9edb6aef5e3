// Makes a fresh clone runnable. It is plain JavaScript because it runs before anything is installed.
import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";
import "./check-node.js";

const changed = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const installed = changed("node_modules/.package-lock.json") >= changed("package-lock.json");

// `npm ci` builds too, through the `prepare` script. Standard output stays free for the command that follows.
const npmArguments = installed
  ? ["run", "--silent", "build"]
  : ["ci", "--include=dev", "--loglevel=error", "--no-fund", "--no-audit"];
process.exitCode = spawnSync("npm", npmArguments, { stdio: ["ignore", 2, 2] }).status ?? 1;
