import { ownPair } from "./api/certificate.ts";
import { readCollectorConfig } from "./config.ts";
import { Settings } from "./power/settings.ts";

/** Refuses what a collector would refuse at its start, in the config and in the keys and certificates that it names. */
export function checkCollectorConfig(file: string): void {
  const { power, nodes, view } = readCollectorConfig(file);
  new Settings(power, nodes);
  if (view.certificate && view.key) ownPair(view.certificate, view.key);
}
