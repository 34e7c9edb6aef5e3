// Retakes docs/screenshot.png from the demo: npm run build && npm run screenshot
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { openView } from "../test/lab/browser.ts";

/** The moment of the demo's story that shows the most: a dead aggregator, a proposal, and a pool that has gone to sleep. */
const SCENE = [
  '[data-node][data-state="silent"] .cpu :text-is("–")',
  '[data-node][data-state="off"] .cpu :text-is("–")',
  '.overview .badge:text-is("proposed")',
];

const demo = spawn(process.execPath, ["bin/wakeherd.js", "demo", "--json"], { stdio: ["ignore", "pipe", "inherit"] });
const ended = once(demo, "close");
try {
  for await (const line of createInterface(demo.stdout)) {
    const { url } = JSON.parse(line) as { url: string };
    const view = await openView(url, { viewport: { width: 1360, height: 914 }, deviceScaleFactor: 1.5 });
    try {
      await view.show("/?group=domain");
      for (const selector of SCENE) await view.page.locator(selector).first().waitFor();
      await view.page.screenshot({ path: "docs/screenshot.png" });
    } finally {
      await view.close();
    }
    break;
  }
} finally {
  demo.kill();
  process.exitCode = ((await ended) as [number | null])[0] ?? 1;
}
