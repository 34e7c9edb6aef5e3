// A probe module: how many machines the kernel has heard from, on one network device or on all.
export default async function ({ options, readFile }) {
  const [, ...rows] = (await readFile("/proc/net/arp")).trim().split("\n");
  const entries = rows
    .map((row) => row.split(/\s+/))
    .filter((cells) => options.device === undefined || cells[5] === options.device);
  const unanswered = entries.filter((cells) => cells[2] === "0x0").length;
  return { 'neighbours{state="known"}': entries.length - unanswered, 'neighbours{state="unanswered"}': unanswered };
}
