// Debian's Prometheus and VictoriaMetrics on loopback, with nothing to scrape or report to unless they are told.
import { spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { until } from "../support/daemons.ts";

/** An address of its own keeps a store's port free while it is down. */
export const ownHost = () => `127.${randomInt(1, 255)}.${randomInt(0, 255)}.${randomInt(1, 255)}`;

export class Store {
  output = "";
  folder = mkdtempSync(join(tmpdir(), "wakeherd-store-"));

  constructor(host = ownHost()) {
    this.address = `${host}:19090`;
    this.url = `http://${this.address}`;
    this.write = `${this.url}/api/v1/write`;
  }

  /** `config` and `web` are its two YAML files, as objects. */
  static prometheus({ config = {}, web, host } = {}) {
    const store = new Store(host);
    writeFileSync(join(store.folder, "config.yml"), JSON.stringify(config));
    writeFileSync(join(store.folder, "web.yml"), JSON.stringify(web ?? {}));
    return store.start([
      "prometheus",
      `--config.file=${store.folder}/config.yml`,
      `--web.config.file=${store.folder}/web.yml`,
      `--storage.tsdb.path=${store.folder}/data`,
      `--web.listen-address=${store.address}`,
      "--web.enable-remote-write-receiver",
    ]);
  }

  static victoriaMetrics() {
    const store = new Store();
    const flags = [`-storageDataPath=${store.folder}/data`, `-httpListenAddr=${store.address}`];
    return store.start(["victoria-metrics", ...flags, "-memory.allowedBytes=256MB", "-search.latencyOffset=1s"]);
  }

  /** Also starts it again after `kill`. */
  async start(command = this.command) {
    this.command = command;
    this.child = spawn(command[0], command.slice(1));
    this.exited = once(this.child, "close");
    let said = "";
    this.child.stderr.on("data", (text) => ((this.output += text), (said += text)));
    const ready = () => /ready to receive web requests|starting http server/.test(said) && this.#listens();
    await until(`${command[0]} is ready`, ready).catch((error) => {
      throw new Error(`${error.message}\n${said}`);
    });
    return this;
  }

  kill() {
    this.child.kill("SIGKILL");
    return this.exited;
  }

  async end() {
    await this.kill();
    rmSync(this.folder, { recursive: true, force: true });
  }

  /** The result of an instant query, at a time in Unix ms. */
  async query(query, time = Date.now()) {
    const body = new URLSearchParams({ query, time: String(time / 1000), nocache: "1" });
    const answer = await (await fetch(`${this.url}/api/v1/query`, { method: "POST", body })).json();
    if (answer.status !== "success") throw new Error(`${query}: ${answer.error}`);
    return answer.data.result;
  }

  async #listens() {
    await (await fetch(this.url, { redirect: "manual" })).arrayBuffer();
    return true;
  }
}
