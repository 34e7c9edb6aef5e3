// Apart from the config's schema, so that a running agent does not load zod, which takes 3 MiB.

/** As long as systemd gives a unit to stop. */
export const STOP_TIME_MS = 90_000;

export function startTimeOf(service: { startTimeMs?: number }): number {
  return service.startTimeMs ?? 30_000;
}

/** An entry under a name that came from elsewhere, which may be `constructor` or the like. */
export function entryOf<Entry>(entries: Record<string, Entry>, name: string): Entry | undefined {
  return Object.hasOwn(entries, name) ? entries[name] : undefined;
}
