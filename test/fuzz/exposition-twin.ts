// Prometheus' text format 0.0.4 as its grammar has it, one token at a time.

export const EXPOSITION = [
  `# HELP wait Time "spent".
# TYPE wait histogram
wait_bucket{le="0.5"} 1
wait_bucket{le="+Inf"} 3
wait_sum 0.5
wait_count 3
`,
  `# TYPE requests_total counter
requests_total{path="/a\\"b\\\\c\\n",code="200"} 1027 1395066363000
requests_total{ path = "é" , code = "" , } -1.5e+3
up:ratio NaN
go_threads\t7
`,
];
export const EXPOSITION_WORDS = ["{", "}", '="', '",', "# ", "# TYPE ", " gauge", "+Inf", "\\n", "__name__", "e5", "a"];

class NotTheFormat extends Error {}

function sampleIn(line) {
  let rest = line;
  const may = (pattern) => {
    const token = new RegExp(`^(?:${pattern.source})`, "s").exec(rest)?.[0];
    rest = rest.slice(token?.length ?? 0);
    return token;
  };
  const must = (pattern) => {
    const token = may(pattern);
    if (token === undefined) throw new NotTheFormat();
    return token;
  };
  const name = must(/[ \t]*[a-zA-Z_:][\w:]*(?=[ \t{])/).trim();
  const labels = new Map();
  if (may(/[ \t]*\{/)) {
    while (!may(/[ \t]*\}/)) {
      const key = must(/[ \t]*(?!__)[a-zA-Z_]\w*/).trim();
      if (labels.has(key)) throw new NotTheFormat();
      must(/[ \t]*=[ \t]*"/);
      let value = "";
      while (!may(/"/)) value += may(/[^"\\]+/) ?? JSON.parse(`"${must(/\\[n"\\]/)}"`);
      labels.set(key, value);
      must(/[ \t]*(?:,|(?=\}))/);
    }
  }
  const value = Number(must(/[ \t]*(?:NaN|[+-]Inf|[+-]?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?)/));
  must(/(?:[ \t]+-?\d+)?[ \t]*$/);
  const set = [...labels].filter(([, text]) => text !== "");
  return { name, labels: Object.fromEntries(set), value: Number.isFinite(value) ? value : NaN };
}

/** Each series once, or `undefined` if the text strays from the format. */
export function samplesIn(text) {
  const samples = new Map();
  try {
    for (const line of text.split("\n").filter((each) => !/^[ \t]*(#|$)/.test(each))) {
      const sample = sampleIn(line);
      const key = JSON.stringify([sample.name, Object.entries(sample.labels).sort(([a], [b]) => (a < b ? -1 : 1))]);
      if (!samples.has(key)) samples.set(key, sample);
    }
  } catch (error) {
    if (error instanceof NotTheFormat) return undefined;
    throw error;
  }
  return [...samples.values()];
}
