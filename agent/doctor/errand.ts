import type { CheckupQuestion } from "../../shared/doctor/checkup.ts";
import { messageOf } from "../../shared/refusal.ts";
import type { Errand, ErrandContext } from "../errands.ts";

/** Tells `wakeherd doctor` on the collector what only this node can see. */
export function doctorErrand(context: ErrandContext): Errand {
  return {
    receive(message) {
      const question = message as CheckupQuestion;
      import("./checkup.ts")
        .then(async ({ checkUp }) => context.tell({ id: question.id, ...(await checkUp(context, question)) }))
        .catch((error: unknown) => context.log.warn(`cannot answer the doctor: ${messageOf(error)}`));
    },
    close() {},
  };
}
