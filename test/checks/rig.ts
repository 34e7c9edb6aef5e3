import { once } from "node:events";
import { readFileSync } from "node:fs";
import { onTestFinished } from "vitest";
import { attempt } from "../../agent/checks/attempt.ts";
import { sourceOf } from "../../agent/checks/source.ts";
import { parseConfig } from "../services/node.ts";

export async function listening(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections?.();
  });
  return `127.0.0.1:${server.address().port}`;
}

/** Gives a function that tries the check, with one source for all its attempts. */
export function trier(check, folder) {
  const config = parseConfig({ checks: { check } }, folder).checks.check;
  const source = sourceOf(config.target, config.everyMs);
  onTestFinished(async () => (await source).close?.());
  return () => new Promise((resolve) => attempt(config, source, resolve));
}

export const tryOnce = (check, folder) => trier(check, folder)();

/** An attempt's metrics as `{ 'name{"label":"value"}': value }`. */
export const valuesOf = ({ metrics = [] }) =>
  Object.fromEntries(
    metrics.map(({ name, labels, value }) => [name + JSON.stringify(labels).replace(/^\{\}$/, ""), value]),
  );

/** A zombie counts as gone: in a container nothing may be there to reap it. */
export function isGone(pid) {
  try {
    return /\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return true;
  }
}
