import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { liveProcess } from "../../agent/services/pid-file.ts";
import { startNode } from "./node.ts";

test("a restart command that got nowhere is ended before the next, so that two never start the service", async () => {
  const restart = ["sh", "-c", "echo $$ >>tries; while test -e tries; do sleep 0.1; done"];
  const node = await startNode({ services: { app: { pidFile: "app.pid", restart, startTime: "100ms" } } });
  const alive = () =>
    readFileSync(join(node.folder, "tries"), "utf8")
      .match(/\d+/g)
      .map((pid) => liveProcess(Number(pid)) !== undefined);
  for (const expected of [[true], [false, true]]) {
    expect(await node.send({ type: "restart", service: "app" })).toMatchObject({ status: "failed" });
    await expect.poll(alive, { timeout: 10_000 }).toEqual(expected);
  }
});
