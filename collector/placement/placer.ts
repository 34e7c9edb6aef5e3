import { setTimeout as pause } from "node:timers/promises";
import { messageOf, Refusal } from "../../shared/refusal.ts";
import type { FleetNode } from "../fleet/fleet.ts";
import { BOOT_SLACK_MS } from "../pools/member.ts";
import { Slots } from "../slots.ts";
import { choose, shortlist, type Instruments } from "./choose.ts";
import { freeHosts, type HostSources } from "./free-hosts.ts";
import type { PlacementJson, RunJson, Wish } from "./json.ts";

const MOST_WAITING = 16;
const LOOK_EVERY_MS = 500;

const namesOf = (nodes: readonly FleetNode[]): string[] => nodes.map(({ name }) => name);

/** Serves one wish at a time, so that measurements neither disturb each other nor add up, and no host is given out twice. */
export class Placer {
  readonly #sources: HostSources;
  readonly #instruments: Instruments;
  readonly #turns = new Slots(1);
  #isClosed = false;

  constructor(sources: HostSources, instruments: Instruments) {
    this.#sources = sources;
    this.#instruments = instruments;
  }

  /** Wakes and reserves nothing. */
  async place(wish: Wish): Promise<PlacementJson> {
    if (this.#turns.load >= MOST_WAITING)
      throw new Refusal(`${MOST_WAITING} placements are waiting; try again shortly`);
    const result = await this.#turns.run(async () =>
      choose(this.#instruments, await freeHosts(this.#sources, wish), wish),
    );
    if (typeof result === "string") throw new Refusal(result);
    return result;
  }

  /** Brings a run to `testing`, with its candidates' hosts reserved, or ends it with the reason. */
  async serve(run: RunJson): Promise<void> {
    /** The hosts that were to be woken, and by when. */
    const due = new Map<FleetNode, number>();
    try {
      while (!this.#isClosed && !run.endedAt && !run.placement) {
        const { asleep } = await freeHosts(this.#sources, run.wish, run);
        const isBooting = [...due].some(([node, at]) => asleep.has(node) && performance.now() < at);
        await (isBooting
          ? pause(LOOK_EVERY_MS, undefined, { ref: false })
          : this.#turns.run(() => this.#try(run, due)));
      }
    } catch (error) {
      this.#change(run, { state: "failed", reason: messageOf(error) });
    }
  }

  close(): void {
    this.#isClosed = true;
  }

  async #try(run: RunJson, due: Map<FleetNode, number>): Promise<void> {
    const { wish } = run;
    this.#change(run, { state: "placing" });
    const placement = await choose(this.#instruments, await freeHosts(this.#sources, wish, run), wish);
    if (typeof placement !== "string") {
      this.#change(run, { reserved: Object.keys(placement.addresses) });
      await this.#sources.reservations.surveyed();
    }
    // Measuring takes seconds, in which a host may have been cordoned, switched off or given work.
    const { ready, asleep } = await freeHosts(this.#sources, wish, run);
    if (typeof placement !== "string") {
      const free = new Set(namesOf(ready));
      if (run.reserved.every((host) => free.has(host))) this.#change(run, { state: "testing", placement });
      return;
    }
    const untried = [...asleep.keys()].filter((node) => !due.has(node));
    const short = Math.max(1, wish.hosts - ready.length);
    if (untried.length < short || due.size >= 2 * wish.hosts + 2) {
      const late = namesOf([...due.keys()].filter((node) => !ready.includes(node))).join(", ");
      throw new Refusal(`${placement}${late && `. ${late} did not wake; \`wakeherd actions\` says why`}`);
    }
    // Without some to spare, test runs would have nothing to compare.
    const spare = wish.candidates > 1 ? Math.ceil(wish.hosts / (wish.candidates - 1)) : 0;
    const woken = shortlist([...ready, ...untried], wish.hosts).filter((node) => asleep.has(node));
    const wanted = [...new Set([...woken, ...untried])].slice(0, short + spare);
    for (const node of wanted) due.set(node, performance.now() + 2 * asleep.get(node)! + BOOT_SLACK_MS);
    this.#change(run, { state: "waking", reserved: namesOf([...shortlist(ready, wish.hosts), ...wanted]) });
  }

  #change(run: RunJson, changes: Partial<RunJson>): void {
    if (!this.#isClosed) this.#sources.runs.change(run, changes);
  }
}
