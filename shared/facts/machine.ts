import type { Fact } from "./fact.ts";
import { cpuFacts } from "./machine/cpu.ts";
import { diskFacts } from "./machine/disk.ts";
import { filesystemFacts } from "./machine/filesystem.ts";
import { hardwareFacts } from "./machine/hardware.ts";
import { kernelFacts } from "./machine/kernel.ts";
import { loadFacts } from "./machine/load.ts";
import { memoryFacts } from "./machine/memory.ts";
import { networkFacts } from "./machine/network.ts";
import { processFacts } from "./machine/processes.ts";

export const machineFacts: readonly Fact[] = [
  ...cpuFacts,
  ...memoryFacts,
  ...loadFacts,
  ...diskFacts,
  ...filesystemFacts,
  ...networkFacts,
  ...kernelFacts,
  ...processFacts,
  ...hardwareFacts,
];
