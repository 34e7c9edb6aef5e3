// Logins and the settings page in Chromium, all of it through nginx under a path prefix.
import { spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { request } from "node:https";
import { afterAll, beforeAll, expect, test } from "vitest";
import { WebSocket } from "ws";
import { BIN, LoopbackFleet, until, wakeherd } from "../support/daemons.ts";
import { openView } from "./browser.ts";
import { startNginx } from "../api/nginx.ts";

const [PASSWORD, NEXT] = ["correct horse battery", "another long phrase"];
const network = `127.${randomInt(1, 255)}.${randomInt(0, 255)}`;
const origin = `https://${network}.250:8443`;
const url = `${origin}/herd/`;
let fleet, nginx, view, page, ca;
let pagerStatus = 500;
const pager = createServer((_, response) => response.writeHead(pagerStatus).end());

beforeAll(async () => {
  const listen = `${network}.251:7411`;
  await once(pager.listen(0, "127.0.0.1"), "listening");
  const receivers = { pager: { type: "webhook", url: `http://127.0.0.1:${pager.address().port}/` } };
  fleet = await LoopbackFleet.start({ config: { view: { listen, url }, notify: { receivers } } });
  nginx = await startNginx(fleet.folder, `${network}.250`, listen);
  ca = readFileSync(nginx.ca);
  const link = await until("the link is printed", () => /https:\S+#login=\S+/.exec(fleet.collector.output)?.[0]);
  view = await openView(link, { ignoreHTTPSErrors: true, permissions: ["clipboard-read", "clipboard-write"] });
  page = view.page;
});

afterAll(async () => {
  await view?.close();
  await nginx?.stop();
  await fleet?.end();
  pager.close();
});

const button = (name) => page.getByRole("button", { name, exact: true });
const row = (key) => page.locator(`tr[data-key="${key}"]`);
const dialog = () => page.getByRole("dialog");
const live = () => page.getByRole("status", { name: "Connection" }).getByText("live").waitFor();
const loginPage = () => page.getByRole("heading", { name: "Log in" }).waitFor();

async function logOut(menu) {
  await page.getByRole("banner").getByRole("button", { name: menu }).click();
  await page.getByRole("banner").getByText("Log out").click();
  await loginPage();
  // A list that was just being refreshed has been refused.
  view.errors.splice(0, Infinity, ...view.errors.filter((error) => !error.includes("401")));
}

/** Opens a dialog from the keyboard. */
async function open(name) {
  await button(name).press("Enter");
  await dialog().waitFor();
}

/** Types into the field that has the focus and the ones after it, and submits. */
async function type(...values) {
  for (const [index, value] of values.entries()) {
    if (index > 0) await page.keyboard.press("Tab");
    await page.keyboard.press("Control+a");
    await page.keyboard.insertText(value);
  }
  await page.keyboard.press("Enter");
}

/** Chromium logs a refusal as an error. */
async function expectRefusal(words, status) {
  await page.getByRole("alert").getByText(words).waitFor();
  await expect.poll(() => view.errors).toEqual([expect.stringContaining(String(status))]);
  view.errors.length = 0;
}

test("the printed link leads to the first admin, who then logs in by keyboard", async () => {
  await view.show("/settings");
  await open("Add the first admin");
  await type("Ada", PASSWORD, NEXT);
  await dialog().getByText("The two passwords differ").waitFor();
  expect(await view.faults()).toEqual([]);
  await type(PASSWORD);
  await row("ada").getByText("admin").waitFor();
  await logOut("Menu");
  await type("ada", NEXT);
  await expectRefusal("Wrong name or password.", 401);
  expect(await view.faults()).toEqual([]);
  await type(PASSWORD);
  await live();
  const cookies = await page.context().cookies();
  expect(cookies).toMatchObject(
    [0, 1].map(() => ({ path: "/herd/", secure: true, httpOnly: true, sameSite: "Strict" })),
  );
});

test("an admin adds, promotes and removes users, but stays", async () => {
  for (const name of ["bo", "cy"]) {
    await open("Add a user");
    await type(name, PASSWORD, PASSWORD);
    await dialog().waitFor({ state: "detached" });
  }
  await open("Role of cy");
  await dialog().getByRole("radio", { checked: true }).press("ArrowDown");
  expect(await view.faults()).toEqual([]);
  await button("Change role").press("Enter");
  await row("cy").getByText("operator").waitFor();
  await expect.poll(() => page.evaluate("document.activeElement.ariaLabel")).toBe("Role of cy");
  await open("Remove ada");
  await button("Remove").click();
  await expectRefusal("ada is the last admin", 400);
  await page.keyboard.press("Escape");
  await open("Remove cy");
  await button("Remove").click();
  await row("cy").waitFor({ state: "detached" });
  expect(await view.faults()).toEqual([]);
  expect((await fleet.api("/events", { query: { actor: "ada", limit: 1 } }))[0].message).toBe(
    "ada removed the user cy",
  );
});

test("a quick user keeps the focus after Escape, and a dialog that was opened right after a move", async () => {
  const control = (label) => `document.querySelector('[aria-label="${label}"]')`;
  await open("Remove bo");
  await page.evaluate(`document.querySelector("dialog[open]").close(), ${control("Role of ada")}.focus()`);
  await page.locator("dialog form").waitFor({ state: "detached" });
  expect(await page.evaluate("document.activeElement.ariaLabel")).toBe("Role of ada");

  await page.evaluate(`new Promise((resolve) => {
    addEventListener("hashchange", () => setTimeout(resolve), { once: true });
    location.hash += "?moved";
    ${control("Remove bo")}.click();
  })`);
  expect(await dialog().count()).toBe(1);
  await button("Cancel").click();
});

test("an API token from the page works through the proxy until it is revoked there", async () => {
  await page.getByRole("link", { name: "API tokens" }).press("Enter");
  await open("Create an API token");
  await dialog()
    .getByRole("checkbox", { name: /^operate/ })
    .check();
  expect(await view.faults()).toEqual([]);
  await dialog().getByLabel("Name", { exact: true }).focus();
  await type("laptop");
  await button("Copy").click();
  await dialog().getByText("Copied.").waitFor();
  const token = await page.evaluate("navigator.clipboard.readText()");
  await button("Close").click();
  const pause = () => wakeherd(["pause", "--url", url, "--ca", nginx.ca], { env: { WAKEHERD_API_TOKEN: token } });
  expect((await pause()).status).toBe(0);
  expect((await fleet.api("/gate")).pause.by).toBe("token:laptop of ada");
  await row("laptop").waitFor();
  expect(await view.faults()).toEqual([]);
  await open("Revoke laptop");
  await button("Revoke").click();
  await row("laptop").waitFor({ state: "detached" });
  expect((await pause()).stderr).toContain("revoked");
});

test("a join token from the page lets a node join, and a receiver is tested", async () => {
  await view.show("/settings/join-tokens");
  await open("Create a join token");
  await button("Create").click();
  const [, token] = /t=([^;]+)/.exec(await dialog().locator("pre").textContent());
  await fleet.join(["a"], { token, config: { probes: ["load"] } });
  await button("Close").click();
  await open("Revoke join token 2");
  await button("Revoke").click();
  await row("2").getByText("revoked").waitFor();
  expect((await fleet.api("/tokens"))[1]).toMatchObject({ uses: 1, state: "revoked" });
  expect(await view.faults()).toEqual([]);

  await view.show("/settings/notifications");
  await button("Send a test to pager").click();
  await row("pager").getByText("it answered 500").waitFor();
  expect(await view.faults()).toEqual([]);
  pagerStatus = 200;
  await button("Send a test to pager").click();
  await row("pager").getByText("delivered").waitFor();
});

test("behind the proxy, a WebSocket is for its own pages only, and guesses count against their sender", async () => {
  const cookie = (await page.context().cookies()).map(({ name, value }) => `${name}=${value}`).join("; ");
  const key = await page.evaluate("localStorage['wakeherd-key /herd/']");
  const open = (from) =>
    new WebSocket(`${url}api/live`, ["wakeherd", `key.${key}`], { ca, origin: from, headers: { cookie } });
  expect((await once(open("https://other.example"), "error"))[0].message).toContain("403");
  const own = open(origin);
  await once(own, "message");
  own.send("x".repeat(20_000));
  expect((await once(own, "close"))[0]).toBe(1009);
  expect(nginx.accessLog()).toContain("/herd/api/live");
  expect(nginx.accessLog()).not.toContain(key);

  const logIn = async (host, password, claimed) => {
    const options = { method: "POST", ca, localAddress: `${network}.${host}`, headers: { "x-forwarded-for": claimed } };
    const sent = request(`${url}api/login`, { ...options, agent: false }).end(JSON.stringify({ name: "bo", password }));
    return (await once(sent, "response"))[0].resume().statusCode;
  };
  const guesses = await Promise.all([1, 2, 3, 4, 5, 6].map((n) => logIn(10, "a guess", `192.0.2.${n}`)));
  expect(guesses.toSorted((a, b) => a - b)).toEqual([401, 401, 401, 401, 401, 429]);
  expect(await logIn(11, PASSWORD, "192.0.2.1")).toBe(200);
  await expect.poll(() => fleet.collector.output).toContain(`bo logged in from ${network}.11`);
});

test("a viewer gets only their own settings, changes their password, and is out once removed", async () => {
  await logOut("ada");
  await type("bo", PASSWORD);
  await row("pager").waitFor();
  expect(await button("Send a test to pager").count()).toBe(0);
  const tabs = page.getByRole("navigation", { name: "Settings" }).getByRole("link");
  expect(await tabs.allTextContents()).toEqual(["Account", "API tokens", "Notifications"]);
  await view.show("/settings/account");
  await page.getByText("with the role viewer").waitFor();
  expect(await view.faults()).toEqual([]);
  await open("Change password");
  await type(PASSWORD, NEXT, NEXT);
  await page.getByText("Your password is changed").waitFor();
  await type("bo", NEXT);
  await live();
  expect(await dialog().count()).toBe(0);
  await fleet.cli("user", "remove", "bo");
  await loginPage();
});

test("on a terminal a password is asked for twice, and never shown", async () => {
  const line = `'${process.execPath}' '${BIN}' user add di --data '${fleet.data}'`;
  const terminal = spawn("script", ["--quiet", "--return", "--command", line, "/dev/null"]);
  const exited = once(terminal, "close");
  let screen = "";
  terminal.stdout.on("data", (text) => (screen += text));
  for (const prompt of ["New password: ", "The same again: "]) {
    await until(`it asks "${prompt}"`, () => screen.includes(prompt));
    terminal.stdin.write(`${PASSWORD}\r`);
  }
  expect([(await exited)[0], screen]).toEqual([0, expect.stringContaining("Added di as viewer.")]);
  expect(screen).not.toContain(PASSWORD);
});
