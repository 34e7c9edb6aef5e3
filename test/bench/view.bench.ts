// A whole collector with 50 rules, a generated fleet and Chromium. NODES sets the size of the fleet.
import { cpus } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { USUAL_FACTS } from "../../collector/api/live/fact-spec.ts";
import { openView, type View } from "../lab/browser.ts";
import { until } from "../support/daemons.ts";
import { inClosedNetwork, inOwnProcess } from "./apart.ts";
import { LoadedCollector } from "./loaded-collector.ts";
import { row, type Row } from "./row.ts";
import { percentile } from "./statistics.ts";
import { cpuMs } from "./usage.ts";
import type { crowd } from "./view-crowd.ts";
import { SCRIPT_BYTES, scroll, STAMP_FACT, timeStamps, WATCH_FIRST_PAINT } from "./view-in-page.ts";

const NODES = Number(process.env.NODES ?? 10_000);
const VIEWERS = 100;
/** Long enough for the windows to hold full garbage collections and whole rounds of storing. */
const TIMING_MS = 60_000;
const SETTLE_MS = 3000;
const TOURS = 16;
const OF_FLEET = `${NODES.toLocaleString("en")} nodes`;
const views = [
  { name: "table", path: "/", shown: "[data-node] .cpu .bar" },
  { name: "heat map", path: "/?view=map&group=domain", shown: ".map canvas" },
];
const nodePage = { path: "/nodes/generated1", shown: '[data-fact="cpu.busyPercent"]:has-text("%")' };

async function open({ page, show }: View, { path, shown }: { path: string; shown: string }): Promise<void> {
  await show(path);
  await page.locator(shown).first().waitFor();
}

async function firstPaints(view: View): Promise<Row[]> {
  const { page } = view;
  const browser = await page.context().newCDPSession(page);
  await page.addInitScript(WATCH_FIRST_PAINT);
  const rows: Row[] = [];
  for (const each of views) {
    await open(view, each);
    const trials: number[] = [];
    while (trials.length < 5) {
      await browser.send("Network.clearBrowserCache");
      await page.reload();
      trials.push(await page.evaluate<number>("usefulAt"));
    }
    const quantity = `First useful paint of the ${each.name}, empty cache, ${OF_FLEET}`;
    rows.push(row({ quantity, unit: "ms", ours: trials, target: { atMost: 1000 } }));
  }
  return rows;
}

