import { reviveChecks } from "../shared/checks/check.ts";
import { messageOf, Refusal } from "../shared/refusal.ts";
import type { AgentConfig } from "./config.ts";
import { askSideTask } from "./run-side-task.ts";

type Answer = { config: AgentConfig } | { refusal: string };

/** The side task behind `readConfigApart`. */
export async function checkConfigFile(file: string): Promise<Answer> {
  const { readAgentConfig } = await import("./config.ts");
  try {
    return { config: readAgentConfig(file) };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { refusal: messageOf(error) };
  }
}

/** Has a child read and check the file, since the schema and its library would cost the agent megabytes all day. */
export async function readConfigApart(file: string): Promise<AgentConfig> {
  const answer = await askSideTask<Answer>(["config", file], 60_000);
  if ("refusal" in answer) throw new Refusal(answer.refusal);
  reviveChecks(answer.config.checks);
  return answer.config;
}
