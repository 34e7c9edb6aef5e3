import { generateKeyPairSync } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { agentConfigSchema } from "../../agent/config.ts";
import { admit } from "../../agent/pushed/admit.ts";
import { readPushFile } from "../../collector/pushed/file.ts";
import { Plan } from "../../collector/pushed/plan.ts";
import { installPath } from "../../shared/install.ts";
import { signModule } from "../../shared/wire/signed.ts";
import { scratchFolder } from "../services/node.ts";

const newKeys = () => generateKeyPairSync("ec", { namedCurve: "P-256" });
const keys = newKeys();
const ca = keys.publicKey.export({ type: "spki", format: "pem" });
const node = { name: "a", domain: "lab", labels: {}, approved: true };

function groupsOf(content) {
  const folder = scratchFolder();
  writeFileSync(join(folder, "m.mjs"), "export default () => ({})");
  writeFileSync(join(folder, "push.jsonc"), JSON.stringify(content, undefined, 2));
  return readPushFile(join(folder, "push.jsonc"), () => {});
}

const planOf = (groups, key = keys.privateKey) =>
  new Plan(groups, (code) => Buffer.from(signModule(key, code)).toString("base64"));
const admitted = (parcel, own = {}) => admit({ parcel, own: agentConfigSchema("/etc").parse(own), ca });

test.each([
  [{ settings: { intervall: "2s" } }, 'push.jsonc:3:5: unknown key "intervall"; did you mean "interval"?'],
  [[{ checks: { a: { tcp: "db" } } }], '"tcp" must be a host and a port'],
  [{ services: { a: { unit: "a" } } }, '"services" cannot be pushed'],
  [{ allowPushed: { modules: true } }, '"allowPushed" cannot be pushed'],
  [{ checks: { a: { plugin: ["check_load"] } } }, '4:17: "plugin" must be a path on the nodes'],
  [[{ checks: { a: { textfile: "metrics" } } }], '5:21: "textfile" must be a path on the nodes'],
  [{ checks: { a: { module: "lost.mjs" } } }, '"module" cannot be read'],
])("%j is refused", (content, words) => {
  expect(() => groupsOf(content)).toThrow(words);
});

test("later groups override earlier ones, and only approved nodes get anything", () => {
  const groups = readPushFile(installPath("examples/push/push.jsonc"), () => {});
  const router = { ...node, labels: { role: "router" } };
  const names = (each) =>
    planOf(groups)
      .of(each)
      .names.map(({ name }) => name);
  expect(names(node)).toEqual(["ssh", "swap"]);
  expect(names(router)).toEqual(["interval", "interfaces", "ssh", "neighbours"]);
  expect(planOf(groups).of(router).digest).toBe(planOf(groups).of(router).digest);
  const stranger = planOf(groups).of({ ...node, approved: false });
  expect([stranger.digest, stranger.parcel, stranger.obstacle]).toEqual(["", undefined, "the node is not approved"]);
});

const plugins = { allowPushed: { plugins: ["/usr/lib/nagios/plugins"] } };
const files = { allowPushed: { files: ["/srv/metrics"], modules: true } };

test.each([
  [{ scrape: "http://127.0.0.1:9100/" }, {}, undefined],
  [{ tcp: "127.0.0.1:22" }, { allowPushed: { checks: false } }, "allowPushed.checks"],
  [{ tcp: "127.0.0.1:22" }, { checks: { c: { tcp: "127.0.0.1:23" } } }, "has a check of that name"],
  [{ tcp: "127.0.0.1:22" }, { probes: ["cpu"] }, 'leave out "checks"'],
  [{ tcp: "127.0.0.1:22", service: "ssh" }, {}, 'name the service "ssh"'],
  [{ plugin: ["/usr/lib/nagios/plugins/check_load"] }, {}, "allowPushed.plugins"],
  [{ plugin: ["/usr/lib/nagios/plugins/check_load"] }, plugins, undefined],
  [{ plugin: ["/usr/lib/nagios/plugins/../../../bin/sh"] }, plugins, "list /usr/bin/sh"],
  [{ plugin: ["/usr/lib/nagios/plugins-more/check"] }, plugins, "allowPushed.plugins"],
  [{ textfile: "/srv/metrics/" }, files, undefined],
  [{ textfile: "/srv/metrics/.." }, files, "allowPushed.files"],
  [{ certificate: "/etc/a.pem" }, {}, "allowPushed.files"],
  [{ tls: "a:443", caFile: "/etc/a.pem" }, {}, "allowPushed.files"],
  [{ http: "https://a/", caFile: "/etc/a.pem" }, {}, "allowPushed.files"],
  [{ module: "m.mjs" }, plugins, "allowPushed.modules"],
  [{ module: "m.mjs", files: ["/srv/metrics/a"] }, files, undefined],
  [{ module: "m.mjs", files: ["/etc"] }, files, "allowPushed.files"],
])("%j on a node with %j", (c, own, words) => {
  const { checks, items } = admitted(planOf(groupsOf({ checks: { c } })).of(node).parcel, own);
  expect(items[0].refusal ?? "applied").toContain(words ?? "applied");
  expect("c" in checks).toBe(words === undefined);
});

test("a module needs this collector's signature", () => {
  const groups = groupsOf({ checks: { c: { module: "m.mjs" } } });
  expect(admitted(planOf(groups).of(node).parcel, files).checks.c.target.code).toContain("export default");
  const { parcel } = planOf(groups, newKeys().privateKey).of(node);
  expect(admitted(parcel, files).items[0].refusal).toContain("not signed by this fleet's collector");
  expect(admitted({ ...parcel, modules: {} }, files).checks).toEqual({});
});

test("a node takes only probe settings, and only those that it knows and allows", () => {
  const settings = { interval: "2s", allowReboot: true, allowPushed: { modules: true }, constructor: 1 };
  const parcel = { settings, checks: { c: { novelty: 1 } }, modules: {} };
  expect(admitted(parcel)).toMatchObject({ checks: {}, items: { length: 5 } });
  expect(admitted(parcel).settings).toEqual({ interval: 2000 });
  expect(admitted(parcel, { allowPushed: { settings: false } }).settings).toEqual({});
});

test("a pattern for command lines needs leave to read /proc", () => {
  const parcel = {
    settings: { processGroups: { db: { commandLines: ["* --password a*"] } } },
    checks: {},
    modules: {},
  };
  expect(admitted(parcel).items[0].refusal).toContain("list /proc");
  expect(admitted(parcel, { allowPushed: { files: ["/proc"] } }).items[0].refusal).toBeUndefined();
});