/** The page's own work is reported too, since a frame also waits for whatever else this machine is doing. */
async function frames(view: View): Promise<Row[]> {
  const browser = await view.page.context().newCDPSession(view.page);
  await browser.send("Performance.enable", { timeDomain: "threadTicks" });
  const workMs = async (): Promise<number> =>
    1000 * (await browser.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration")!.value;
  const rows: Row[] = [];
  for (const each of views) {
    await open(view, each);
    await sleep(500);
    const before = await workMs();
    const lengths = await view.page.evaluate<number[]>(scroll(300));
    const work = ((await workMs()) - before) / lengths.length;
    const what = `while scrolling the ${each.name}, ${OF_FLEET}`;
    // A frame lasts a whole number of sixtieths of a second, which the browser's clock gives to within 0.1 ms.
    const longest = Math.round(Math.max(...lengths));
    rows.push(row({ quantity: `Longest frame ${what}`, unit: "ms", ours: longest, target: { atMost: 50 } }));
    rows.push(row({ quantity: `The page's CPU time a frame ${what}`, unit: "ms", ours: work }));
    await view.page.evaluate("scrollTo(0, 0)");
  }
  await browser.detach();
  return rows;
}

/** The first tours fill caches and compile code. What the later ones add, the page would go on adding all day. */
async function memory(view: View): Promise<Row[]> {
  const browser = await view.page.context().newCDPSession(view.page);
  const heapAfter = async (tours: number): Promise<number> => {
    for (let tour = 0; tour < tours; tour++) {
      for (const each of [...views, nodePage]) {
        await open(view, each);
        await view.page.evaluate(scroll(30));
      }
    }
    await browser.send("HeapProfiler.collectGarbage");
    const { usedSize, embedderHeapUsedSize } = await browser.send("Runtime.getHeapUsage");
    return (usedSize + embedderHeapUsedSize) / 2 ** 20;
  };
  const [before, after] = [await heapAfter(TOURS / 2), await heapAfter(TOURS)];
  const growth = `Its growth over ${TOURS} more tours of table, heat map and node`;
  return [
    row({ quantity: `The page's heap, script and DOM, ${OF_FLEET}`, unit: "MiB", ours: before }),
    row({ quantity: growth, unit: "MiB", ours: after - before, target: { atMost: 1 } }),
  ];
}

const idleMs = (): number => cpus().reduce((sum, { times }) => sum + times.idle, 0) / cpus().length;

/** The last two rows tell a slow collector from a machine that is too full for the generators and the browser. */
async function delays(view: View, collector: LoadedCollector): Promise<Row[]> {
  const { fleet } = collector;
  const columns = [STAMP_FACT, ...Object.values(USUAL_FACTS)].join();
  await open(view, { path: `/?sort=name&columns=${columns}`, shown: '.other:has-text(",")' });
  await view.page.evaluate("scrollTo(0, 1000)");
  const { token } = await fleet.api("/api-tokens", { body: { name: "crowd" } });
  const url = new URL("api/live", view.page.url()).href.replace("http", "ws");
  const terms = { url, token, viewers: VIEWERS - 1, nodes: NODES, settleMs: SETTLE_MS, forMs: TIMING_MS + SETTLE_MS };
  const percentOfCore = async (): Promise<number> => {
    const [usedMs, startedAt] = [cpuMs(fleet.collector.pid), performance.now()];
    await sleep(TIMING_MS / 2);
    return (100 * (cpuMs(fleet.collector.pid) - usedMs)) / (performance.now() - startedAt);
  };
  const timeOnScreen = () => Promise.all([view.page.evaluate<number[]>(timeStamps(TIMING_MS)), percentOfCore()]);
  const trial = async () => {
    await sleep(SETTLE_MS);
    const [byItself, alone] = await timeOnScreen();
    const watching = inOwnProcess<Awaited<ReturnType<typeof crowd>>>(
      import.meta.resolve("./view-crowd.ts"),
      "crowd",
      terms,
    );
    await sleep(1.5 * SETTLE_MS);
    const idleBefore = idleMs();
    const [onScreen, crowded] = await timeOnScreen();
    const [idle, loopMs] = [(100 * (idleMs() - idleBefore)) / TIMING_MS, await collector.loopDelayMs()];
    const { delays: toSockets, lasted } = await watching;
    return { byItself, onScreen, toSockets, alone, crowded, lasted, idle, loopMs };
  };
  const trials = [await trial(), await trial(), await trial()];
  const load = `${VIEWERS} viewers of ${OF_FLEET}`;
  const delay = (quantity: string, key: "byItself" | "onScreen" | "toSockets"): Row =>
    row({ quantity, unit: "ms", ours: trials.map((each) => percentile(each[key], 99)), target: { atMost: 250 } });
  const cpu = (quantity: string, key: "alone" | "crowded"): Row =>
    row({ quantity, unit: "% of a core", ours: trials.map((each) => each[key]) });
  const served = Math.min(...trials.map(({ lasted }) => lasted + 1));
  return [
    delay(`Sample on a node to screen, p99, ${OF_FLEET}`, "byItself"),
    row({ quantity: "Viewers served at once", unit: "viewers", ours: served, target: { atLeast: VIEWERS } }),
    delay(`Sample on a node to screen, p99, ${load}`, "onScreen"),
    delay("The same to the other viewers' sockets", "toSockets"),
    cpu(`Collector's CPU, one viewer of ${OF_FLEET}`, "alone"),
    cpu(`Collector's CPU, ${load}`, "crowded"),
    row({ quantity: "Its event-loop delay at p99 meanwhile", unit: "ms", ours: trials.map(({ loopMs }) => loopMs) }),
    row({ quantity: "This machine's idle time meanwhile", unit: "%", ours: trials.map(({ idle }) => idle) }),
  ];
}

async function script(view: View): Promise<Row[]> {
  const { page } = view;
  await view.show("/");
  await (await page.context().newCDPSession(page)).send("Network.clearBrowserCache");
  await page.reload();
  await page.evaluate("performance.setResourceTimingBufferSize(10000)");
  await open(view, views[0]!);
  const first = await page.evaluate<number>(SCRIPT_BYTES);
  await open(view, nodePage);
  for (const tab of await page.getByRole("navigation", { name: "Pages" }).getByRole("link").all()) {
    await tab.click();
    await tab.and(page.locator("[aria-current]")).waitFor();
    await page.locator("main > *").first().waitFor();
  }
  const all = await page.evaluate<number>(SCRIPT_BYTES);
  return [
    row({ quantity: "Script for the fleet page, gzipped", unit: "kB", ours: first / 1000 }),
    row({
      quantity: "Script of all pages before the editor loads, gzipped",
      unit: "kB",
      ours: all / 1000,
      target: { atMost: 100 },
    }),
  ];
}

export async function measure(): Promise<Row[]> {
  const collector = await LoadedCollector.start();
  const { fleet } = collector;
  let view: View | undefined;
  try {
    await collector.generators.growTo(NODES);
    await collector.generators.inEach(import.meta.resolve("./view-stamps.ts"), "addStamps");
    await collector.settle();
    const reporting = async (): Promise<boolean> => {
      await sleep(1000);
      return (await fleet.api("/matches", { query: { state: "up", search: `${STAMP_FACT}>0` } })).length === NODES;
    };
    await until("every node reports", reporting);
    view = await openView((await fleet.cli("login")).url);
    const rows: Row[] = [];
    for (const part of [firstPaints, frames, memory, delays, script]) {
      console.error(`${Math.round(process.uptime())} s: ${part.name}`);
      rows.push(...(await part(view, collector)));
    }
    if (view.errors.length > 0) throw new Error(`the page had errors: ${view.errors.join("\n")}`);
    if (!(await reporting())) throw new Error("nodes stopped reporting while the view was measured");
    return rows;
  } finally {
    await view?.close();
    await collector.end();
  }
}

export function run(): Promise<Row[]> {
  return inClosedNetwork<Row[]>(import.meta.url, "measure");
}
