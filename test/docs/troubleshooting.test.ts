import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { installPath } from "../../shared/install.ts";

test("every message that the troubleshooting page quotes is one of the product's", () => {
  const source = ["agent", "cli", "collector", "shared"]
    .flatMap((folder) => readdirSync(installPath(folder), { recursive: true }).map((file) => join(folder, file)))
    .filter((file) => file.endsWith(".ts") && !file.includes("/doctor/"))
    .map((file) => readFileSync(installPath(file), "utf8"))
    .join("\n");
  const tables = readFileSync(installPath("docs/troubleshooting.md"), "utf8").match(/^\| It says.*(\n\|.*)+/gm);
  const quoted = tables.flatMap((table) =>
    table
      .match(/^\|[^|]*/gm)
      .join()
      .match(/(?<= `)[^`]+/g),
  );
  const pieces = quoted.flatMap((message) => message.split("…"));
  expect(pieces.length).toBeGreaterThan(20);
  expect(pieces.filter((piece) => !source.includes(piece))).toEqual([]);
});
