import manifest from "../package.json" with { type: "json" };

/** Of this release. Whether two releases can talk depends on `PROTOCOL_VERSION` alone. */
export const VERSION: string = manifest.version;

/** In which agents name their release to the far end of a link, and the API names its own. */
export const VERSION_HEADER = "wakeherd-version";

/** A release as a peer named it, if that is fit to be shown. */
export function versionIn(told: unknown): string | undefined {
  return typeof told === "string" && /^\d[\w.+-]{0,31}$/.test(told) ? told : undefined;
}
