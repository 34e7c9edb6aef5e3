import { setTimeout as sleep } from "node:timers/promises";
import { InvalidArgumentError, type Command } from "commander";
import type { DeploymentDetailJson, DeploymentJson } from "../../collector/deployments/json.ts";
import type { Endpoint } from "../../shared/deployments/notes.ts";
import { parseDuration } from "../../shared/duration.ts";
import { hostAndPort } from "../../shared/net/interfaces.ts";
import { Refusal } from "../../shared/refusal.ts";
import { durationText } from "../arguments.ts";
import { callCollector, withCollector, type ClientOptions } from "../client.ts";
import { printDecisions, printDeployment, printDeployments } from "../deployments/print.ts";
import { withExamples } from "../examples.ts";
import { printJson, printLine, printRemark, printTable } from "../output.ts";

type ChangeOptions = ClientOptions & { wait: boolean; within: string };

const pathOf = (name: string, rest = ""): string => `/deployments/${encodeURIComponent(name)}${rest}`;

function countOrAuto(text: string): number | "auto" {
  if (text === "auto") return text;
  if (/^\d{1,6}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number, or "auto".');
}

function withWait(command: Command): Command {
  return withCollector(command)
    .option("--no-wait", "return at once")
    .option("--within <duration>", "stop waiting after this time", durationText, "30m");
}

/** Follows a change to its end, and says each new thing that it waits for. */
async function follow(first: DeploymentJson, options: ChangeOptions): Promise<void> {
  const deadline = performance.now() + parseDuration(options.within);
  const said = new Set<string>();
  let now = first;
  const isOpen = (): boolean => options.wait && now.state !== "steady";
  while (isOpen() && now.state !== "failing" && performance.now() < deadline) {
    for (const wait of options.json ? [] : now.waitsFor)
      if (said.size < said.add(wait).size) printRemark(`waiting: ${wait}`);
    await sleep(300);
    const all = await callCollector<DeploymentJson[]>(options, "/deployments", { quiet: true });
    now = all.find(({ name }) => name === first.name) ?? now;
  }
  if (options.json) printJson(now);
  else printLine(`${now.name} is ${now.state}, with ${now.ready} of ${now.wanted} replicas ready.`);
  if (isOpen()) throw new Refusal(`The collector goes on trying: ${now.waitsFor.join("; ")}`);
}

export function define(command: Command): void {
  withExamples(withCollector(command.command("list", { isDefault: true })), {
    "See how each stands": "wakeherd deployments",
  })
    .description("list the deployments, and what each waits for")
    .action(async (options: ClientOptions) => {
      const all = await callCollector<DeploymentJson[]>(options, "/deployments");
      return options.json ? printJson(all) : printDeployments(all);
    });

  withExamples(withCollector(command.command("show")), { "See where it runs": "wakeherd deployments show frontend" })
    .description("show a deployment's replicas, their use and its latest decisions")
    .argument("<name>")
    .action(async (name: string, options: ClientOptions) => {
      const deployment = await callCollector<DeploymentDetailJson>(options, pathOf(name));
      return options.json ? printJson(deployment) : printDeployment(deployment);
    });

  withExamples(withCollector(command.command("decisions")), {
    "See why it grew": "wakeherd deployments decisions frontend",
  })
    .description("list a deployment's last 100 decisions, with their reasons")
    .argument("<name>")
    .action(async (name: string, options: ClientOptions) => {
      const { decisions } = await callCollector<DeploymentDetailJson>(options, pathOf(name));
      return options.json ? printJson(decisions) : printDecisions(decisions);
    });

  withExamples(withCollector(command.command("endpoints")), {
    "For a script": "wakeherd deployments endpoints frontend --json",
  })
    .description("list the addresses and ports of the ready replicas")
    .argument("<name>")
    .action(async (name: string, options: ClientOptions) => {
      const endpoints = await callCollector<Endpoint[]>(options, pathOf(name, "/endpoints"));
      if (options.json) return printJson(endpoints);
      printTable(
        endpoints,
        { ENDPOINT: (each) => hostAndPort(each.address, each.port), NODE: ({ node }) => node },
        "No replica is ready.",
      );
    });

  withExamples(withWait(command.command("scale")), {
    "Before a sale": "wakeherd deployments scale frontend 8",
    "And after it": "wakeherd deployments scale frontend auto",
  })
    .description("set the count by hand, until it is left to the config again")
    .argument("<name>")
    .argument("<count>", 'a number, or "auto"', countOrAuto)
    .action(async (name: string, count: number | "auto", options: ChangeOptions) => {
      const body = { replicas: count === "auto" ? null : count };
      await follow(await callCollector(options, pathOf(name, "/scale"), { body }), options);
    });

  withExamples(withWait(command.command("restart")), { "After an upgrade": "wakeherd deployments restart frontend" })
    .description("replace every replica, each once its replacement is ready")
    .argument("<name>")
    .action(async (name: string, options: ChangeOptions) => {
      await follow(await callCollector(options, pathOf(name, "/restart"), { method: "POST" }), options);
    });
}
