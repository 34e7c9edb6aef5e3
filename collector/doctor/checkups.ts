import * as z from "zod";
import { DOCTOR_TOPIC, EFFECTOR_STATES, HEARD } from "../../shared/doctor/checkup.ts";
import type { Checkup, CheckupQuestion } from "../../shared/doctor/checkup.ts";
import type { NodeId } from "../../shared/node.ts";
import { KNOCKS } from "../../shared/power/look.ts";
import type { NoteChannel } from "../core.ts";

/** Longer than an agent waits for its root effector. */
const ANSWER_MS = 30_000;

const words = z
  .string()
  .transform((text) => text.slice(0, 600))
  .optional();

const answerSchema: z.ZodType<Checkup & { id: number }> = z.object({
  id: z.int(),
  multicast: z.enum(HEARD),
  collector: z.enum(KNOCKS),
  aggregator: z.enum(KNOCKS).optional(),
  effector: z.object({ state: z.enum(EFFECTOR_STATES), reason: words }),
  disk: z.object({ freeBytes: z.number().min(0).optional(), wantedBytes: z.number().min(0), unwritable: words }),
});

/** Has agents examine their own nodes. An agent is authenticated, but its answers are checked. */
export class Checkups {
  readonly #notes: NoteChannel;
  readonly #waiting = new Map<NodeId, { id: number; end: (answer: Checkup) => void }>();
  #lastId = 0;

  constructor(notes: NoteChannel) {
    this.#notes = notes;
    notes.on("note", (node, topic, message) => {
      const waiting = topic === DOCTOR_TOPIC ? this.#waiting.get(node) : undefined;
      if (!waiting) return;
      const { id, ...checkup } = answerSchema.parse(message);
      if (id === waiting.id) waiting.end(checkup);
    });
  }

  ask(node: NodeId, question: Omit<CheckupQuestion, "id">): Promise<Checkup | "unanswered"> {
    const id = ++this.#lastId;
    return new Promise((resolve) => {
      const end = (answer: Checkup | "unanswered"): void => {
        clearTimeout(timer);
        if (this.#waiting.get(node)?.id === id) this.#waiting.delete(node);
        resolve(answer);
      };
      const timer = setTimeout(end, ANSWER_MS, "unanswered").unref();
      this.#waiting.set(node, { id, end });
      if (!this.#notes.tell(node, DOCTOR_TOPIC, { ...question, id })) end("unanswered");
    });
  }
}
