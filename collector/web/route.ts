import { signal } from "@preact/signals";

export interface Route {
  /** Such as `["nodes", "lab07"]`. */
  path: string[];
  params: URLSearchParams;
}

type Params = Record<string, string | undefined>;

function decode(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

function current(): Route {
  const [, path = "", query] = /^#\/([^?]*)\??(.*)/.exec(location.hash) ?? [];
  return { path: path.split("/").filter(Boolean).map(decode), params: new URLSearchParams(query) };
}

/** The view lives in the URL's fragment, so the page needs no knowledge of a proxy's path prefix. */
export const route = signal(current());

let followed = location.hash;

function follow(): void {
  if (location.hash === followed) return;
  followed = location.hash;
  const next = current();
  if (next.path.join("/") !== route.value.path.join("/")) scrollTo(0, 0);
  route.value = next;
}

// `hashchange` waits its turn, and a second change made meanwhile would build on the old route. `popstate` does not wait.
for (const event of ["popstate", "hashchange"]) addEventListener(event, follow);

/** A parameter of this view, cut to the length that the collector takes. An empty one is absent. */
export function param(name: string): string | undefined {
  return route.value.params.get(name)?.slice(0, 256) || undefined;
}

/** A parameter that lists several things, each once. A comma in braces is part of a metric's name. */
export function listParam(name: string): string[] | undefined {
  const text = route.value.params.get(name);
  return text ? [...new Set(text.split(/,(?![^{]*\})/).filter(Boolean))] : undefined;
}

export function href(path: string[], params: Params = {}): string {
  const query = new URLSearchParams(Object.entries(params).filter((pair): pair is [string, string] => !!pair[1]));
  return `#/${path.map(encodeURIComponent).join("/")}${query.size > 0 ? `?${query.toString()}` : ""}`;
}

/** This view with some parameters changed. An empty one is left out. */
export function hrefWith(changes: Params): string {
  return href(route.value.path, { ...Object.fromEntries(route.value.params), ...changes });
}

export function go(url: string): void {
  location.hash = url;
  follow();
}

/** Goes there without adding to the browser's history, as while typing. */
export function replaceUrl(url: string): void {
  history.replaceState(null, "", url);
  follow();
}
