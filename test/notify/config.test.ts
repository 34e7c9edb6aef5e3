import { readFileSync } from "node:fs";
import { format, inspect } from "node:util";
import { parse } from "jsonc-parser";
import { expect, onTestFinished, test, vi } from "vitest";
import * as z from "zod";
import { notifyConfig } from "../../collector/notify/config.ts";
import { itemOf } from "../../collector/notify/notice.ts";
import { RECEIVER_RULE, receiverAlertKey, router } from "../../collector/notify/routing.ts";
import { secret } from "../../shared/config/secret.ts";
import { fleetNode } from "../support/core.ts";
import { alarm, lostSight } from "./alerts.ts";
import { readConfig, SECRET } from "./servers.ts";

const hook = { type: "webhook", url: "http://127.0.0.1/" };
const mail = { type: "email", host: "mail.test", from: "w@a.test", to: "ops@a.test" };
const files = { token: SECRET, empty: "\n", binary: Buffer.from([0xff, 0xfe, 0x41, 0]) };

function setVariable(name, value) {
  vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

test("a secret cannot be printed, serialised or cloned", () => {
  setVariable("WAKEHERD_TEST_SECRET", SECRET);
  const value = secret(".").parse({ env: "WAKEHERD_TEST_SECRET" });
  expect(value.reveal()).toBe(SECRET);
  const shown = [String(value), JSON.stringify({ value }), format("%s %o %j", value, value, value)];
  expect([...shown, inspect(structuredClone(value), { showHidden: true })].join()).not.toContain(SECRET);
});

test.each(["URL", "URL\n", "URL\r\n", "\ufeffURL\r\n\r\n", "\n URL \n"])(
  "a secret's file may be saved as %j",
  (form) => {
    const url = "https://a.test/ping?key=1";
    const { heartbeat } = readConfig({ heartbeat: { url: { file: "url" } } }, { url: form.replace("URL", url) });
    expect(heartbeat.url.reveal()).toBe(url);
  },
);

test.each([
  [
    { type: "slack", url: `https://hooks.slack.test/${SECRET}` },
    '5:11: "url" must come from a file or the environment',
  ],
  [{ ...hook, url: `https://a.test/?key=${SECRET}` }, "has a login or a query"],
  [{ ...hook, url: `https://me:${SECRET}@a.test/` }, "has a login or a query"],
  [{ ...hook, url: [`https://a.test/${SECRET}`] }, "must be a URL in quotes"],
  [{ ...hook, url: { file: "token" } }, "must be a URL that starts with"],
  [{ ...hook, url: { file: SECRET } }, "its file does not exist; check the path"],
  [{ ...hook, url: { flie: "token" } }, 'unknown key "flie"'],
  [{ ...hook, token: SECRET }, "must come from a file or the environment"],
  [{ ...hook, token: { env: SECRET } }, "its variable is not set"],
  [{ ...hook, token: { file: "empty" } }, "its file is empty"],
  [{ ...hook, token: { file: "binary" } }, "cannot be read as UTF-8"],
  [{ ...hook, token: { file: "." } }, "must be a regular file"],
  [{ ...hook, token: { file: "token", env: "HOME" } }, "must have one source"],
  [{ ...hook, headers: { "X-Key": SECRET } }, "must come from a file or the environment"],
  [{ ...hook, headers: [`X-Key: ${SECRET}`] }, "must map header names to secrets"],
  [{ ...hook, remindEvery: "4 hours" }, "is not a duration"],
  [{ ...hook, remindEvery: "0s" }, "must be longer than 0"],
  [{ ...hook, recoverys: false }, 'did you mean "recoveries"?'],
  [{ ...hook, type: "slak" }, '"type" must be one of alertmanager, email, ntfy, slack, webhook'],
  [{ type: "slack" }, '"url"'],
  [`https://hooks.slack.test/${SECRET}`, 'must be an {object} with a "type"'],
  [{ ...mail, host: `smtp://ops:${SECRET}@mail.test` }, "must be a host name"],
  [{ ...mail, to: "a@a.test, b@a.test" }, "must be one address"],
  [{ ...mail, to: [] }, "must not be an empty list"],
  [{ ...mail, to: undefined }, '"to" is missing'],
  [{ ...mail, user: "ops" }, 'both "user" and "password"'],
  [{ ...mail, user: "ops", password: { file: "token" }, security: "none" }, "unencrypted"],
])("the receiver %j is refused with the cause and without the secret", (one, cause) => {
  const read = () => readConfig({ receivers: { one } }, files);
  expect(read).toThrow(cause);
  expect(read).not.toThrow(SECRET);
});

test.each([
  [{ to: "pagr" }, 'no receiver is named "pagr"; did you mean "pager"?'],
  [{ to: "pager", level: "Alarm" }, 'did you mean "alarm"?'],
  [{ to: "pager", level: ["warn", "alram"] }, 'did you mean "alarm"?'],
  [{ to: "pager", lables: {} }, 'did you mean "labels"?'],
])("the route %j is refused with a suggestion", (route, cause) => {
  expect(() => readConfig({ receivers: { pager: hook }, routes: [route] })).toThrow(cause);
});

test.each([
  `https://a.test/${SECRET}`,
  { heartbeat: `https://a.test/${SECRET}` },
  { receivers: `https://a.test/${SECRET}` },
  { receivers: [{ url: `https://a.test/${SECRET}` }] },
])("the misplaced URL in %j is not quoted", (config) => {
  expect(() => readConfig(config)).toThrow("must be an {object}");
  expect(() => readConfig(config)).not.toThrow(SECRET);
});

test("the key can be left out, and its schema exports as JSON Schema", () => {
  const schema = z.object({ notify: notifyConfig(".") });
  expect(schema.parse({}).notify).toMatchObject({ receivers: {}, groupWait: 10_000 });
  const { receivers } = z.toJSONSchema(schema, { io: "input" }).properties.notify.properties;
  expect(receivers.additionalProperties.oneOf).toHaveLength(5);
});

test("the manual's example is a valid config", () => {
  const manual = readFileSync(new URL("../../docs/notifications.md", import.meta.url), "utf8");
  setVariable("SMTP_PASSWORD", SECRET);
  const { notify } = parse(/```jsonc\n(.*?)```/s.exec(manual)[1]);
  const urls = { "slack.url": "https://a.test/1", "heartbeat.url": "https://a.test/2" };
  expect(Object.keys(readConfig(notify, urls).receivers)).toEqual(["mail", "chat", "phone"]);
});

function receiversOf(routes, alert, node = fleetNode(1, { labels: { team: "db" } })) {
  const config = readConfig({ receivers: { a: hook, b: hook, c: hook }, routes });
  return router(config.routes, ["a", "b", "c"])(itemOf(alert, 1, alert.node && node)).join("");
}

const restart = { type: "restart", service: "web" };

test.each([
  ["monitor", undefined, ""],
  ["warn", undefined, ""],
  ["alarm", undefined, "abc"],
  ["advise", { steps: [restart], escalation: [] }, "abc"],
  ["act", { steps: [restart], escalation: [{ type: "notify" }] }, ""],
  ["act", { steps: [restart, { type: "notify" }], escalation: [] }, "abc"],
])("level %s with the plan %j goes to %j, unless a route asks for it", (level, plan, receivers) => {
  const alert = alarm("r", 1, { level, plan });
  expect(receiversOf([], alert)).toBe(receivers);
  expect(receiversOf([{ to: "a" }], alert)).toBe(receivers.slice(0, 1));
  expect(receiversOf([{ level, to: "b" }], alert)).toBe("b");
});

test.each([
  [{ labels: { team: "db" } }, { labels: { team: "web" } }],
  [{ nodes: "n[1-3]" }, { nodes: "n[2-3]" }],
  [{ domain: "lab" }, { domain: "cellar" }],
  [{ rule: ["cpu", "disk"] }, { rule: "cpu" }],
  [{ instance: { mount: "/home" } }, { instance: { mount: "/" } }],
])("a route with %j matches, and one with %j does not", (hit, miss) => {
  const routes = [
    { ...hit, to: "a" },
    { ...miss, to: "b" },
    { ...hit, to: "c" },
  ];
  expect(receiversOf(routes, alarm("disk", 1, { instance: { mount: "/home" } }))).toBe("ac");
});

test("an alarm that no route matches goes to the receivers without a route, or else to all", () => {
  const labels = { team: "db" };
  expect(receiversOf([{ labels, to: "a" }], lostSight("lab"))).toBe("bc");
  expect(receiversOf([{ labels, to: ["a", "b", "c"] }], lostSight("lab"))).toBe("abc");
  expect(receiversOf([{ domain: "lab", to: [] }], lostSight("lab"))).toBe("");
});

test("a receiver's failure goes to the others, even if the routes name only itself", () => {
  const failure = alarm(RECEIVER_RULE, undefined, { key: receiverAlertKey("a") });
  expect(receiversOf([{ to: ["a", "b"] }], failure)).toBe("b");
  expect(receiversOf([{ to: "a" }], failure)).toBe("bc");
});
