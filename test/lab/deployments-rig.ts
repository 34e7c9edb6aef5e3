import { readFileSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import type { DeploymentDetailJson } from "../../collector/deployments/json.ts";
import { installPath } from "../../shared/install.ts";
import type { Fleet } from "./fleet.ts";
import type { Host } from "./host.ts";

const LONGEST_LOAD_MS = 200_000;
/** On a loaded machine, a backlog without end would starve the readiness checks. */
const MOST_OPEN_REQUESTS = 4;
export const UPSTREAM = "/etc/nginx/conf.d/frontend.conf";

const RELOAD = "/usr/lib/wakeherd/examples/autoscale/reload-nginx";

const example = (file: string): string => readFileSync(installPath(`examples/autoscale/${file}`), "utf8");

/** Sets hosts up with the example's files. nginx is told to retry nothing, so that a client sees every failure. */
export async function joinAsInExample(fleet: Fleet, webs: readonly Host[], templates: string[] = []): Promise<void> {
  const head = fleet.host;
  const template = example("frontend.conf.tmpl").replace(
    "proxy_connect_timeout 1s",
    "proxy_next_upstream off; keepalive_timeout 0",
  );
  await head.write("/etc/wakeherd/frontend.conf.tmpl", template);
  await head.exec("systemctl start nginx");
  await Promise.all(
    webs.map((web) => web.write("/etc/systemd/system/frontend@.service", example("frontend@.service"))),
  );
  const frontend = { template: "frontend.conf.tmpl", file: UPSTREAM, reload: [RELOAD] };
  await Promise.all([
    fleet.join([head], { config: { probes: [], endpoints: { frontend } } }),
    fleet.join(webs, { config: { probes: ["cpu", "load", "power"], templates: ["frontend@.service", ...templates] } }),
  ]);
}

export function show(fleet: Fleet, name = "frontend"): Promise<DeploymentDetailJson> {
  return fleet.cli("deployments", "show", name);
}

/** Sends requests at a steady rate until it is ended, and then gives each one's answer or fault. */
export function startLoad(url: string, perSecond: number): { answers: string[]; end: () => Promise<string[]> } {
  const answers: string[] = [];
  const ask = async (): Promise<string> => {
    const response = await fetch(url, { signal: AbortSignal.timeout(60_000) });
    return `${response.status} ${(await response.text()).trim()}`;
  };
  let endAt = performance.now() + LONGEST_LOAD_MS;
  const running = (async () => {
    const requests = [];
    for (; performance.now() < endAt; await pause(1000 / perSecond)) {
      if (requests.length - answers.length >= MOST_OPEN_REQUESTS) continue;
      requests.push(
        ask()
          .catch(String)
          .then((answer) => answers.push(answer)),
      );
    }
    await Promise.all(requests);
    return answers;
  })();
  return { answers, end: () => ((endAt = 0), running) };
}
