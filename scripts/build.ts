import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { build, transform, type BuildOptions, type Metafile, type Plugin } from "esbuild";
import { buildWeb } from "./build-web.ts";
import { withConstants } from "./constants.ts";
import { writeLicences } from "./licences.ts";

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

/** systeminformation is CommonJS and loads its own parts with import(), which loses their exports in a split bundle. */
const requireInSysteminformation: Plugin = {
  name: "require-in-systeminformation",
  setup(plugin) {
    plugin.onLoad({ filter: /node_modules\/systeminformation\/.*\.js$/ }, async ({ path }) => {
      const { code } = await transform(readFileSync(path), { format: "cjs", supported: { "dynamic-import": false } });
      return { contents: code };
    });
  },
};

const forNode: BuildOptions = {
  bundle: true,
  platform: "node",
  target: "node20.19",
  format: "esm",
  mainFields: ["module", "main"],
  minifySyntax: true,
  external: ["@photostructure/sqlite", "bufferutil", "utf-8-validate", "cpu-features", "*.node"],
  // Bundled CommonJS libraries still call require() for Node's own modules.
  banner: {
    js: 'import{createRequire as __requireFrom}from"node:module";const require=__requireFrom(import.meta.url);',
  },
  plugins: [requireInSysteminformation],
  logLevel: "warning",
};

async function bundle(options: BuildOptions): Promise<{ metafile: Metafile }> {
  const result = await build({ ...forNode, ...options, metafile: true, write: false });
  for (const { path, text } of result.outputFiles) {
    const { code } = await transform(withConstants(text), {
      target: forNode.target!,
      minifyWhitespace: true,
      // Where a branch can give the global NaN, V8 copies the other branch's number to the heap.
      define: { NaN: "Number.NaN" },
    });
    writeFileSync(path, code);
  }
  return result;
}

generateWireCode();
// Loaded late, since the config schemas reach the generated code.
(await import("./schemas.ts")).writeSchemas();
await (await import("./openapi.ts")).writeOpenApi();
rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");
const bundles = await Promise.all([
  bundle({ entryPoints: ["cli/main.ts"], outdir: "dist", splitting: true }),
  ...["agent", "collector"].map((name) =>
    bundle({
      entryPoints: { [name]: `cli/${name}-bundle.ts` },
      outdir: "dist",
      chunkNames: `${name}-[hash]`,
      splitting: true,
    }),
  ),
  bundle({ entryPoints: ["agent/effectors/root-main.ts"], outfile: "dist/effector.js" }),
  bundle({ entryPoints: ["agent/jobs/foreman-main.ts"], outfile: "dist/foreman.js" }),
  bundle({ entryPoints: ["collector/timetable/reader-main.ts"], outfile: "dist/timetable-reader.js" }),
  bundle({ entryPoints: ["collector/history/query/thread-main.ts"], outfile: "dist/query-thread.js" }),
  // Its text is handed to Node on the command line, where the banner's `require` has no file to start from.
  bundle({ entryPoints: ["agent/checks/module/host.ts"], outfile: "dist/module-host.js", banner: {} }),
  bundle({ entryPoints: ["agent/checks/plugin/host.ts"], outfile: "dist/plugin-host.js" }),
  buildWeb(),
]);
writeLicences(
  bundles.flatMap(({ metafile }) => Object.keys(metafile!.inputs)),
  "dist/THIRD-PARTY-LICENSES.txt",
);
