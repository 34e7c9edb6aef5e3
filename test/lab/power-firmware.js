// Runs in the lab's holder, as the network cards and BMCs of hosts that are off. It prints what they hear, as JSON lines.
import { createSocket } from "node:dgram";
import { once } from "node:events";

const print = (heard) => console.log(JSON.stringify(heard));
const listen = (address, hear) => once(createSocket("udp4").on("message", hear).bind(9, address), "listening");

for (const subnet of process.argv.slice(2)) {
  await listen(`10.${subnet}.0.255`, (packet, { address }) => {
    const mac = /^f{12}([0-9a-f]{12})\1{15}$/.exec(packet.toString("hex"))?.[1];
    // The holder is also the router, and so hears the directed broadcasts that it does not pass on.
    if (mac && address.startsWith(`10.${subnet}.`)) print({ mac: mac.match(/../g).join(":"), from: address });
  });
}
await listen("127.0.0.1", (line) => print({ bmc: String(line).trim() }));
print({ ready: true });
