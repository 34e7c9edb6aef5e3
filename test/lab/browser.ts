import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import axe from "axe-core";
import { chromium, type BrowserContextOptions, type Page } from "playwright-core";

/**
 * The live view in headless Chromium. Rows can be found by these attributes:
 *
 *     fleet     [data-node="a"][data-state="up"][data-role="member"]
 *     node      [data-service="nginx"], [data-check="home"], [data-probe="cpu"], [data-fact="cpu.busyPercent"]
 *     alerts    [data-alert="RULE"][data-node="a"][data-state="firing"]
 *     timeline  [data-action="restart"][data-node="a"][data-outcome="succeeded"], [data-event="election"]
 */
export interface View {
  page: Page;
  /** Console errors and uncaught exceptions. The browser itself logs a connection that fails as one. */
  errors: string[];
  /** How often the page has been loaded. */
  loads: () => number;
  /** Moves to a view such as `/alerts` or `/nodes/a` without loading the page again. */
  show: (path: string) => Promise<void>;
  /** What axe finds wrong with the page as it stands, in both themes, and then the console's errors. Expect `[]`. */
  faults: () => Promise<string[]>;
  close(): Promise<void>;
}

function findChromium(): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const onPath = ["chromium", "chromium-browser"].flatMap((name) => folders.map((folder) => join(folder, name)));
  const found = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));
  if (!found) throw new Error("Chromium is not on PATH; install Debian's chromium, or name a browser in CHROMIUM");
  return found;
}

/** Only contrast depends on the theme, so the dark one is checked for that alone. */
async function axeFindings(page: Page): Promise<string[]> {
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  const findings: string[] = [];
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    await page.locator(`html[data-theme="${colorScheme}"]`).waitFor({ state: "attached" });
    const only = colorScheme === "dark" && { runOnly: ["color-contrast", "link-in-text-block"] };
    const options = JSON.stringify({ resultTypes: ["violations"], preload: false, ...only });
    const violations = await page.evaluate<axe.Result[]>(`axe.run(${options}).then((all) => all.violations)`);
    for (const { id, nodes } of violations) {
      findings.push(...nodes.map(({ html, failureSummary }) => `${colorScheme}: ${id}: ${html}: ${failureSummary}`));
    }
  }
  return findings;
}

/** Opens an address, such as a login link, and waits until the page is live or asks for a login. */
export async function openView(url: string, options: BrowserContextOptions = {}): Promise<View> {
  const args = ["--disable-gpu", "--disable-quic", "--no-proxy-server"];
  const browser = await chromium.launch({ executablePath: findChromium(), args });
  try {
    const context = await browser.newContext({ viewport: { width: 1360, height: 860 }, ...options });
    const page = await context.newPage();
    page.setDefaultTimeout(60_000);
    const errors: string[] = [];
    let loads = 0;
    page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
    page.on("pageerror", (error) => errors.push(error.stack ?? error.message));
    page.on("load", () => loads++);
    await page.goto(url);
    const isLive = page.getByRole("status", { name: "Connection" }).getByText("live");
    await isLive.or(page.getByRole("heading", { name: "Log in" })).waitFor();
    return {
      page,
      errors,
      loads: () => loads,
      async show(path) {
        await page.goto(new URL(`#${path}`, page.url()).href);
      },
      faults: async () => [...(await axeFindings(page)), ...errors],
      close: () => browser.close(),
    };
  } catch (error) {
    await browser.close();
    throw error;
  }
}
