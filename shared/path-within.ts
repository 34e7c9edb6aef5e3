/** Whether a path is `place` or lies under it. Both are absolute, and have no `..`. */
export function isWithin(path: string, place: string): boolean {
  return path === place || path.startsWith(place.endsWith("/") ? place : `${place}/`);
}
