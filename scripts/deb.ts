// Usage: npm run deb [-- --out FOLDER --revision N --compression xz|gzip|none]
// Builds the Debian packages for this machine's architecture, around the Node that runs it. It needs no network or root.
import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { gzipSync } from "node:zlib";
import manifest from "../package.json" with { type: "json" };
import { installPath } from "../shared/install.ts";
import { assertPortableNode, nodeLicenceFile } from "../shared/node-runtime.ts";
import { debianPackages, type DebianPackage } from "./deb-packages.ts";

const MAINTAINER = "The Wakeherd authors <wakeherd@localhost.invalid>";
const TREE = "usr/lib/wakeherd";

const { values: options } = parseArgs({
  options: {
    out: { type: "string", default: "." },
    revision: { type: "string", default: "1" },
    compression: { type: "string", default: "xz" },
  },
});
// A build around a newer Node is an upgrade too, which is how its security fixes arrive.
const version = `${manifest.version.replace("-", "~")}+node${process.versions.node}-${options.revision}`;
const shell = (script: string, cwd: string): string => execFileSync("sh", ["-ec", script], { cwd, encoding: "utf8" });
const read = (file: string): string => readFileSync(installPath(file), "utf8");

function put(file: string, content: string | Buffer, mode = 0o644): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content);
  chmodSync(file, mode);
}

function addProgram(root: string): void {
  mkdirSync(join(root, "usr/lib/systemd/system"), { recursive: true });
  execFileSync("sh", [installPath("systemd/lay-out.sh"), join(root, TREE)], { stdio: "inherit" });
  cpSync(process.execPath, join(root, TREE, "runtime/bin/node"));
  chmodSync(join(root, TREE, "runtime/bin/node"), 0o755);
  put(join(root, TREE, "runtime/LICENSE"), readFileSync(nodeLicenceFile()));
  shell(`cp ${TREE}/systemd/*.service ${TREE}/systemd/*.socket usr/lib/systemd/system; mkdir usr/bin`, root);
  shell(`find ${TREE}/node_modules -name '*.musl.node' -delete`, root);
  symlinkSync("../lib/wakeherd/bin/wakeherd.js", join(root, "usr/bin/wakeherd"));
}

function addNotices(root: string, name: string): void {
  const date = new Date(Number(process.env.SOURCE_DATE_EPOCH ?? Date.now() / 1000) * 1000).toUTCString();
  const changes = `wakeherd (${version}) stable; urgency=medium

  * Wakeherd ${manifest.version}, with Node ${process.versions.node}.

 -- ${MAINTAINER}  ${date.replace("GMT", "+0000")}
`;
  const copyright = `${read("LICENSE")}
The package wakeherd also holds the work of others. Their licences are in /${TREE}:

  Node                   runtime/LICENSE
  bundled libraries      dist/THIRD-PARTY-LICENSES.txt
  SQLite and its loader  node_modules/@photostructure/sqlite/LICENSE, node_modules/node-gyp-build/LICENSE
`;
  put(join(root, "usr/share/doc", name, "changelog.Debian.gz"), gzipSync(changes, { level: 9 }));
  put(join(root, "usr/share/doc", name, "copyright"), copyright);
}

function addControl(
  root: string,
  { name, depends, suggests, description, scripts }: DebianPackage,
  arch: string,
): void {
  const fields = {
    Package: name,
    Version: version,
    Architecture: arch,
    Maintainer: MAINTAINER,
    "Installed-Size": parseInt(shell("du -sk --apparent-size usr", root)),
    Depends: depends,
    ...(suggests && { Suggests: suggests }),
    Section: "admin",
    Priority: "optional",
    Description: description.join("\n "),
  };
  const lines = Object.entries(fields).map(([field, value]) => `${field}: ${value}\n`);
  put(join(root, "DEBIAN/control"), lines.join(""));
  put(join(root, "DEBIAN/md5sums"), shell("find usr -type f -print0 | LC_ALL=C sort -z | xargs -0 md5sum", root));
  // Each carries the set-up in itself, as some run when the package's files are gone.
  const start = `#!/bin/sh\n${read("systemd/setup.sh")}\ncontrol=deb-systemd-invoke\n`;
  for (const [script, body] of Object.entries(scripts)) put(join(root, "DEBIAN", script), `${start}${body}\n`, 0o755);
}

assertPortableNode();
process.umask(0o022);
mkdirSync(options.out, { recursive: true });
const work = mkdtempSync(join(tmpdir(), "wakeherd-deb-"));
try {
  for (const debian of debianPackages(version)) {
    const root = join(work, debian.name);
    const holdsProgram = debian.name === "wakeherd";
    const arch = holdsProgram ? shell("dpkg --print-architecture", work).trim() : "all";
    if (holdsProgram) addProgram(root);
    addNotices(root, debian.name);
    addControl(root, debian, arch);
    const file = resolve(options.out, `${debian.name}_${version}_${arch}.deb`);
    execFileSync("dpkg-deb", ["--root-owner-group", `-Z${options.compression}`, "--build", root, file]);
    console.log(file);
  }
} finally {
  rmSync(work, { recursive: true, force: true });
}
