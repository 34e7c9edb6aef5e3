import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { installPath } from "../../shared/install.ts";
import { LoopbackFleet } from "../support/daemons.ts";

const manual = readFileSync(installPath("docs/api.md"), "utf8");

test("the manual's WebSocket example follows a fleet until its token is revoked", async () => {
  const fleet = await LoopbackFleet.start();
  onTestFinished(() => fleet.end());
  const { token } = await fleet.api("/api-tokens", { body: { name: "example" } });
  const { origin } = new URL((await fleet.api("/login-links", { method: "POST" })).url);
  const options = { cwd: installPath("."), env: { WAKEHERD_URL: origin, WAKEHERD_API_TOKEN: token } };
  const example = spawn(process.execPath, ["--input-type=module", "-e", /```js\n(.*?)```/s.exec(manual)[1]], options);
  onTestFinished(() => void example.kill());
  const exited = once(example, "close");
  let printed = "";
  for (const stream of [example.stdout, example.stderr]) stream.on("data", (text) => (printed += text));
  await fleet.join(["a"], { config: { interval: "250ms", probes: ["load"] } });
  await expect.poll(() => printed).toMatch(/^a [\d.]+$/m);
  await fleet.api("/api-tokens/example", { method: "DELETE" });
  expect([(await exited)[0], printed]).toEqual([0, expect.stringContaining("closed: 4001")]);
});
