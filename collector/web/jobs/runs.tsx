import type { JSX } from "preact";
import { formatDuration } from "../../../shared/duration.ts";
import { formatPace } from "../../../shared/placement/wording.ts";
import type { RunJson } from "../../placement/json.ts";
import { useAsked } from "../asked.ts";
import { counted, MISSING, someOf } from "../format.ts";
import { Badge, type Tone } from "../parts/badge.tsx";
import { Card } from "../parts/card.tsx";
import { Table } from "../parts/table.tsx";
import { Time } from "../parts/time.tsx";
import "./runs.css";

const TONES: Partial<Record<RunJson["state"], Tone>> = { placing: "busy", testing: "busy", lost: "warn" };

function Progress({ run: { id, progress = {} } }: { run: RunJson }): JSX.Element {
  const { iteration, total, leftMs, residual } = progress;
  if (iteration === undefined) return <p>It has printed no progress line yet.</p>;
  return (
    <p class="run-progress">
      {total !== undefined && <progress aria-label={`Progress of run ${id}`} value={iteration} max={total} />}
      <span>
        Iteration <b>{iteration}</b>
        {total !== undefined && ` of ${total}`}
      </span>
      {leftMs !== undefined && (
        <span>
          <b>{formatDuration(leftMs)}</b> left
        </span>
      )}
      {residual !== undefined && (
        <span>
          Residual <b>{residual.toExponential(2)}</b>
        </span>
      )}
    </p>
  );
}

function Candidates({ run: { id, state, placement, trials = [], chosen } }: { run: RunJson }): JSX.Element {
  const rows = placement?.candidates.map((set, index) => ({ ...set, ...trials[index], index }));
  const shown = (ms: number | undefined, format: (ms: number) => string): string =>
    ms === undefined ? MISSING : format(ms);
  const verdictOn = (index: number): JSX.Element | string | undefined => {
    if (index === chosen) return <span class="pill good">chosen</span>;
    return state === "testing" && index === trials.length ? <Badge word="testing" tone="busy" /> : trials[index]?.fault;
  };
  return (
    <Table
      label={`Candidates of run ${id}`}
      rows={rows}
      keyOf={({ index }) => `${index}`}
      whenEmpty=""
      columns={[
        { title: "Hosts", cell: ({ hosts }) => <span title={hosts.join(" ")}>{someOf(hosts)}</span> },
        { title: "Worst pair", kind: "number", cell: ({ worstLatencyMs }) => formatPace(worstLatencyMs) },
        { title: "Iteration", kind: "number", cell: ({ iterationMs }) => shown(iterationMs, formatPace) },
        { title: "Predicted", kind: "number", cell: ({ predictedMs }) => shown(predictedMs, formatDuration) },
        { title: "Result", cell: ({ index }) => verdictOn(index) },
      ]}
    />
  );
}

function Run({ run }: { run: RunJson }): JSX.Element {
  const { id, program, state, actor, wish, startedAt, endedAt, reason, placement, tookMs } = run;
  return (
    <li data-run={id} data-state={state}>
      <h3>
        Run {id}: {program} <Badge word={state} tone={TONES[state]} />
      </h3>
      <small>
        {counted(wish.hosts, "host")} · {actor} · <Time at={startedAt} />
        {tookMs !== undefined && ` · took ${formatDuration(tookMs)}`}
      </small>
      {reason && <p>{reason}</p>}
      {state === "running" && <Progress run={run} />}
      {placement && (
        <details open={!endedAt}>
          <summary>{counted(placement.candidates.length, "candidate")}</summary>
          <Candidates run={run} />
        </details>
      )}
    </li>
  );
}

export function Runs(): JSX.Element {
  const [runs, , fault] = useAsked<RunJson[]>("/runs", true, 1000);
  return (
    <Card title="MPI runs">
      {runs.value?.length ? (
        <ul class="runs">
          {runs.value.map((run) => (
            <Run key={run.id} run={run} />
          ))}
        </ul>
      ) : (
        <p class="empty">
          {runs.value ? "None yet. Start one with: wakeherd run --hosts 4 -- ./solver" : fault.value || "Loading…"}
        </p>
      )}
    </Card>
  );
}
