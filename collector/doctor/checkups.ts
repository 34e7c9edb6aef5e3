import * as z from "zod";
import { DOCTOR_TOPIC, EFFECTOR_STATES, HEARD } from "../../shared/doctor/checkup.ts";
import type { Checkup, CheckupQuestion } from "../../shared/doctor/checkup.ts";
import type { NodeId } from "../../shared/node.ts";
import { KNOCKS } from "../../shared/power/look.ts";
import type { NoteChannel } from "../core.ts";
import { Questions } from "../questions.ts";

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
  readonly #questions = new Questions<Checkup>();
  #lastId = 0;

  constructor(notes: NoteChannel) {
    this.#notes = notes;
    notes.on("note", (node, topic, message) => {
      if (topic !== DOCTOR_TOPIC) return;
      const { id, ...checkup } = answerSchema.parse(message);
      this.#questions.answered(`${node} ${id}`, checkup);
    });
  }

  async ask(node: NodeId, question: Omit<CheckupQuestion, "id">): Promise<Checkup | "unanswered"> {
    const id = ++this.#lastId;
    const send = (): boolean => this.#notes.tell(node, DOCTOR_TOPIC, { ...question, id });
    return (await this.#questions.ask(`${node} ${id}`, ANSWER_MS, send)) ?? "unanswered";
  }
}
