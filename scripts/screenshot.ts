// Retakes docs/screenshot.png from the demo: npm run build && npx tsx scripts/screenshot.ts
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { openView } from "../test/lab/browser.ts";

interface Demo {
  url: string;
  nodes: { name: string; pid: number }[];
}

const demo = spawn(process.execPath, ["bin/wakeherd.js", "demo", "--nodes", "8", "--json"], {
  stdio: ["ignore", "pipe", "inherit"],
});
const ended = once(demo, "close");
try {
  for await (const line of createInterface(demo.stdout)) {
    const { url, nodes } = JSON.parse(line) as Demo;
    const view = await openView(url, { viewport: { width: 1280, height: 524 }, deviceScaleFactor: 1.5 });
    try {
      // Every node needs two readings for its first rates.
      await view.page.waitForTimeout(5000);
      const { name, pid } = nodes.at(-1)!;
      process.kill(pid, "SIGKILL");
      await view.page.locator(`[data-node="${name}"][data-state="silent"]`).waitFor();
      await view.page.waitForTimeout(2500);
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
