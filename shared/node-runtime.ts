import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Refusal } from "./refusal.ts";

/** The licence of the running Node: beside it in Node's own archives and in our packages, else where distributions put it. */
export function nodeLicenceFile(): string {
  const prefix = join(process.execPath, "../..");
  const places = ["LICENSE", "share/doc/nodejs/LICENSE", "share/doc/nodejs/copyright", "share/licenses/nodejs/LICENSE"];
  const found = places
    .map((place) => join(prefix, place))
    .find((file) => existsSync(file) && readFileSync(file, "utf8").includes("Node.js"));
  if (!found)
    throw new Refusal(`${process.execPath} cannot be passed on without its licence; put that in ${prefix}/LICENSE`);
  return found;
}

/** Refuses a Node that is more than one file, as those of most distributions are. */
export function assertPortableNode(): void {
  const shared = Object.entries(process.config.variables).some(
    ([name, value]) => name.startsWith("node_shared") && String(value) === "true",
  );
  if (shared) {
    throw new Refusal(
      `${process.execPath} needs libraries that other machines lack; use a Node from nodejs.org or NodeSource, which is one file`,
    );
  }
}
