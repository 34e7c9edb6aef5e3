import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { ReadinessCheck } from "../../agent/deployments/readiness.ts";

/** Each verdict of a check, with the number of answers that it had by then. The last status repeats. */
async function verdictsOn(statuses, { wasReady = false, ...settings } = {}) {
  let answers = 0;
  const server = createServer((_, response) => {
    const status = statuses[Math.min(answers++, statuses.length - 1)];
    if (status) response.writeHead(status).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const verdicts = [];
  const readiness = { path: "/health", everyMs: 5, timeoutMs: 60_000, ...settings };
  const changed = () => verdicts.push([answers, check.passes, check.problem]);
  const check = new ReadinessCheck(readiness, server.address().port, wasReady, changed);
  onTestFinished(() => {
    check.close();
    server.close().closeAllConnections();
  });
  return verdicts;
}

test("a replica is ready at its first pass, and unready only at the third failure in a row", async () => {
  const verdicts = await verdictsOn([503, 200, 500, 500, 200, 500, 500, 500]);
  await expect
    .poll(() => verdicts)
    .toEqual([
      [1, false, "status 503"],
      [2, true, ""],
      [8, false, "status 500"],
    ]);
});

test("one that was ready before its agent restarted gets its three tries too", async () => {
  const verdicts = await verdictsOn([500], { wasReady: true });
  await expect
    .poll(() => verdicts)
    .toEqual([
      [1, true, ""],
      [3, false, "status 500"],
    ]);
});

test("one that hangs is not ready", async () => {
  const verdicts = await verdictsOn([0], { timeoutMs: 50 });
  await expect.poll(() => verdicts[0]?.slice(1)).toEqual([false, "no answer in time"]);
});
