import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, extname, resolve } from "node:path";
import { build, type Metafile, type Plugin } from "esbuild";

const outdir = "dist/web";
const MAIN = "collector/web/main.tsx";

/**
 * esbuild makes a chunk for each set of pages that share a module, and a dozen scraps compress badly and cost a request
 * each. Once every lazy page imports the shell, which has loaded it anyway, all that the shell uses is one chunk.
 */
const oneSharedChunk: Plugin = {
  name: "one-shared-chunk",
  setup(builder) {
    const list = readFileSync("collector/web/pages.ts", "utf8");
    const lazy = new Set([...list.matchAll(/import\("(.+?)"\)/g)].map(([, path]) => resolve("collector/web", path!)));
    const ending = `import ${JSON.stringify(resolve("collector/web/shell.tsx"))};`;
    builder.onLoad({ filter: /\.tsx$/ }, ({ path }) =>
      lazy.has(path) ? { contents: `${readFileSync(path, "utf8")}\n${ending}`, loader: "tsx" } : undefined,
    );
  },
};

/** uPlot hangs every kind of chart on its constructor, which keeps them all in a bundle. The page draws only lines. */
const onlyLines: Plugin = {
  name: "only-lines",
  setup(builder) {
    const unused = /^\t\(?(?:paths\.(?:stepped|bars|spline)|uPlot\.tzDate) += .*$/gm;
    builder.onLoad({ filter: /uPlot\.esm\.js$/ }, ({ path }) => ({
      contents: readFileSync(path, "utf8").replaceAll(unused, ""),
    }));
  },
};

/** Builds the live view. Its addresses are relative, so that it also works under a proxy's path prefix. */
export async function buildWeb(): Promise<{ metafile: Metafile }> {
  const { metafile } = await build({
    entryPoints: [MAIN, "collector/web/icon.svg"],
    entryNames: "[name]-[hash]",
    assetNames: "[name]-[hash]",
    loader: { ".svg": "copy" },
    outdir,
    bundle: true,
    splitting: true,
    plugins: [oneSharedChunk, onlyLines],
    minify: true,
    format: "esm",
    target: ["chrome113", "firefox115", "safari17"],
    metafile: true,
    logLevel: "warning",
  });
  const outputs = Object.entries(metafile.outputs);
  const [script, { cssBundle, imports }] = outputs.find(([, { entryPoint }]) => entryPoint === MAIN)!;
  const ofType = (type: string): string[] => outputs.map(([path]) => path).filter((path) => extname(path) === type);
  // The main style sheet holds those of all pages, so no page is ever drawn without its own.
  for (const path of ofType(".css")) if (path !== cssBundle) rmSync(path);
  const preloads = imports
    .filter(({ kind }) => kind === "import-statement")
    .map(({ path }) => `<link rel="modulepreload" href="${basename(path)}">`);
  writeFileSync(
    `${outdir}/index.html`,
    `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Wakeherd</title>
<link rel="icon" href="${basename(ofType(".svg")[0]!)}">
<link rel="stylesheet" href="${basename(cssBundle!)}">
<script type="module" src="${basename(script)}"></script>
${preloads.join("\n")}
<body><noscript>The live view needs JavaScript. The wakeherd command shows the same things.</noscript></body>
</html>
`,
  );
  return { metafile };
}
