import { expect, test } from "vitest";
import { clientAddress, networkOf } from "../../collector/api/client-address.ts";
import { viewConfig } from "../../collector/api/config.ts";
import { LoginLimits } from "../../collector/api/login-limits.ts";
import { Passwords } from "../../collector/api/passwords.ts";
import { PASSWORD, startServer } from "./server.ts";

const HOUR_MS = 3_600_000;

function limitsOnClock() {
  const clock = { now: 0 };
  const limits = new LoginLimits(() => clock.now);
  const admits = (attempt) => {
    try {
      return limits.admit(attempt);
    } catch (error) {
      if (error.status !== 429) throw error;
      return undefined;
    }
  };
  /** Guesses wrong every 2 s for an hour, and gives how many guesses were checked. */
  const guessAnHour = (attemptAt, meanwhile = () => {}) => {
    let checked = 0;
    for (let turn = 0; clock.now < HOUR_MS; turn++, clock.now += 2000) {
      if (admits(attemptAt(turn))) checked++;
      meanwhile();
    }
    return checked;
  };
  return { admits, guessAnHour };
}

test("one address gets a guess a minute at a name, and never keeps its user out from another", () => {
  const { admits, guessAnHour } = limitsOnClock();
  const logIn = () => admits({ name: "ada", address: "192.0.2.2" })();
  expect(guessAnHour(() => ({ name: "ada", address: "192.0.2.1" }), logIn)).toBe(64);
});

test("many addresses get three guesses a minute at a name, and never keep out a browser that it has used", () => {
  const { admits, guessAnHour } = limitsOnClock();
  const logIn = () => admits({ name: "ada", address: "2001:db8:0::1", known: "laptop" })();
  expect(guessAnHour((turn) => ({ name: "ada", address: `2001:db8:${turn}::1` }), logIn)).toBe(209);
});

test("one IPv6 network gets three guesses a minute over all names, and a known browser one", () => {
  expect(limitsOnClock().guessAnHour((turn) => ({ name: `u${turn}`, address: `2001:db8::${turn}` }))).toBe(209);
  expect(limitsOnClock().guessAnHour((turn) => ({ name: "ada", address: `2001:db8:${turn}::1`, known: "x" }))).toBe(69);
  expect(["::1", "2001:DB8::1:2:3:4:5", "2001:db8:0:1::"].map(networkOf)).toEqual([
    "0:0:0:0",
    "2001:db8:0:1",
    "2001:db8:0:1",
  ]);
});

test("a name that exists and one that does not get the same answers, also past the limit", async () => {
  const { newUser, tryPassword } = await startServer();
  await newUser("ada", "admin");
  const story = async (name) => {
    const answers = await Promise.all(Array.from({ length: 8 }, () => tryPassword(name, "a wrong guess")));
    return answers
      .map(({ status, text, headers }) => `${status} ${text.replace(/in \w+/, "")} ${Object.keys(headers).join()}`)
      .sort((a, b) => a.localeCompare(b));
  };
  const real = await story("ada");
  expect(real.map((line) => parseInt(line))).toEqual([401, 401, 401, 401, 401, 429, 429, 429]);
  expect(real.at(-1)).toContain("retry-after");
  expect(await story("nobody")).toEqual(real);
});

test("a stranger at the same address locks out neither the admin's browser nor a login link", async () => {
  const { ask, newUser, tryPassword, logIn, logInAs, events } = await startServer();
  const [ada, bo] = [await newUser("ada", "admin"), await newUser("bo", "viewer")];
  const elsewhere = await logInAs("ada");
  await ask(ada, "PUT /password", { current: PASSWORD, password: "another long phrase" });
  const recorded = events.list({ limit: 100 });
  for (let guess = 0; guess < 6; guess++) await tryPassword("ada", "a wrong guess");
  expect(events.list({ limit: 100 })).toEqual(recorded);
  const statusFrom = async (headers) => (await tryPassword("ada", "another long phrase", { headers })).status;
  expect([await statusFrom({}), await statusFrom(bo), await statusFrom(elsewhere)]).toEqual([429, 429, 429]);
  expect(await statusFrom(ada)).toBe(200);
  expect((await ask(await logIn(), "GET /session")).role).toBe("admin");
});

test("strangers' hashes wait in a short queue of their own", async () => {
  const passwords = new Passwords(16);
  const hash = await passwords.hash(PASSWORD);
  const flood = Promise.allSettled(Array.from({ length: 20 }, () => passwords.matches("", undefined, false)));
  expect(await passwords.matches(PASSWORD, hash, true)).toBe(true);
  expect((await flood).filter(({ reason }) => reason?.status === 429)).toHaveLength(4);
});

test("a viewer cannot fill the event log with tokens", async () => {
  const { ask, newUser } = await startServer();
  const bo = await newUser("bo", "viewer");
  const made = await Promise.all(Array.from({ length: 80 }, (_, n) => ask(bo, "POST /api-tokens", { name: `t${n}` })));
  expect(new Set(made.map(({ status }) => status))).toEqual(new Set([200, 429]));
});

const proxied = { url: "https://herd.example/" };

test.each([
  [{}, "127.0.0.1", "192.0.2.9", "127.0.0.1"],
  [proxied, "127.0.0.1", undefined, "127.0.0.1"],
  [proxied, "::ffff:127.0.0.1", "198.51.100.1, 192.0.2.9", "192.0.2.9"],
  [proxied, "::1", "[2001:db8::1]:4711", "2001:db8::1"],
  [proxied, "127.0.0.1", "192.0.2.9:4711", "192.0.2.9"],
  [proxied, "127.0.0.1", "192.0.2.9, <b>", "127.0.0.1"],
  [{ ...proxied, proxies: [] }, "127.0.0.1", "192.0.2.9", "127.0.0.1"],
  [{ ...proxied, listen: "0.0.0.0:7411" }, "127.0.0.1", "192.0.2.9", "127.0.0.1"],
  [{ proxies: ["10.0.0.0/8"] }, "10.0.0.1", "198.51.100.1, 192.0.2.9, 10.1.1.1", "192.0.2.9"],
  [{ proxies: ["10.0.0.0/8"] }, "::ffff:192.0.2.7", "10.0.0.2", "192.0.2.7"],
  [{}, "fe80::1%eth0", undefined, "fe80::1"],
])("with %j, a request from %s for %s comes from %s", (view, remoteAddress, forwarded, client) => {
  const addressOf = clientAddress(viewConfig("/").parse(view));
  expect(addressOf({ socket: { remoteAddress }, headers: { "x-forwarded-for": forwarded } })).toBe(client);
});
