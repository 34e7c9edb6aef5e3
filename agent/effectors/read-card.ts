import type { Launcher } from "./launcher.ts";
import type { Outcome } from "./outcome.ts";
import { runCommand } from "./programs.ts";

/** Asks for a network card's Wake-on-LAN setting. It changes nothing, so no config has to allow it. */
export interface CardQuestion {
  readCard: string;
}

export const DEVICE_NAME = /^\w[\w.-]{0,14}$/;

/** The kernel shows the setting only to root, because a wake password comes with it. That stays here. */
export async function readCard({ readCard: device }: CardQuestion, launcher: Launcher): Promise<Outcome> {
  const result = await runCommand("ethtool", { argv: ["ethtool", device], folder: "/", timeoutMs: 5000 }, launcher);
  return { ...result, output: /^\s*Wake-on: \w+/m.exec(result.output)?.[0] ?? "" };
}
