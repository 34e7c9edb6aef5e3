import * as z from "zod";
import { parsedBy, pathFrom } from "../../../shared/config/fields.ts";
import { secret } from "../../../shared/config/secret.ts";
import { Refusal } from "../../../shared/refusal.ts";
import { readKubeconfig, readText, serverUrl, type Access } from "./kubeconfig.ts";

export interface KubernetesSettings {
  access: Access;
  startupTaints: readonly string[];
}

export function kubernetesSettings(folder: string): z.ZodPipe<z.ZodObject, z.ZodType<KubernetesSettings>> {
  return z
    .strictObject({
      type: z.literal("kubernetes").describe("A Kubernetes cluster"),
      kubeconfig: pathFrom(folder).optional().describe("A kubeconfig file, in place of server, token and ca"),
      context: z.string().min(1).optional().describe("The kubeconfig's context (default: its current one)"),
      server: z.string().optional().describe("Such as https://10.0.0.5:6443"),
      token: secret(folder).optional().describe("A service account's token"),
      ca: pathFrom(folder).optional().describe("The cluster's CA certificate (default: the public authorities)"),
      startupTaints: z.array(z.string().min(1)).default([]).describe("Keys of taints that go once a node has started"),
    })
    .transform(
      parsedBy(({ kubeconfig, context, server, token, ca, startupTaints }): KubernetesSettings => {
        if (kubeconfig && !server && !token && !ca)
          return { access: readKubeconfig(kubeconfig, context), startupTaints };
        if (kubeconfig || context || !server || !token) {
          throw new Refusal(
            'must have either "kubeconfig" and perhaps "context", or "server", "token" and perhaps "ca"',
          );
        }
        const tls = { ca: ca && readText(ca) };
        return {
          access: { server: serverUrl(server), tls: () => tls, token: () => token.reveal().trim() },
          startupTaints,
        };
      }),
    );
}
