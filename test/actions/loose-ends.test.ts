import { expect, test } from "vitest";
import { rig } from "./rig.ts";

const cleanUp = [
  { type: "stop", service: "web" },
  { type: "run", command: "tidy" },
  { type: "start", service: "web" },
];
const messages = (fleet) => fleet.alarms().map(({ message }) => message);

test("a person's restart has not succeeded while the service fails its check", async () => {
  const fleet = rig();
  fleet.answer = () => (fleet.set(1, { shop: 0 }), { status: "done" });
  await fleet.ask("n1");
  await fleet.pass(40);
  expect(fleet.log()).toEqual(["n1 restart failed no-effect"]);
});

test.each([
  ["failed", [expect.stringContaining("agent.jsonc must belong to root")]],
  ["stopped", []],
])("when an agent keeps refusing to restart a %s service, the alarms are %j", async (web, alarms) => {
  const fleet = rig();
  fleet.answer = () => ({ status: "refused", reason: "agent.jsonc must belong to root" });
  fleet.set(1, { web });
  fleet.fire(1);
  await fleet.pass(14 * 60);
  expect(messages(fleet)).toEqual([]);
  await fleet.pass(2 * 60);
  expect(messages(fleet)).toEqual(alarms);
});

test("a stop that may have worked is followed by its start", async () => {
  const fleet = rig();
  fleet.answer = (_, { action }) => ({ status: action.type === "stop" ? "failed" : "done" });
  fleet.fire(1, { steps: cleanUp });
  await fleet.pass(2);
  expect(fleet.begun().map(({ action }) => action.type)).toEqual(["stop", "start"]);
});

test("a person is told of a service that a try has left stopped, until it runs", async () => {
  const fleet = rig();
  fleet.answer = (_, { action }) => {
    if (action.type !== "stop") return { status: "refused", reason: "A package upgrade is under way." };
    fleet.set(1, { web: "stopped" });
    return { status: "done" };
  };
  fleet.fire(1, { steps: cleanUp });
  await fleet.pass(0);
  fleet.resolve(1);
  await fleet.pass(60);
  fleet.crash();
  fleet.setState(1, "up");
  await fleet.pass(60);
  expect(messages(fleet)).toEqual([expect.stringContaining("stopped web, and could not start it again")]);
  fleet.set(1, { web: "running" });
  await fleet.pass(2);
  expect(messages(fleet)).toEqual([]);
});
