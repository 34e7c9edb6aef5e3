import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, rmSync, statSync } from "node:fs";
import { build, type BuildOptions } from "esbuild";
import { buildWeb } from "./build-web.ts";

const schema = "shared/wire/wire.proto";
const generated = "shared/wire/generated";

function generateWireCode(): void {
  const types = statSync(`${generated}/wire.d.ts`, { throwIfNoEntry: false });
  if (types && types.mtimeMs > statSync(schema).mtimeMs) return;
  mkdirSync(generated, { recursive: true });
  const omitted = ["create", "verify", "convert", "delimited", "typeurl", "service"].map((part) => `--no-${part}`);
  const output = ["--target", "static-module", "--wrap", "esm", "--dts", "--out", `${generated}/wire.js`];
  execFileSync("node_modules/.bin/pbjs", [...output, ...omitted, schema], { stdio: "inherit" });
}

const forNode: BuildOptions = {
  bundle: true,
  platform: "node",
  target: "node20.19",
  format: "esm",
  mainFields: ["module", "main"],
  minifyWhitespace: true,
  minifySyntax: true,
  external: ["@photostructure/sqlite", "bufferutil", "utf-8-validate"],
  // Bundled CommonJS libraries still call require() for Node's own modules.
  banner: {
    js: 'import{createRequire as __requireFrom}from"node:module";const require=__requireFrom(import.meta.url);',
  },
  logLevel: "warning",
};

generateWireCode();
rmSync("dist", { recursive: true, force: true });
await Promise.all([
  build({ ...forNode, entryPoints: ["cli/main.ts"], outdir: "dist", splitting: true }),
  build({ ...forNode, entryPoints: ["cli/agent-bundle.ts"], outfile: "dist/agent.js" }),
  existsSync("agent/effectors/root-main.ts") &&
    build({ ...forNode, entryPoints: ["agent/effectors/root-main.ts"], outfile: "dist/effector.js" }),
  existsSync("collector/history/worker.ts") &&
    build({ ...forNode, entryPoints: ["collector/history/worker.ts"], outfile: "dist/history-worker.js" }),
  buildWeb(),
]);
