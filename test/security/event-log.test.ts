import { expect, test } from "vitest";
import { EventLog } from "../../collector/events.ts";
import { memoryLog, openCore } from "../support/core.ts";

test("a flood of a node's events does not push out what people did", () => {
  const { events, database } = openCore();
  events.record({ kind: "node", node: 1, message: "n1 is now called n2" });
  events.record({ kind: "access", actor: "ada", message: "ada added a user" });
  // It stands for the 300,000 events in between.
  database.flush();
  database.write(() => database.run("INSERT INTO events VALUES (300000, 0, 'node', 1, '{}')"));
  const later = new EventLog(database, memoryLog());
  for (let count = 0; count < 1000; count++) later.record({ kind: "node", node: 1, message: "n2 is now called n1" });
  expect(later.list({ after: 0, limit: 1 })).toMatchObject([{ actor: "ada" }]);
});
