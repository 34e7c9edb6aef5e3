/** A stretch of time for which a pool's nodes are needed. */
export interface Session {
  /** Unix ms. */
  readonly start: number;
  readonly end: number;
  readonly title: string;
  /** As the file has it, so it may name several. */
  readonly room: string | undefined;
  /** `undefined` where the file does not say, which is not zero. */
  readonly seats: number | undefined;
  /** The worker type of which each seat gets a desktop, and the image for its start command. */
  readonly worker?: string | undefined;
  readonly image?: string | undefined;
  readonly kind: "class" | "patch";
  /** Which class it is, and which of that class's starts by the clock, before any move. */
  readonly entry?: string | undefined;
  readonly due?: number;
}

export interface Timetable {
  /** What overlaps the span, uncut, by start and then by end. */
  between(from: number, to: number): Session[];
}
