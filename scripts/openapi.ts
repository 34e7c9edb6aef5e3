import { readdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { openApi } from "../collector/api/openapi.ts";
import type { Route } from "../collector/api/routes.ts";

/** Stands for any part of a running collector. Declaring a route only passes such parts on to its handler. */
const idle: unknown = new Proxy(() => {}, {
  get: (_, key) => (typeof key === "symbol" ? undefined : idle),
  apply: () => idle,
});

/**
 * Writes the OpenAPI file without starting a collector, from each `…Route(s)` function in a `…route(s).ts` file.
 * A test holds it to the one that a real collector serves.
 */
export async function writeOpenApi(folder = "schemas"): Promise<void> {
  const routes: Route[] = [];
  const files = readdirSync("collector", { recursive: true, encoding: "utf8" }).filter((file) =>
    /^(?!web\/).*routes?\.ts$/.test(file),
  );
  for (const file of files) {
    const exported = (await import(resolve("collector", file))) as Record<
      string,
      (...parts: unknown[]) => Route | Route[]
    >;
    for (const [name, declare] of Object.entries(exported)) {
      if (/Routes?$/.test(name))
        routes.push(...[declare(...Array.from({ length: declare.length }, () => idle))].flat());
    }
  }
  writeFileSync(join(folder, "openapi.json"), `${JSON.stringify(openApi(routes), null, 2)}\n`);
}
