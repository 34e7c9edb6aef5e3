import * as z from "zod";
import { subnetOf } from "../../shared/net/interfaces.ts";
import type { NodeId } from "../../shared/node.ts";
import { LONGEST_LOOK_MS } from "../../shared/power/look.ts";
import { POWER_TOPIC, SIGHTS, type PowerAnswer, type PowerOrder } from "../../shared/power/notes.ts";
import type { NoteChannel } from "../core.ts";
import { Questions } from "../questions.ts";

const ANSWER_MS = { wake: 2000, report: 10_000, look: LONGEST_LOOK_MS + 2000 };

const id = z.int();
const mac = z.string().regex(/^([0-9a-f]{2}:){5}[0-9a-f]{2}$/);
const card = z
  .object({
    device: z.string().max(64),
    address: z.ipv4(),
    subnet: z.cidrv4(),
    macs: z.array(mac).max(32),
    wakeOnLan: z.enum(["on", "off", "unknown"]),
  })
  .refine(({ address, subnet }) => subnetOf(`${address}/${subnet.split("/")[1]}`) === subnet);

const answerSchema: z.ZodType<PowerAnswer> = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("report"),
    id,
    cards: z.array(card).max(8),
    hostKeys: z.array(z.string().max(4096)).max(16),
  }),
  z.object({
    type: z.literal("look"),
    id,
    sight: z.enum(SIGHTS),
    staleMs: z.number().nonnegative().optional(),
    mac: mac.optional().catch(undefined),
  }),
  z.object({ type: z.literal("wake"), id, fault: z.string().max(500).optional() }),
  z.object({ type: z.literal("woke"), nodes: z.array(z.string().max(300)).max(10_000) }),
]);

type Question = {
  [Type in keyof typeof ANSWER_MS]: Omit<Extract<PowerOrder, { type: Type }>, "id">;
}[keyof typeof ANSWER_MS];
type AnswerTo<Asked extends Question> = Extract<PowerAnswer, { type: Asked["type"] }>;

/** Questions to agents' power errands. An agent is authenticated, but its answers are checked. */
export class Neighbours {
  readonly #notes: NoteChannel;
  readonly #questions = new Questions<PowerAnswer>();
  #lastId = 0;

  /** `heard` gets every answer, also one that comes late or unasked. */
  constructor(notes: NoteChannel, heard: (node: NodeId, answer: PowerAnswer) => void) {
    this.#notes = notes;
    notes.on("note", (node, topic, message) => {
      if (topic !== POWER_TOPIC) return;
      const answer = answerSchema.parse(message);
      heard(node, answer);
      if ("id" in answer) this.#questions.answered(`${node} ${answer.type} ${answer.id}`, answer);
    });
  }

  tell(node: NodeId, order: PowerOrder): boolean {
    return this.#notes.tell(node, POWER_TOPIC, order);
  }

  /** Gives nothing if the agent does not answer in time. */
  ask<Asked extends Question>(node: NodeId, question: Asked): Promise<AnswerTo<Asked> | undefined> {
    const order = { ...question, id: ++this.#lastId };
    const key = `${node} ${order.type} ${order.id}`;
    const answer = this.#questions.ask(key, ANSWER_MS[question.type], () => this.tell(node, order));
    return answer as Promise<AnswerTo<Asked> | undefined>;
  }
}
