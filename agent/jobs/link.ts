import { connect, type Socket } from "node:net";
import { createInterface } from "node:readline";
import type { JobOrders } from "../../shared/jobs/notes.ts";
import type { ErrandContext } from "../errands.ts";

export interface ForemanLink {
  follow(orders: JobOrders): void;
  close(): void;
}

/** systemd starts the foreman on demand, and it outlives the agent. Orders that are lost come again. */
function overSocket(path: string, context: ErrandContext): ForemanLink {
  let socket: Socket | undefined;
  return {
    follow(orders) {
      if (!socket?.writable) {
        socket = connect(path);
        createInterface({ input: socket })
          .on("line", (line) => {
            try {
              context.tell(JSON.parse(line));
            } catch {
              // The foreman ended in mid-line.
            }
          })
          .on("error", ({ message }: Error) => {
            context.log.warn(
              `cannot reach the foreman of jobs (${message}); see systemctl status wakeherd-jobs.socket`,
            );
          });
      }
      socket.write(`${JSON.stringify(orders)}\n`);
    },
    close: () => socket?.destroy(),
  };
}

export async function linkToForeman(context: ErrandContext): Promise<ForemanLink> {
  const path = process.env.WAKEHERD_JOBS;
  if (path) return overSocket(path, context);
  const [{ Foreman }, { byHand }] = await Promise.all([import("./foreman.ts"), import("./launch.ts")]);
  return new Foreman({
    allowance: () => context.config.jobs,
    launcher: byHand,
    report: (report) => context.tell(report),
  });
}
