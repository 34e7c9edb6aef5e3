import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { readPasswords } from "../../cli/password.ts";
import { scratch } from "../support/core.ts";
import { BIN } from "../support/daemons.ts";
import { PASSWORD, startServer } from "./server.ts";

async function wakeherd(line, env, input = "") {
  const child = spawn(process.execPath, [BIN, ...line.split(" ")], { env });
  child.stdin.on("error", () => {}).end(input);
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return `${status} ${stdout}${stderr}`.trim();
}

test("users are looked after from another host, with passwords on standard input", async () => {
  const { url, ask, newToken, logInAs } = await startServer();
  const admin = { WAKEHERD_URL: url, WAKEHERD_API_TOKEN: await newToken("admin") };
  expect(await wakeherd("user add bo", admin, `${PASSWORD}\n`)).toBe("0 Added bo as viewer.");
  expect(await wakeherd("user role bo operator", admin)).toBe("0 bo is now operator.");
  const { token } = await ask(await logInAs("bo"), "POST /api-tokens", { name: "laptop", scopes: ["account"] });
  const bo = { ...admin, WAKEHERD_API_TOKEN: token };
  expect(await wakeherd("user list", admin)).toMatch(/\nbo +operator .* 1 +1$/);
  expect(await wakeherd("user list", bo)).toMatch(/^1 .*an API token with the scope "access"/);
  expect(await wakeherd("api-token create more --role operator", bo)).toMatch(/^1 .*lacks the scope "operate"/);
  expect(await wakeherd("user password", bo, `${PASSWORD}\nanother long phrase`)).toContain("0 bo has a new password.");
  expect((await ask(await logInAs("bo", "another long phrase"), "GET /session")).actor).toBe("bo");
  expect(JSON.parse((await wakeherd("user logout bo --json", admin)).slice(2)).sessions).toBe(0);
  expect(await wakeherd("user remove bo", admin)).toBe("0 Removed bo.");
  expect(await wakeherd("user add cy a-password-as-a-word", admin)).toMatch(/^2 /);
});

function fileOf(content) {
  const file = join(scratch(), "password");
  writeFileSync(file, content);
  return file;
}

test.each(["a b c ", "a b c \n", "\uFEFFa b c \r\n\r\n", "\n \na b c \r"])("the password in %j", async (content) => {
  expect((await readPasswords(fileOf(content))).password).toBe("a b c ");
});

test.each([
  ["", "must hold one line"],
  ["one\ntwo\n", "must hold one line"],
  [Buffer.from("\uFEFFsecret", "utf16le"), "as UTF-8 text"],
])("%j holds no password", async (content, cause) => {
  await expect(readPasswords(fileOf(content))).rejects.toThrow(cause);
});
