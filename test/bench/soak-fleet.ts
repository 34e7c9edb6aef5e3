// Usage: soak-fleet.ts TOKEN NODES. Runs generated nodes that come and go, until it is ended.
import { mkdtempSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { enrolGenerated, runGenerated, type GeneratedFleet } from "./generated-fleet.ts";
import type { GeneratedNode } from "./generated-node.ts";

const [token = "", count = ""] = process.argv.slice(2);
const DOMAINS = 4;
const folder = mkdtempSync("/run/generated-");
const running = new Map<GeneratedNode, GeneratedFleet>();
let enrolled = 0;

const start = async (node: GeneratedNode): Promise<void> => void running.set(node, await runGenerated([node]));

async function add(more: number): Promise<void> {
  const domainOf = (index: number): string => `hall${index % DOMAINS}`;
  await enrolGenerated({ token, folder, count: more, first: enrolled, domainOf, mayAggregate: true, joined: start });
  enrolled += more;
}

async function stop(node: GeneratedNode): Promise<void> {
  const run = running.get(node)!;
  running.delete(node);
  await run.stop();
}

await add(Number(count));
console.log("ready");
for (let turn = 1; ; turn++) {
  await sleep(2000);
  const nodes = [...running].filter(([, run]) => turn % 60 !== 0 || run.nodes[0]!.uplink.role.aggregator);
  const [node] = nodes[Math.floor(Math.random() * nodes.length)]!;
  await stop(node);
  // Now and then a machine is scrapped, and a new one joins.
  if (turn % 30 === 15) await add(1).then(() => console.log(node.description.name));
  else void sleep(60_000 * Math.random()).then(() => start(node));
}
