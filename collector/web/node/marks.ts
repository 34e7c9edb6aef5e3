import type uPlot from "uplot";
import type { TimelineEntry } from "../../api/live/view-routes.ts";
import type { Tone } from "../parts/badge.tsx";
import { labelOf, sentenceOf } from "../timeline/wording.ts";

/** Something that happened, on a chart's time axis. */
export interface Mark {
  time: number;
  shape: keyof typeof outlines;
  tone: Tone;
  text: string;
}

const outlines = {
  action: "M0-6L6 0 0 6-6 0z",
  alert: "M0-6L6 5H-6z",
  ending: "M0 6L6-5H-6z",
  state: "M-4-4h8v8h-8z",
};

export const MARKED_KINDS = "action,alert,state";

/** Where marks overlap, the worst news is drawn last. */
const layers: Tone[] = ["quiet", "good", "busy", "warn", "bad"];

export function markOf(entry: TimelineEntry): Mark {
  const { word, tone } = labelOf(entry);
  const { action, kind } = entry;
  const shape = action ? "action" : kind !== "alert" ? "state" : word === "firing" ? "alert" : "ending";
  const text = action ? `${word}: ${sentenceOf(entry)}` : entry.message;
  return { time: Date.parse(action?.time ?? entry.time), shape, tone, text };
}

export function drawMarks(plot: uPlot, marks: readonly Mark[], colour: (name: string) => string): void {
  const { ctx: pen, bbox } = plot;
  for (const { time, shape, tone } of marks.toSorted((a, b) => layers.indexOf(a.tone) - layers.indexOf(b.tone))) {
    const x = Math.round(plot.valToPos(time, "x", true));
    if (!(x >= bbox.left && x <= bbox.left + bbox.width)) continue;
    pen.save();
    pen.setLineDash([]);
    pen.fillStyle = colour(tone === "quiet" ? "--muted" : `--${tone}`);
    pen.globalAlpha = 0.35;
    pen.fillRect(x, bbox.top, devicePixelRatio, bbox.height);
    pen.globalAlpha = 1;
    // An action follows its alert within moments, so it stands a little higher to be seen beside it.
    pen.translate(x, bbox.top + bbox.height - (shape === "action" ? 12 : 0) * devicePixelRatio);
    pen.scale(devicePixelRatio, devicePixelRatio);
    const outline = new Path2D(outlines[shape]);
    pen.strokeStyle = colour("--card");
    pen.lineWidth = 2;
    pen.stroke(outline);
    pen.fill(outline);
    pen.restore();
  }
}
