import { writeFileSync } from "node:fs";
import { basename, extname } from "node:path";
import { build } from "esbuild";

const outdir = "dist/web";

/** Builds the live view. Its addresses are relative, so that it also works under a proxy's path prefix. */
export async function buildWeb(): Promise<void> {
  const { metafile } = await build({
    entryPoints: ["collector/web/main.tsx", "collector/web/styles/page.css", "collector/web/icon.svg"],
    entryNames: "[name]-[hash]",
    assetNames: "[name]-[hash]",
    loader: { ".svg": "copy" },
    outdir,
    bundle: true,
    minify: true,
    format: "esm",
    target: ["chrome113", "firefox115", "safari17"],
    metafile: true,
    logLevel: "warning",
  });
  const built = Object.fromEntries(Object.keys(metafile.outputs).map((path) => [extname(path), basename(path)]));
  writeFileSync(
    `${outdir}/index.html`,
    `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Wakeherd</title>
<link rel="icon" href="${built[".svg"]}">
<link rel="stylesheet" href="${built[".css"]}">
<script type="module" src="${built[".js"]}"></script>
<body><noscript>The live view needs JavaScript. The wakeherd command shows the same things.</noscript></body>
</html>
`,
  );
}
