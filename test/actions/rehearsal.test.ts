import { expect, test } from "vitest";
import { gateConfig } from "../../collector/actions/config.ts";
import { Rehearsal } from "../../collector/actions/rehearsal.ts";
import { rig, START, upTo } from "./rig.ts";

test("a rehearsal makes the decisions of a live collector, at the same times", async () => {
  const gate = { budgets: { web: { service: "web", maxUnavailable: 1 } }, tries: { perHour: 2 } };
  const node = (id) => ({ protected: id === 3 });
  const live = rig({ nodes: 3, gate, node });
  const rehearsal = new Rehearsal({ config: gateConfig.parse(gate), timeZone: "UTC", start: START });
  for (const id of upTo(3)) {
    rehearsal.setNode({ id, name: `n${id}`, ...node(id) });
    live.fire(id);
    rehearsal.alert(live.core.alerts.get(`web-down ${id}`));
  }
  await live.pass(45);
  rehearsal.advanceTo(START + 45_000);
  live.resolve(2);
  rehearsal.endAlert("web-down 2", "resolved");
  await live.pass(100);
  rehearsal.advanceTo(START + 145_000);

  expect(rehearsal.actions()).toEqual(live.actions.recent(100));
  expect(live.log()).toContain("n1 notify succeeded told");
});
