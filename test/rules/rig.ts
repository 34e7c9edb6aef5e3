import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { startRules } from "../../collector/alerts/start.ts";
import { JsonFile } from "../../shared/config/json-file.ts";
import { SERVICE_SERIES, SERVICE_STATES } from "../../shared/facts/services.ts";
import { compileRules } from "../../shared/rules/compile.ts";
import { layoutFromText } from "../../shared/wire/layouts.ts";
import { fleetNode, openCore, scratch } from "../support/core.ts";
import { served } from "../support/routes.ts";

export const leaf = (fact, operator, value, params?) => ({ fact, operator, value, params });
export const rule = (condition, more = {}) => ({
  name: "r",
  conditions: { all: [condition] },
  event: { type: "notify" },
  ...more,
});

export function compile(value) {
  const text = typeof value === "string" ? value : JSON.stringify(value, null, 1);
  return compileRules(new JsonFile("r.json", text), "r").map((placed) => placed.rule);
}

function sample(probe, groups) {
  const layout = layoutFromText(
    JSON.stringify([probe, 1000, ...groups.map(([labels, series]) => [labels, Object.keys(series)])]),
  );
  const values = Float64Array.from(groups.flatMap(([, series]) => Object.values(series)));
  return { layout, values, deltas: values, elapsedMs: 1000 };
}

const each = (param, values, seriesOf) =>
  Object.entries(values).map(([name, value]) => [{ [param]: name }, seriesOf(value)]);

export const cpu = (busy) => sample("cpu", [[{}, { user: busy, system: 0, idle: 100 - busy }]]);
export const disks = (used) =>
  sample(
    "filesystem",
    each("mount", used, (percent) => ({ size_kb: 100, free_kb: 100 - percent, available_kb: 100 - percent })),
  );
export const services = (states) =>
  sample(
    "services",
    each("name", states, (state) => ({ [SERVICE_SERIES]: SERVICE_STATES.indexOf(state) })),
  );
export const checks = (ups) =>
  sample(
    "checks",
    each("name", ups, (up) => ({ check_up: Number(up) })),
  );

/** The collector's rules on a fake clock, with a real folder and database. `past` stands in for history. */
export async function startRig(files, nodes = [{}]) {
  vi.useFakeTimers({ toFake: ["Date", "performance", "setTimeout", "clearTimeout", "setInterval", "clearInterval"] });
  const root = scratch();
  const past = [];
  const history = {
    async *samples(node, probes, from, to) {
      for (const { id, time, samples } of past) {
        const wanted = samples.filter(({ layout }) => probes.has(layout.probe));
        if (id === node && time >= from && time <= to && wanted.length > 0) yield { time, samples: wanted };
      }
    },
  };
  const foresee = (wishes) => wishes.map(() => ({ outcome: "proposed", code: "dry-run", reason: "" }));
  const settle = () => new Promise(setImmediate);
  const rig = {
    folder: join(root, "rules"),
    shipped: undefined,
    /** What the board was told, in order. */
    heard: [],
    write(name, content) {
      const file = join(rig.folder, name);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, typeof content === "string" ? content : JSON.stringify(content, null, 1));
    },
    async start(changes = nodes) {
      rig.core = openCore(join(root, "db"));
      for (const [index, node] of changes.entries()) rig.core.fleet.add(fleetNode(index + 1, node));
      rig.core.alerts
        .on("change", ({ state }) => rig.heard.push(state))
        .on("end", (_, ending) => rig.heard.push(ending));
      rig.rules = await startRules(rig.core, { folder: rig.folder, shipped: rig.shipped, history, foresee });
    },
    stop() {
      rig.rules?.close();
      rig.core.database.close();
      rig.rules = undefined;
    },
    async wait(ms) {
      await vi.advanceTimersByTimeAsync(ms);
      await settle();
    },
    /** Sends one frame of each node's samples. */
    async send(...byNode) {
      for (const [index, samples] of byNode.entries()) {
        if (!samples) continue;
        past.push({ id: index + 1, time: Date.now(), samples: [samples].flat() });
        rig.core.fleet.receive(rig.node(index + 1), [samples].flat(), Date.now(), performance.now());
      }
      await settle();
    },
    /** Sends them once a second, starting a second from now. */
    async hold(seconds, ...byNode) {
      for (let second = 0; second < seconds; second++) {
        await rig.wait(1000);
        await rig.send(...byNode);
      }
    },
    async setState(id, state) {
      rig.core.fleet.setState(rig.node(id), state, "");
      await settle();
    },
    node: (id = 1) => rig.core.fleet.get(id),
    alerts: () => [...rig.core.alerts.all()],
    async api(path, body?, method = "POST") {
      const response = await served(rig.rules.routes).request(path, body && { method, body: JSON.stringify(body) });
      return response.json();
    },
  };
  mkdirSync(rig.folder);
  for (const [name, content] of Object.entries(files)) rig.write(name, content);
  onTestFinished(() => {
    if (rig.rules) rig.stop();
    vi.useRealTimers();
  });
  await rig.start();
  return rig;
}
