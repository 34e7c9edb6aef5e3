import { inOwnUnit } from "./launcher.ts";
import type { Outcome } from "./outcome.ts";
import { runCommand } from "./programs.ts";
import { expectRootOnlyFile, readRootConfig } from "./root-config.ts";

/** Asks whether the root effector could carry out an order. It changes nothing, so no config has to allow it. */
export interface SelfTest {
  selfTest: true;
}

/** Takes the steps that real orders depend on, with a program that does nothing. Throws what those would throw. */
export function selfTest(configFile: string): Promise<Outcome> {
  for (const { template } of Object.values(readRootConfig(configFile).endpoints)) expectRootOnlyFile(template);
  return runCommand("true", { argv: ["true"], folder: "/", timeoutMs: 10_000 }, inOwnUnit);
}
