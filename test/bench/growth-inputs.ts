export interface Input {
  /** What its size counts. */
  what: string;
  /** What a large site brings. */
  usual: number;
  files: (size: number) => Record<string, string>;
  line: (size: number) => string;
}

const START = Date.parse("2027-03-01T00:00:00Z");
const DAYS = ["mon", "tue", "wed", "thu", "fri"];

const list = <Item>(count: number, make: (at: number) => Item): Item[] =>
  Array.from({ length: count }, (_, at) => make(at));
const lines = (count: number, make: (at: number) => string): string => `${list(count, make).join("\n")}\n`;
const until = (days: number): string => `--from 2027-03-01 --to ${new Date(START + days * 86_400_000).toISOString()}`;

const leaf = (value: number): object => ({ fact: "cpu.busyPercent", operator: "greaterThan", value });
const rules = (count: number, conditions: number): string =>
  JSON.stringify(
    list(count, (at) => ({
      conditions: { all: list(conditions, (own) => leaf(at + own + 50)) },
      event: { type: "notify" },
    })),
  );
const readings = (count: number): string =>
  `time,cpu.busyPercent\n${lines(count, (at) => `${new Date(START + at * 1000).toISOString()},${at % 100}`)}`;
const classes = (count: number): string =>
  `day,start,end,title,seats\n${lines(count, (at) => `${DAYS[at % 5]},${8 + (at % 9)}:00,${9 + (at % 9)}:00,Class ${at},`)}`;
const event = (at: number): string =>
  `BEGIN:VEVENT\nUID:${at}\nSUMMARY:Class ${at}\nDTSTART:20270301T080000Z\nDURATION:PT1H\nRRULE:FREQ=WEEKLY\nEND:VEVENT`;
const calendar = (count: number): string => `BEGIN:VCALENDAR\n${lines(count, event)}END:VCALENDAR\n`;

function site(nodes: number, pool: object, more: object = {}): string {
  const range = `n[1-${nodes}]`;
  const settings = { [range]: { cores: 4, watts: { off: 3, idle: 60, busy: 120 } } };
  return JSON.stringify({ timeZone: "UTC", nodes: settings, pools: { p: { nodes: range, ...pool } }, ...more });
}

function matrix(cells: number): string {
  const names = list(Math.ceil(Math.sqrt(cells)), (at) => `h${at}`);
  const rowOf = (one: number): string => `h${one},${names.map((_, other) => 1 + ((one * other) % 97) / 100).join()}`;
  return `,${names.join()}\n${lines(names.length, rowOf)}`;
}

export const INPUTS: Input[] = [
  { what: "rules", usual: 500, files: (size) => ({ "r.json": rules(size, 3) }), line: () => "rules check r.json" },
  {
    what: "conditions in each of 100 rules",
    usual: 45,
    files: (size) => ({ "r.json": rules(100, size) }),
    line: () => "rules check r.json",
  },
  {
    what: "readings to forecast",
    usual: 20_000,
    files: (size) => ({ "t.csv": readings(size) }),
    line: () => "forecast t.csv",
  },
  {
    what: "readings to replay",
    usual: 10_000,
    files: (size) => ({ "t.csv": readings(size), "r.json": rules(1, 1) }),
    line: () => "rules replay r.json t.csv",
  },
  {
    what: "rows of classes",
    usual: 3000,
    files: (size) => ({ "c.csv": classes(size) }),
    line: () => `timetable c.csv ${until(7)}`,
  },
  {
    what: "calendar events",
    usual: 3000,
    files: (size) => ({ "c.ics": calendar(size) }),
    line: () => `timetable c.ics ${until(7)}`,
  },
  {
    what: "days of 300 weekly classes",
    usual: 365,
    files: () => ({ "c.ics": calendar(300) }),
    line: (size) => `timetable c.ics ${until(size)}`,
  },
  {
    what: "latencies",
    usual: 200_000,
    files: (size) => ({ "m.csv": matrix(size) }),
    line: () => "place --hosts 2 --latency m.csv",
  },
  {
    what: "nodes in a simulated range",
    usual: 1000,
    files: (size) => ({ "s.json": site(size, { timetable: "c.csv" }), "c.csv": classes(5) }),
    line: () => `simulate --config s.json ${until(2)}`,
  },
  {
    what: "simulated jobs",
    usual: 1000,
    files: (size) => ({
      "s.json": site(10, {}, { workers: { box: { pool: "p", deadline: "1h" } } }),
      "j.swf": lines(size, (at) => `${at} ${60 * at} 0 300 1 -1 -1 1 400`),
    }),
    line: (size) => `simulate --config s.json --jobs j.swf ${until((size + 60) / 1440)}`,
  },
];
