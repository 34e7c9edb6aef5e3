import { createReadStream, existsSync } from "node:fs";
import { join } from "node:path";
import { textOf } from "../../power/files.ts";
import { InstanceReading, type ProbeSetting, type Reader } from "../readings.ts";

/** In the kernel's order, which starts at 1. */
const STATES =
  "established syn_sent syn_recv fin_wait1 fin_wait2 time_wait close close_wait last_ack listen closing".split(" ");

/** The kernel takes several microseconds to print each. */
const MOST_SOCKETS = 100_000;

const STATE = /^ *\d+: \S+ \S+ (\w\w) /gm;

/** Off the main thread and a page at a time, because the table can take a second and many megabytes. */
async function countInto(counts: number[], path: string): Promise<void> {
  let rest = "";
  for await (const chunk of createReadStream(path, { encoding: "latin1", highWaterMark: 4096 })) {
    const text = rest + String(chunk);
    const end = text.lastIndexOf("\n") + 1;
    for (const [, state] of text.slice(0, end).matchAll(STATE)) counts[parseInt(state!, 16) - 1]!++;
    rest = text.slice(end);
  }
}

/** How many TCP sockets are in each state. */
export function probe(setting: ProbeSetting): Reader {
  const net = join(setting.procfs, "net");
  const instances = new InstanceReading(setting, ["connections"]);
  return {
    async read() {
      const [, waiting, allocated] = /^TCP:.* tw (\d+) alloc (\d+)/m.exec(textOf(join(net, "sockstat")) ?? "") ?? [];
      const tooMany = Number(waiting) + Number(allocated) > MOST_SOCKETS;
      const counts = STATES.map((): number => (tooMany ? NaN : 0));
      for (const path of tooMany ? [] : [join(net, "tcp"), join(net, "tcp6")]) {
        if (existsSync(path)) await countInto(counts, path);
      }
      return instances.fill(STATES.map((state, index) => [{ state }, [counts[index]!]]));
    },
  };
}
