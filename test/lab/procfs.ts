import type { Host } from "./host.ts";

/** Hosts share the machine's kernel, and so its load. An agent that is given this tree reads a load of its own. */
export const PROCFS = "/srv/procfs";

/** Links everything in /proc but `loadavg` and the processes. */
export async function makeProcfs(host: Host, load: number): Promise<void> {
  await host.exec(`mkdir -p ${PROCFS}; ln -sf /proc/[a-z]* /proc/1 ${PROCFS}; rm ${PROCFS}/loadavg`);
  await setLoad(host, load);
}

/** Overwrites the file without emptying it first, since the agent keeps it open and may read at any moment. */
export async function setLoad(host: Host, load: number): Promise<void> {
  const averages = `${load.toFixed(2).padStart(7, "0")} `.repeat(3);
  await host.exec(["dd", `of=${PROCFS}/loadavg`, "conv=notrunc"], `${averages}1/100 1000\n`);
}
