import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { describeAction } from "../../../shared/action.ts";
import { formatDuration, parseDuration } from "../../../shared/duration.ts";
import type { TransitionJson } from "../../../shared/rules/replay.ts";
import { api, faultOf } from "../api.ts";
import { collectorTime } from "../connection.ts";
import { counted, formatTime } from "../format.ts";
import { Card } from "../parts/card.tsx";
import { SelectField, TextField } from "../parts/field.tsx";
import { Sentence } from "../parts/node-link.tsx";
import { Time } from "../parts/time.tsx";
import { episodesOf, firingPerSlice, type Episode } from "./episodes.ts";

const SPANS = { "15m": "15 minutes", "1h": "hour", "6h": "6 hours", "1d": "day", "7d": "week" };
const SLICES = 60;
const MOST_LISTED = 50;

interface Result {
  text: string;
  from: number;
  to: number;
  episodes: Episode[];
}

function Replayed({ from, to, episodes }: Result): JSX.Element {
  if (episodes.length === 0) return <p>It would not have fired.</p>;
  const counts = firingPerSlice(episodes, from, to, SLICES);
  const most = Math.max(...counts);
  const nodes = new Set(episodes.flatMap(({ fired }) => fired.node ?? [])).size;
  const actions = episodes.reduce(
    (sum, { fired }) => sum + fired.actions.filter(({ type }) => type !== "notify").length,
    0,
  );
  return (
    <>
      <p>
        It would have fired <strong>{counted(episodes.length, "time")}</strong>
        {nodes > 0 && ` on ${counted(nodes, "node")}`}
        {actions > 0 && `, and asked for ${counted(actions, "action")}`}.
      </p>
      <div>
        <div class="rules-bars" role="img" aria-label={`Alerts firing over time, at most ${most} at once`}>
          {counts.map((count, slice) => (
            <span
              key={slice}
              title={`${count} at ${formatTime(from + ((to - from) * slice) / SLICES, to)}`}
              style={{ height: `${(100 * count) / most}%` }}
            />
          ))}
        </div>
        <p class="rules-axis muted">
          <span>{formatTime(from, to)}</span>
          <span>at most {most} at once</span>
          <span>{formatTime(to, to)}</span>
        </p>
      </div>
    </>
  );
}

function EpisodeRow({ fired, from, to }: Episode): JSX.Element {
  const { node, message, rule, time, actions } = fired;
  const asks = actions.map(describeAction);
  return (
    <li>
      <p>{node === null ? message : <Sentence node={node} text={message} />}</p>
      <small>
        {rule} · <Time at={time} /> ·{" "}
        {to === undefined ? "still firing" : `for ${formatDuration(Math.max(1000, to - from))}`}
        {asks.length > 0 && ` · ${asks.join(", ")}`}
      </small>
    </li>
  );
}

/** Replays the text as it stands in the editor. That can be long work in a large fleet, so it waits to be asked. */
export function Preview({ name, text, isSound }: { name: string; text: string; isSound: boolean }): JSX.Element {
  const [since, nodes, fault] = [useSignal<keyof typeof SPANS>("1h"), useSignal(""), useSignal("")];
  const result = useSignal<Result | undefined>(undefined);
  const running = useSignal<AbortController | undefined>(undefined);
  useEffect(() => () => running.value?.abort(), []);
  const run = async (event: Event): Promise<void> => {
    event.preventDefault();
    if (running.value) return running.value.abort();
    const { signal } = (running.value = new AbortController());
    const to = collectorTime();
    const body = {
      files: [{ name: name.replace(/\.jsonc?$/i, ""), text }],
      since: since.value,
      nodes: nodes.value.trim() || undefined,
    };
    try {
      const episodes = episodesOf(await api<TransitionJson[]>("/rules/replay", { body, signal }));
      [result.value, fault.value] = [{ text, from: to - parseDuration(body.since), to, episodes }, ""];
    } catch (error) {
      [result.value, fault.value] = [undefined, signal.aborted ? "" : faultOf(error)];
    }
    running.value = undefined;
  };
  const shown = result.value;
  return (
    <Card
      title="Preview over history"
      aside={shown && shown.text !== text && <span class="pill warn">of an earlier text</span>}
    >
      <div class="padded">
        <form class="rules-replay" onSubmit={(event) => void run(event)}>
          <SelectField label="The last" value={since} options={SPANS} />
          <TextField label="Nodes" value={nodes} placeholder="all" />
          <button disabled={!isSound && !running.value} aria-busy={!!running.value}>
            {running.value ? "Stop" : "Preview"}
          </button>
        </form>
        <div class="stack" aria-live="polite">
          {fault.value && <p class="fault">{fault.value}</p>}
          {shown ? (
            <Replayed {...shown} />
          ) : (
            <p class="muted">Runs this text over stored readings. Nothing is saved, and nothing acts.</p>
          )}
        </div>
      </div>
      {!!shown?.episodes.length && (
        <ul class="rules-episodes" tabIndex={0} aria-label="The latest alerts of the preview">
          {shown.episodes
            .slice(-MOST_LISTED)
            .reverse()
            .map((episode, index) => (
              <EpisodeRow key={index} {...episode} />
            ))}
        </ul>
      )}
    </Card>
  );
}
