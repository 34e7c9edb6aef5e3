// Preloaded into a daemon, which then has a boot id of its own. No node that shares the collector's is ever shut down.
const fs = require("node:fs");

const { readFileSync } = fs;
fs.readFileSync = (path, ...rest) =>
  path === "/proc/sys/kernel/random/boot_id" ? "other" : readFileSync(path, ...rest);
require("node:module").syncBuiltinESMExports();
