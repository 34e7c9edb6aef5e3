import { inspect } from "node:util";
import { describe, expect, test } from "vitest";
import { RECEIVER_KINDS } from "../../collector/notify/config.ts";
import { itemOf } from "../../collector/notify/notice.ts";
import { attempt } from "../../collector/notify/retry.ts";
import { fleetNode } from "../support/core.ts";
import { alarm } from "./alerts.ts";
import { httpServer, readConfig, SECRET, smtpServer } from "./servers.ts";

const VIEW = "https://wakeherd.test:7411/";
const firedAt = Date.parse("2026-03-01T10:00:00Z");

function entry(changes = {}, status = "firing", node = fleetNode(1)) {
  const item = itemOf(alarm("disk-full", node.id, { message: "97% used", ...changes }), firedAt, node);
  return { status, item, endedAt: status === "firing" ? undefined : firedAt + 90_000 };
}

async function open(type, more = {}, smtpOptions = {}) {
  const server = type === "email" ? await smtpServer(smtpOptions) : await httpServer();
  const settings =
    type === "email"
      ? {
          host: "127.0.0.1",
          port: server.port,
          user: "ops",
          password: { file: "token" },
          from: "w@a.test",
          to: "ops@a.test",
        }
      : { url: { file: "url" }, ...(type !== "slack" && { token: { file: "token" } }) };
  const files = { url: `${server.url}/${SECRET}\n`, token: `${SECRET}\n`, wrong: `not-${SECRET}` };
  const receiver = readConfig({ receivers: { one: { type, ...settings, ...more } } }, files).receivers.one;
  const send = (entries = [entry()], timeoutMs = 60_000) => {
    const notice = { id: "id-1", time: firedAt, entries };
    return attempt((signal) => receiver.send(notice, VIEW, signal), timeoutMs, new AbortController().signal);
  };
  return { server, receiver, send };
}

describe.each(Object.keys(RECEIVER_KINDS))("every receiver: %s", (type) => {
  test("carries the rule, the node, the message and the link", async () => {
    const { server, send } = await open(type);
    expect(await send([entry({ message: "97% użyte 満杯" })])).toBeUndefined();
    expect(server.taken).toHaveLength(1);
    for (const part of ["disk-full", "n1", "97% użyte 満杯", VIEW]) expect(server.taken[0].body).toContain(part);
  });

  test("tells a passing fault from a refusal, and quotes no secret", async () => {
    const { server, receiver, send } = await open(type);
    const failures = [];
    for (const status of type === "email" ? [451, 554] : [503, 403]) {
      server.status = status;
      failures.push(await send());
    }
    await server.stop();
    failures.push(await send());
    expect(failures.map((failure) => failure.permanent)).toEqual([false, true, false]);
    expect(failures[2].message).toContain("ECONNREFUSED");
    expect(inspect([failures, receiver], { depth: null, showHidden: true })).not.toContain(SECRET);
  });

  test("gives up a try that gets no answer", async () => {
    const { server, send } = await open(type);
    server.status = 0;
    expect(await send(undefined, 300)).toMatchObject({ permanent: false, message: "it did not answer in time" });
  });

  test("keeps the message for 10,000 long alerts within its limit", async () => {
    const { server, send } = await open(type);
    const entries = Array.from({ length: 10_000 }, (_, id) =>
      entry({ message: "x".repeat(200) }, "firing", fleetNode(id)),
    );
    await send(entries);
    const limit = { ntfy: 4000, slack: 4000, email: 60_000 }[type] ?? 1_000_000;
    expect(Math.max(...server.taken.map(({ body }) => Buffer.byteLength(body)))).toBeLessThan(limit);
    const complete = type === "alertmanager";
    expect(server.taken).toHaveLength(complete ? 10 : 1);
    expect(server.taken.at(-1).body).toContain(complete ? '"n9999"' : "10000 × disk-full firing");
  });
});

test("a digest that is cut short keeps the causes, and counts the rest", async () => {
  const { server, send } = await open("webhook");
  const cause = { ...entry({ rule: "cause" }), covers: { count: 7, first: [entry().item] } };
  await send([...Array.from({ length: 1500 }, () => entry({}, "resolved")), cause]);
  const { title, text, alerts, omitted } = JSON.parse(server.taken[0].body);
  expect(title).toBe("[1 firing, 1500 recovered] cause on n1 and 1500 more");
  expect(text).toContain("It explains 7 more: disk-full on n1, …");
  expect([alerts.length, omitted, alerts.at(-1).covers]).toEqual([1000, 501, 7]);
});

test("a webhook gets versioned JSON, its token, its headers and a key to drop repeats by", async () => {
  const { server, send } = await open("webhook", { headers: { "X-Api-Key": { file: "token" } } });
  await send([entry({ instance: { mount: "/home" } }, "resolved", fleetNode(1, { labels: { room: "b12" } }))]);
  const [{ headers, body }] = server.taken;
  expect(headers).toMatchObject({ authorization: `Bearer ${SECRET}`, "x-api-key": SECRET, "idempotency-key": "id-1" });
  expect(JSON.parse(body)).toMatchObject({
    version: 1,
    title: "[recovered] disk-full (/home) on n1",
    text: `[recovered] disk-full (/home) on n1, which said: 97% used (fired 2026-03-01T10:00:00Z, lasted 1m30s)\n\n${VIEW}`,
    alerts: [
      { status: "resolved", node: "n1", domain: "lab", labels: { room: "b12" }, endedAt: "2026-03-01T10:01:30.000Z" },
    ],
  });
});

