import * as z from "zod";
import { expandHostRange } from "../../../shared/host-range.ts";
import { messageOf } from "../../../shared/refusal.ts";
import { route, type Route } from "../../api/routes.ts";
import { nodesShape } from "../../api/shapes.ts";
import type { Slurm } from "./slurm.ts";
import type { SlurmNode } from "./status.ts";

const callShape = z.strictObject({ call: z.enum(["suspend", "resume"]), nodes: nodesShape });
const answerShape = z.object({ node: z.string(), outcome: z.enum(["pending", "refused"]), reason: z.string() });
export type SlurmAnswerJson = z.output<typeof answerShape>;

function answerFor(call: "suspend" | "resume", pool: string, { name: node, standing }: SlurmNode): SlurmAnswerJson {
  const { state, wants, work } = standing;
  const refused = (reason: string): SlurmAnswerJson => ({ node, outcome: "refused", reason });
  if (wants?.power !== (call === "suspend" ? "off" : "on")) return refused(wants!.reason);
  if (state !== "enabled") return refused("it is drained or down, and stays as it is");
  if (call === "suspend" && work[0]) return refused(work[0].pin!.reason);
  return { node, outcome: "pending", reason: `the pool ${pool} has been told` };
}

export function slurmRoutes(pools: readonly { pool: string; slurm: Slurm }[]): Route[] {
  return [
    route({
      method: "POST",
      path: "/slurm",
      scope: "slurm",
      summary: "Say that Slurm has suspended or resumed nodes. The collector asks Slurm, and acts only on its answer",
      body: callShape,
      answer: z.array(answerShape),
      async handle({ body: { call, nodes } }) {
        const names = expandHostRange(nodes);
        const answers = new Map<string, SlurmAnswerJson>();
        let unknown = 'it is in no pool whose "workloads" is Slurm';
        const look = async ({ pool, slurm }: (typeof pools)[number]): Promise<void> => {
          try {
            for (const node of (await slurm.look()).values()) answers.set(node.name, answerFor(call, pool, node));
          } catch (error) {
            unknown = `the collector cannot ask Slurm: ${messageOf(error)}`;
          }
        };
        await Promise.all(pools.map(look));
        return names.map((node) => answers.get(node) ?? { node, outcome: "refused" as const, reason: unknown });
      },
    }),
  ];
}
