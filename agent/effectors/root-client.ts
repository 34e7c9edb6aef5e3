import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { messageOf } from "../../shared/refusal.ts";
import type { SelfTest } from "./self-test.ts";
import type { DeploymentOrder } from "./deployments.ts";
import { outcome, type Order, type Outcome } from "./outcome.ts";
import type { CardQuestion } from "./read-card.ts";
import type { SmartQuestion } from "./read-smart.ts";

export const NO_ANSWER = "No answer from the root effector";

/** Hands an order to the root effector. Once it has the order it finishes it, even if the agent goes. */
export async function askRootEffector(
  path: string,
  order: Order | DeploymentOrder | CardQuestion | SmartQuestion | SelfTest,
  abort: AbortSignal,
): Promise<Outcome> {
  const socket = connect(path);
  const hangUp = (): void => void socket.destroy();
  abort.addEventListener("abort", hangUp);
  socket.write(`${JSON.stringify(order)}\n`);
  try {
    const answer = await text(socket);
    if (!answer) throw new Error("it ended without one");
    return JSON.parse(answer) as Outcome;
  } catch (error) {
    const remedy = "see systemctl status 'wakeherd-effector*'";
    return outcome("failed", `${NO_ANSWER} (${messageOf(error)}); ${remedy}.`);
  } finally {
    abort.removeEventListener("abort", hangUp);
  }
}
