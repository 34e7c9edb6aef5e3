// Debian's Prometheus and VictoriaMetrics on loopback, with nothing to scrape or report to unless they are told.
import { spawn, type ChildProcess } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { until } from "./wait.ts";

/** An address of its own keeps a store's port free while it is down. */
export const ownHost = (): string => `127.${randomInt(1, 255)}.${randomInt(0, 255)}.${randomInt(1, 255)}`;

interface Result {
  metric: Record<string, string>;
  value: [seconds: number, value: string];
  values: [seconds: number, value: string][];
}

export class Store {
  readonly address: string;
  readonly url: string;
  readonly write: string;
  child: ChildProcess | undefined;
  #command: string[] = [];
  #exited: Promise<unknown> | undefined;
  folder = mkdtempSync(join(tmpdir(), "wakeherd-store-"));

  constructor(host = ownHost()) {
    this.address = `${host}:19090`;
    this.url = `http://${this.address}`;
    this.write = `${this.url}/api/v1/write`;
  }

  /** `config` and `web` are its two YAML files, as objects. */
  static prometheus({ config = {}, web, host }: { config?: object; web?: object; host?: string } = {}): Promise<Store> {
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

  static victoriaMetrics(): Promise<Store> {
    const store = new Store();
    const flags = [`-storageDataPath=${store.folder}/data`, `-httpListenAddr=${store.address}`];
    return store.start(["victoria-metrics", ...flags, "-memory.allowedBytes=256MB", "-search.latencyOffset=1s"]);
  }

  /** Also starts it again after `kill`. */
  async start(command = this.#command): Promise<this> {
    const [program, ...args] = (this.#command = command);
    const child = (this.child = spawn(program!, args));
    await once(child, "spawn");
    this.#exited = once(child, "close");
    let said = "";
    child.stderr.on("data", (text: Buffer) => (said = (said + text.toString()).slice(-20_000)));
    await until(`${program} is ready`, async () => {
      if (child.exitCode !== null) throw new Error(`${program} did not start:\n${said}`);
      return /ready to receive web requests|starting http server/.test(said) && this.#listens();
    });
    return this;
  }

  async kill(): Promise<void> {
    this.child?.kill("SIGKILL");
    await this.#exited;
  }

  async end(): Promise<void> {
    await this.kill();
    rmSync(this.folder, { recursive: true, force: true });
  }

  /** The result of an instant query, at a time in Unix ms. */
  async query(query: string, time = Date.now()): Promise<Result[]> {
    const body = new URLSearchParams({ query, time: String(time / 1000), nocache: "1" });
    const response = await fetch(`${this.url}/api/v1/query`, { method: "POST", body });
    const answer = (await response.json()) as { status: string; error: string; data: { result: Result[] } };
    if (answer.status !== "success") throw new Error(`${query}: ${answer.error}`);
    return answer.data.result;
  }

  #listens(): Promise<boolean> {
    return fetch(this.url, { redirect: "manual" }).then(
      (response) => response.arrayBuffer().then(() => true),
      () => false,
    );
  }
}
