/** The shortest usual spelling of these names, such as `lab[01-03,07],head`, for `expandHostRange` to read back. */
export function foldHostRange(names: Iterable<string>): string {
  const groups = new Map<string, { head: string; tail: string; spans: [from: string, to: string][] }>();
  for (const name of names) {
    const [, head = name, digits, tail = ""] = /^(|.*\D)(\d{1,9})(\D*)$/.exec(name) ?? [];
    const key = digits === undefined ? name : `${head}[]${tail}`;
    const group = groups.get(key) ?? { head, tail, spans: [] };
    groups.set(key, group);
    if (digits === undefined) continue;
    const last = group.spans.at(-1);
    if (last && String(Number(last[1]) + 1).padStart(last[0].length, "0") === digits) last[1] = digits;
    else group.spans.push([digits, digits]);
  }
  const terms = [...groups.values()].map(({ head, tail, spans }) => {
    const list = spans.map(([from, to]) => (from === to ? from : `${from}-${to}`)).join(",");
    return /[,-]/.test(list) ? `${head}[${list}]${tail}` : head + list + tail;
  });
  return terms.join(",");
}
