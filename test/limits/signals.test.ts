// A daemon's signal lives as long as the daemon, so whatever stays listening to it is never freed.
import { getEventListeners, once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { enrol } from "../../agent/enrol.ts";
import { readWatts } from "../../collector/power/ipmi.ts";
import { askGateway } from "../../collector/workloads/slurm/gateway.ts";
import { scratch } from "../support/core.ts";

const BMC = { host: "127.0.0.1", port: 1 };
const listeners = (signal) => getEventListeners(signal, "abort").length;

function joinNobody(signal, warn, port = 1) {
  const credential = { hosts: Array(20).fill("127.0.0.1"), port, secret: "", fingerprint: "" };
  return enrol({ dataDir: scratch(), credential, signal, log: { warn } });
}

test("an agent that cannot join keeps nothing of its earlier tries", async () => {
  const stop = new AbortController();
  const counts = [];
  const warn = () => counts.push(listeners(stop.signal)) === 20 && stop.abort();
  await expect(joinNobody(stop.signal, warn)).rejects.toMatchObject({ name: "AbortError" });
  expect(counts).toHaveLength(20);
  expect(Math.max(...counts)).toBeLessThanOrEqual(1);
});

test("a join that was called off beforehand ends quietly", async () => {
  const warn = vi.fn();
  await expect(joinNobody(AbortSignal.abort(), warn)).rejects.toMatchObject({ name: "AbortError" });
  expect(warn).not.toHaveBeenCalled();
});

test("a join that is called off during the handshake hangs up", async () => {
  const server = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => server.close());
  await once(server, "listening");
  const stop = new AbortController();
  const ended = joinNobody(stop.signal, vi.fn(), server.address().port).catch((error) => error);
  const [socket] = await once(server, "connection");
  await once(socket, "data");
  stop.abort();
  await expect.poll(() => socket.closed, { timeout: 5000 }).toBe(true);
  expect(await ended).toMatchObject({ name: "AbortError" });
});

test("a question to Slurm's gateway leaves no listener", async () => {
  const { signal } = new AbortController();
  await expect(askGateway(join(scratch(), "none"), "status", signal)).rejects.toThrow("ENOENT");
  await expect.poll(() => listeners(signal)).toBe(0);
  await expect(askGateway("none", "status", AbortSignal.abort())).rejects.toMatchObject({ name: "AbortError" });
});

test("a reading without ipmitool leaves no listener", async () => {
  vi.stubEnv("PATH", scratch());
  onTestFinished(() => vi.unstubAllEnvs());
  const { signal } = new AbortController();
  await expect(readWatts(BMC, signal)).rejects.toThrow("not installed");
  expect(listeners(signal)).toBe(0);
});

test("an ipmitool that hangs is ended when its question is called off", async () => {
  const folder = scratch();
  writeFileSync(join(folder, "ipmitool"), "#!/bin/sh\nexec /bin/sleep 600\n", { mode: 0o755 });
  vi.stubEnv("PATH", folder);
  onTestFinished(() => vi.unstubAllEnvs());
  await expect(readWatts(BMC, AbortSignal.timeout(100))).rejects.toMatchObject({ name: "TimeoutError" });
  await expect(readWatts(BMC, AbortSignal.abort())).rejects.toMatchObject({ name: "AbortError" });
});
