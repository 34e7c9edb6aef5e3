import { expect, onTestFinished, test } from "vitest";
import { Down, Up } from "../../shared/wire/generated/wire.js";
import { LoopbackFleet, until } from "../support/daemons.ts";
import { Rogue } from "./rogue.ts";

test("while a new session is on offer on a node's own link, only frames of the present one go into that", async () => {
  const fleet = await LoopbackFleet.start({ rules: {} });
  onTestFinished(() => fleet.end());
  const node = await Rogue.join(fleet, "solo");
  const welcomes = () => node.received.filter((bytes) => Down.decode(bytes).nonce.length > 0).length;
  const before = welcomes();
  node.link.send(node.sent.findLast((bytes) => Up.decode(bytes).nonce.length > 0));
  await until("another session is on offer", () => welcomes() > before);

  node.uplink.send([], true);
  node.claim({ version: "0.0.1" });
  await until("it is heard", async () => (await fleet.node("solo")).version === "0.0.1");
  expect(fleet.collector.output).not.toContain("refused");

  const { frame } = Up.decode(node.sent.findLast((bytes) => Up.decode(bytes).frame.length > 0));
  node.link.send(Up.encode({ frame, mac: Buffer.alloc(16) }).finish());
  await expect.poll(() => fleet.collector.output).toContain("from solo: a frame does not carry its MAC");
});
