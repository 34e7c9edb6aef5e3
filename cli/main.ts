import type { Command } from "commander";
import { newProgram, runProgram } from "./program.ts";

/** Each is a file in commands/ that exports `define`. Only the one that is called gets loaded. */
const commands = {
  demo: "run a small fleet on this machine",
  collector: "run the collector",
  agent: "run the agent of this node",
  token: "create, list and revoke join tokens",
  nodes: "list the nodes",
  node: "show, rename, label, approve, reclaim, revoke or remove nodes",
  domains: "list each domain's aggregator and successors",
  handover: "move a domain's aggregator role to another node",
  events: "list what happened to the fleet",
  query: "print a fact's history",
  facts: "list every fact with its unit",
  alerts: "list the open alerts",
  ack: "acknowledge alerts, which stops their reminders",
  actions: "list actions and refusals, with their reasons",
  approve: "approve a proposed action",
  reject: "reject a proposed action",
  restart: "restart a service on nodes",
  start: "start a service on nodes",
  stop: "stop a service on nodes",
  reboot: "reboot nodes",
  wake: "switch nodes on",
  shutdown: "switch nodes off",
  "power-cycle": "cut and restore the power of nodes that hang",
  command: "run a named command that the nodes allow",
  power: "show why each pool's nodes are on or off, and the coming plan",
  energy: "report energy used and saved",
  simulate: "run a config's pools on a virtual clock",
  silence: "hold back notices and automatic actions for a while",
  pause: "hold every action",
  resume: "end a pause",
  gate: "show what is holding actions back",
  notify: "test receivers and list waiting notices",
  rules: "check, test, replay and explain rules",
  login: "print a one-time link to the live view",
  "api-token": "create, list and revoke API tokens",
  probe: "take one reading of this machine",
  timetable: "list the classes in a timetable file",
  forecast: "forecast the next number of a series",
};

const program = newProgram();
const called = process.argv[2] === "help" ? process.argv[3] : process.argv[2];
for (const [name, summary] of Object.entries(commands)) {
  const command = program.command(name).description(summary);
  if (name !== called) continue;
  const { define } = (await import(`./commands/${name}.ts`)) as { define: (command: Command) => void };
  define(command);
}
await runProgram(program);
