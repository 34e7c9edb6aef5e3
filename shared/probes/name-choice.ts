/** An operator's changes to which devices or mounts are watched. In a pattern, `*` stands for any text. */
export interface NameChoice {
  include: string[];
  exclude: string[];
}

/** Taking each literal part at its first place is enough for `*`, and never backtracks. */
export function matches(pattern: string, name: string): boolean {
  const [first = "", ...rest] = pattern.split("*");
  const last = rest.pop();
  if (last === undefined) return name === first;
  if (!name.startsWith(first)) return false;
  let at = first.length;
  for (const part of rest) {
    at = name.indexOf(part, at);
    if (at < 0) return false;
    at += part.length;
  }
  return name.length - last.length >= at && name.endsWith(last);
}

/** For `isChosen`, where the defaults leave nothing out. */
export const NONE = /^$/;

/** `include` wins over `exclude` and over the default, so excluding `*` leaves only what is included. */
export function isChosen({ include, exclude }: NameChoice, leftOutByDefault: RegExp, name: string): boolean {
  if (include.some((pattern) => matches(pattern, name))) return true;
  return !leftOutByDefault.test(name) && !exclude.some((pattern) => matches(pattern, name));
}
