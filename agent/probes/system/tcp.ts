import { join } from "node:path";
import { ProcFile } from "../proc-file.ts";
import { plainReading, type ProbeSetting, type Reader } from "../readings.ts";

const TCP = ["CurrEstab", "ActiveOpens", "PassiveOpens", "OutSegs", "RetransSegs"];
const EXTENDED = ["ListenDrops"];

/** A protocol has a line of names and then a line of values, and kernels differ in which columns they have. */
function columnsOf(file: ProcFile, protocol: string): (names: readonly string[]) => number[] {
  const lines = new RegExp(`^${protocol}: (.*)\n${protocol}: (.*)`, "m");
  let heading: string | undefined;
  let places: number[] = [];
  return (names) => {
    const [, titles = "", numbers = ""] = lines.exec(file.text("latin1")) ?? [];
    if (titles !== heading) places = names.map((name) => titles.split(" ").indexOf(name));
    heading = titles;
    const values = numbers.split(" ", Math.max(...places) + 1);
    return places.map((place) => Number(/^\d{1,20}$/.exec(values[place] ?? "")?.[0]));
  };
}

/** The counters of TCP over both IPv4 and IPv6. */
export function probe(setting: ProbeSetting): Reader {
  const files = ["snmp", "netstat", "sockstat"].map(
    (name) => new ProcFile(join(setting.procfs, "net", name), Infinity),
  );
  const [snmp, netstat, sockstat] = files as [ProcFile, ProcFile, ProcFile];
  const [main, extended] = [columnsOf(snmp, "Tcp"), columnsOf(netstat, "TcpExt")];
  const reading = plainReading(setting, [...TCP, ...EXTENDED, "tw"]);
  return {
    read() {
      snmp.read();
      netstat.tryRead();
      sockstat.tryRead();
      const waiting = Number(/^TCP:.* tw (\d+)/m.exec(sockstat.text("latin1"))?.[1]);
      reading.values.set([...main(TCP), ...extended(EXTENDED), waiting]);
      return reading;
    },
    close: () => files.forEach((file) => file.close()),
  };
}
