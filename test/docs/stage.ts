import { once } from "node:events";
import { copyFileSync, cpSync, mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { json } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { vi } from "vitest";
import { WebSocket } from "ws";
import { commandTree } from "../../cli/command-tree.ts";
import { installPath } from "../../shared/install.ts";
import { AGENT_PORT } from "../../shared/wire/protocol.ts";
import { runnable } from "../cli/parse-only.ts";
import { LoopbackFleet } from "../support/daemons.ts";

/** The files that examples name. */
const FILES = {
  "agent.jsonc": "{}",
  "collector.jsonc": JSON.stringify({ pools: { lab: { nodes: "pc[1-3]", keepAwake: 1 } } }),
  "load.txt": "71 70 69 68 64 65 72 78 75 75 75 70".replaceAll(" ", "\n"),
  "latency.csv": "host,a,b\na,0,1\nb,1,0\n",
  "week.csv": "day,start,end,title,room\nMonday,09:00,10:30,Networks,B12\n",
  "readings.csv": "time,cpu.busyPercent\n2027-03-01 09:00,99\n",
  "cpu.json": JSON.stringify({
    conditions: { all: [{ fact: "cpu.busyPercent", operator: "greaterThan", value: 90 }] },
    event: { type: "notify" },
  }),
  "cluster.swf.gz": gzipSync("1 0 0 60 1 -1 -1 1 120 -1 1 1 1 1 1 1 -1 -1\n"),
};

const numbered = (prefix, count, width) =>
  Array.from({ length: count }, (_, at) => prefix + String(at + 1).padStart(width, "0"));

/** The nodes that examples name, beside two real ones. They have no MAC, key or BMC, so nothing can switch them. */
function declaredNodes(network) {
  const names = [...numbered("lab", 30, 2), ...numbered("web", 30, 2), ...numbered("n", 4, 2)];
  return Object.fromEntries(
    names.map((name, at) => [name, { address: `${network}.${100 + at}/24`, protected: name.startsWith("lab") }]),
  );
}

/** A loopback fleet and a working folder that have what the manual's examples speak of. */
export class Stage {
  samples = {};

  static async start() {
    const stage = new Stage();
    stage.hook = createServer((request, response) => {
      void json(request).then((body) => response.end(void (stage.samples["a webhook's body"] ??= body)));
    });
    await once(stage.hook.listen(0, "127.0.0.1"), "listening");
    const config = {
      nodes: declaredNodes("127.255.255"),
      pools: { lab: { nodes: "lab[01-30]" } },
      // Nodes without an agent are looked for on this port, where nothing of this machine's own answers.
      power: { ssh: { port: AGENT_PORT } },
      notify: { receivers: { hook: { type: "webhook", url: `http://127.0.0.1:${stage.hook.address().port}` } } },
    };
    const fleet = (stage.fleet = await LoopbackFleet.start({ config, rules: {} }));
    stage.folder = join(fleet.folder, "stage");
    stage.certificate = join(fleet.data, "ca.crt");
    const labels = { role: "web", room: "b12", rack: "r1" };
    await fleet.join(["web1", "web2"], {
      domain: "lab",
      config: { labels, probes: ["cpu", "load", "memory", "processes"] },
    });
    await stage.#furnish();
    return stage;
  }

  /** Runs a command in this process, with the stage's collector and files in place of the reader's. */
  async run(args, folder = ".") {
    const program = await commandTree((name) => name === args[0]);
    const words = args.map((word, at) => this.#standIn(word, args[at - 1]));
    const takesData = runnable(program).some(({ command }) => command.options.some(({ long }) => long === "--data"));
    if (takesData && !words.includes("--url") && !words.includes("--data")) words.push("--data", this.fleet.data);
    let output = "";
    const keep = (text, written) => {
      output += text;
      written?.();
      return true;
    };
    const writers = [process.stdout, process.stderr].map((stream) =>
      vi.spyOn(stream, "write").mockImplementation(keep),
    );
    const home = process.cwd();
    process.chdir(join(this.folder, folder));
    try {
      await program.parseAsync(words, { from: "user" });
      return { status: process.exitCode ?? 0, output };
    } finally {
      process.chdir(home);
      process.exitCode = undefined;
      for (const writer of writers) writer.mockRestore();
      if (args[0] === "pause") await this.run(["resume"]);
    }
  }

  async end() {
    this.hook.close();
    await this.fleet.end();
  }

  #standIn(word, option) {
    if (option === "--url") return this.origin;
    if (option === "--data") return this.fleet.data;
    if (!word.startsWith("/") || option === "--param") return word;
    const path = join(this.folder, word.replace("/usr/lib/wakeherd", ""));
    mkdirSync(path.includes(".", this.folder.length) ? dirname(path) : path, { recursive: true });
    return path;
  }

  async #furnish() {
    const { fleet, folder } = this;
    for (const part of ["examples", "rules"]) cpSync(installPath(part), join(folder, part), { recursive: true });
    copyFileSync(this.certificate, join(folder, "ca.crt"));
    const { token } = await fleet.api("/api-tokens", { body: { name: "stage" } });
    for (const [name, content] of Object.entries({ ...FILES, token })) writeFileSync(join(folder, name), content);
    this.origin = new URL((await fleet.api("/login-links", { method: "POST" })).url).origin;

    await this.run(["notify", "test"]);
    const socket = new WebSocket(`${this.origin}/api/live`, { headers: { authorization: `Bearer ${token}` } });
    await once(socket, "open");
    this.samples["a list on the WebSocket"] = await new Promise((resolve) => {
      socket.on("message", (text) => JSON.parse(text).topic === "fleet" && resolve(JSON.parse(text)));
      socket.send(JSON.stringify({ fleet: {} }));
    });
    socket.terminate();
  }
}
