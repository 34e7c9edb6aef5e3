import { hostname } from "node:os";
import type { Command } from "commander";
import { callCollector, withCollector, type ClientOptions } from "../client.ts";
import { withExamples } from "../examples.ts";
import { printJson, printLine, printRemark } from "../output.ts";

export function define(command: Command): void {
  withExamples(withCollector(command), {
    "Get in as an admin, on the collector's host": "wakeherd login",
    "Log every browser out": "wakeherd login --end-sessions",
  })
    .option("--end-sessions", "log every browser out and cancel unused links, instead")
    .action(async (options: ClientOptions & { endSessions?: boolean }) => {
      if (options.endSessions) {
        const result = await callCollector<{ ended: number }>(options, "/sessions", { method: "DELETE" });
        return options.json ? printJson(result) : printLine(`Browser sessions ended: ${result.ended}`);
      }
      const made = await callCollector<{ url: string }>(options, "/login-links", { method: "POST" });
      // The address that this command got through on also works for a browser beside it, as through an SSH tunnel.
      const url = options.url ? new URL(new URL(made.url).hash, options.url).href : made.url;
      if (options.json) return printJson({ url });
      printLine(url);
      const { hostname: host, port } = new URL(url);
      if (!options.url && host === "127.0.0.1") {
        printRemark(`For a browser on another machine, run there: ssh -L ${port}:${host}:${port} ${hostname()}`);
      }
    });
}