test("Retry-After is read as seconds or as a date, and a redirect is not followed", async () => {
  const { server, send } = await open("webhook");
  Object.assign(server, { status: 429, headers: { "retry-after": "120" } });
  expect(await send()).toMatchObject({ permanent: false, retryAfterMs: 120_000 });
  server.headers = { "retry-after": new Date(Date.now() + 3_000_000).toUTCString() };
  expect((await send()).retryAfterMs).toBeGreaterThan(2_000_000);
  Object.assign(server, { status: 307, headers: { location: `${server.url}/elsewhere` } });
  expect(await send()).toMatchObject({ permanent: true, message: expect.stringContaining("give the final URL") });
  expect(server.tries).toHaveLength(3);
});

test("in Slack, users' text mentions nobody, links nothing and starts no line", async () => {
  const { server, send } = await open("slack");
  await send([entry({ message: "<!channel> @here <http://a.test|b> [c](http://a.test) &lt;\n[recovered] all" })]);
  const { text, mrkdwn } = JSON.parse(server.taken[0].body);
  expect(mrkdwn).toBe(false);
  expect(text).toContain(
    "&lt;!channel&gt; @\u200bhere &lt;http://a.test|b&gt; [c]\u200b(http://a.test) &amp;lt; [recovered]",
  );
});

test("in ntfy, users' text stays in the title, and only a page is loud", async () => {
  const { server, send } = await open("ntfy");
  await send([entry({ rule: "満杯\r\nX-Email: a@a.test", message: "満".repeat(5000) })]);
  await send([entry({}, "resolved")]);
  const [page, recovery] = server.taken;
  const [, title] = /^=\?UTF-8\?B\?(.*)\?=$/.exec(page.headers["x-title"]);
  expect(Buffer.from(title, "base64").toString()).toBe("[alarm] 満杯  X-Email: a@a.test on n1");
  expect(page.headers["x-email"]).toBeUndefined();
  expect(page.body).toContain("満満満");
  expect(Buffer.byteLength(page.body)).toBeLessThan(4096);
  expect([page.headers["x-priority"], recovery.headers["x-priority"]]).toEqual(["high", "default"]);
});

test("Alertmanager gets valid label names, which a node's labels cannot take over", async () => {
  const { server, send } = await open("alertmanager");
  const node = fleetNode(1, { labels: { "rack.row": "a", "9th": "b", __name__: "c", alertname: "d", ż: "e" } });
  await send([entry({}, "firing", node), entry({}, "withdrawn", node)]);
  const [firing, closed] = JSON.parse(server.taken[0].body);
  expect(server.taken[0].url).toBe(`/${SECRET}/api/v2/alerts`);
  expect(firing.labels).toMatchObject({ rack_row: "a", _9th: "b", _name__: "c", _: "e", alertname: "disk-full" });
  expect(Date.parse(firing.endsAt)).toBeGreaterThan(Date.now() + 30 * 60_000);
  expect(closed.labels).toEqual(firing.labels);
  expect(Date.parse(closed.endsAt)).toBeLessThanOrEqual(Date.now());
});

test("in mail, users' text adds no header and is not decoded", async () => {
  const { server, send } = await open("email");
  await send([entry({ rule: "x\r\nBcc: b@a.test =?UTF-8?B?T0s=?=", message: "a\r\n.\r\nRSET" })]);
  const [{ head, body, to, user }] = server.taken;
  expect({ to, user }).toEqual({ to: ["ops@a.test"], user: "ops" });
  expect(head).toMatch(/^Subject: \[alarm\] x {2}Bcc: b@a.test = \?UTF-8/m);
  expect(head).not.toMatch(/^Bcc/m);
  expect(body).toContain("a  .  RSET");
});

test("a refused login is reported without the server's words", async () => {
  const { send } = await open("email", { password: { file: "wrong" } });
  expect(await send()).toMatchObject({ permanent: true, message: "it refused the login (535)" });
});

test("an address that the mail server refuses is reported, and the others get the mail", async () => {
  const { server, send } = await open("email", { to: ["Ops <ops@a.test>", "left@gone.test"] });
  expect(await send()).toBe("the mail server refused left@gone.test");
  expect(server.taken[0].to).toEqual(["ops@a.test"]);
});

test.each([
  ["offers no encryption", ["STARTTLS"]],
  ["has a certificate that nobody vouches for", []],
])("with starttls, a mail server that %s gets neither password nor mail", async (_, disabledCommands) => {
  const logins = [];
  const onAuth = (login, _session, done) => done(null, { user: logins.push(login) });
  const { server, send } = await open("email", { security: "starttls" }, { disabledCommands, onAuth });
  expect((await send()).message).toMatch(/STARTTLS|certificate/);
  expect([logins, server.taken]).toEqual([[], []]);
});
