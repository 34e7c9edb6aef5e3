import * as z from "zod";
import { commandsSettings, operatorCommands } from "./commands.ts";
import { kubernetes } from "./kubernetes/kubernetes.ts";
import { kubernetesSettings } from "./kubernetes/settings.ts";
import { openNebula, openNebulaSettings } from "./opennebula.ts";
import { Slurm, slurmSettings } from "./slurm/slurm.ts";
import type { WorkloadManager } from "./workload.ts";

/** A pool's `workloads` key, read as the manager that it names. Nothing is contacted until it is called. */
export function workloadManager(folder: string): z.ZodType<WorkloadManager> {
  return z.discriminatedUnion("type", [
    commandsSettings.transform((settings) => operatorCommands(settings, folder)),
    openNebulaSettings(folder).transform(openNebula),
    kubernetesSettings(folder).transform(kubernetes),
    slurmSettings(folder).transform((settings) => new Slurm(settings)),
  ]);
}
