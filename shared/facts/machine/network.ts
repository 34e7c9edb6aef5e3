import { factsOf, perSecond } from "./derive.ts";

export const networkFacts = factsOf("network", "device", [
  ["network.receiveBytesPerSecond", "bytes/s", "Data received", perSecond("receive_bytes")],
  ["network.transmitBytesPerSecond", "bytes/s", "Data sent", perSecond("transmit_bytes")],
  ["network.receivePacketsPerSecond", "1/s", "Packets received", perSecond("receive_packets")],
  ["network.transmitPacketsPerSecond", "1/s", "Packets sent", perSecond("transmit_packets")],
  ["network.receiveErrorsPerSecond", "1/s", "Damaged packets received", perSecond("receive_errs")],
  ["network.transmitErrorsPerSecond", "1/s", "Packets that could not be sent", perSecond("transmit_errs")],
  ["network.receiveDropsPerSecond", "1/s", "Received packets that were dropped", perSecond("receive_drop")],
  ["network.transmitDropsPerSecond", "1/s", "Outgoing packets that were dropped", perSecond("transmit_drop")],
]);
