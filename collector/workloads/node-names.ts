/** Hosts are often registered under their full names, so a node also matches the only host that has its short name. */
export function byNodeName<Host>(hosts: Iterable<Host>, nameOf: (host: Host) => string): Map<string, Host | undefined> {
  const all = [...hosts];
  const found = new Map<string, Host | undefined>();
  for (const each of all) {
    const short = nameOf(each).split(".")[0]!;
    found.set(short, found.has(short) ? undefined : each);
  }
  for (const each of all) found.set(nameOf(each), each);
  return found;
}
