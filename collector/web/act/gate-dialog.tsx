import { useSignal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import { useEffect } from "preact/hooks";
import type { ActionJson } from "../../actions/record.ts";
import { api, faultOf } from "../api.ts";
import { counted, someOf } from "../format.ts";
import { Badge, type Tone } from "../parts/badge.tsx";
import { Dialog } from "../parts/dialog.tsx";
import { CheckField } from "../parts/field.tsx";
import { toast, toastError } from "../parts/toast.tsx";

type Verdict = Pick<ActionJson, "node" | "outcome" | "code" | "reason">;

const MOST_REASONS = 8;
const MOST_NAMES = 30;
/** The gate's answer is renewed while the question is open, less often the more nodes it is about. */
const renewAfterMs = (nodes: number): number => 2000 + 2 * nodes;
const tones = { "goes ahead": "good", waits: "warn", refused: "bad" } satisfies Record<string, Tone>;

const fateOf = ({ outcome, code }: Verdict): keyof typeof tones =>
  outcome === "refused" ? "refused" : code === "dry-run" ? "goes ahead" : "waits";

function Verdicts({ verdicts }: { verdicts: readonly Verdict[] }): JSX.Element {
  const alike = new Map<string, { first: Verdict; nodes: string[] }>();
  for (const verdict of verdicts) {
    const key = `${verdict.code} ${verdict.reason}`;
    if (!alike.has(key)) alike.set(key, { first: verdict, nodes: [] });
    alike.get(key)!.nodes.push(verdict.node);
  }
  const order = Object.keys(tones);
  const groups = [...alike.values()].sort((a, b) => order.indexOf(fateOf(a.first)) - order.indexOf(fateOf(b.first)));
  const rest = groups.slice(MOST_REASONS).flatMap(({ nodes }) => nodes);
  return (
    <ul>
      {groups.slice(0, MOST_REASONS).map(({ first, nodes }, index) => (
        <li key={index} data-fate={fateOf(first)}>
          <Badge word={fateOf(first)} tone={tones[fateOf(first)]} />
          <div>
            <strong>
              {nodes.length > 1 ? `${counted(nodes.length, "node")}: ${someOf(nodes, MOST_NAMES)}` : first.node}
            </strong>
            <p>{first.reason}</p>
          </div>
        </li>
      ))}
      {rest.length > 0 && <li class="muted">Waiting or refused for other reasons: {someOf(rest)}</li>}
    </ul>
  );
}

function report(actions: readonly ActionJson[]): void {
  const isStopped = ({ outcome }: ActionJson): boolean => outcome === "refused" || outcome === "failed";
  const stopped = actions.filter(isStopped);
  const going = actions.filter((action) => !isStopped(action));
  const names = (some: readonly ActionJson[]): string =>
    someOf(
      some.map(({ node }) => node),
      3,
    );
  if (going[0])
    toast(
      `Asked to ${going[0].action} ${going[0].target ? `${going[0].target} on ` : ""}${names(going)}. The timeline shows the outcome.`,
    );
  if (stopped[0]) toastError(`Not done on ${names(stopped)}: ${stopped[0].reason}`);
}

interface GateDialogProps {
  title: string;
  submit: string;
  danger?: boolean;
  /** What `force` passes. */
  forcing?: string;
  /** The routes that rehearse the request and that carry it out. Without a body it is still being filled in. */
  routes: [rehearse: string, carryOut: string];
  body: object | undefined;
  close: () => void;
  children?: ComponentChildren;
}

/** A confirmation that shows what the gate will say. It takes no yes before the gate has spoken on this very request. */
export function GateDialog({
  routes: [rehearse, carryOut],
  forcing,
  close,
  children,
  ...props
}: GateDialogProps): JSX.Element {
  const force = useSignal(false);
  const answer = useSignal<{ question: string; verdicts?: Verdict[]; fault?: string } | undefined>(undefined);
  const body = props.body && { ...props.body, force: force.value };
  const question = JSON.stringify(body);
  useEffect(() => {
    if (!body) return;
    const stop = new AbortController();
    const ask = async (): Promise<void> => {
      const rehearsal = { body: rehearse === carryOut ? { ...body, dryRun: true } : body, signal: stop.signal };
      const said: { verdicts?: Verdict[]; fault?: string } = await api<Verdict[]>(rehearse, rehearsal).then(
        (verdicts) => ({ verdicts }),
        (error: unknown) => ({ fault: faultOf(error) }),
      );
      if (stop.signal.aborted) return;
      answer.value = { question, ...said };
      timer = setTimeout(() => void ask(), renewAfterMs(said.verdicts?.length ?? 0));
    };
    let timer = setTimeout(() => void ask(), answer.value ? 150 : 0);
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [question]);
  const { verdicts, fault } = (answer.value?.question === question && answer.value) || {};
  const isPossible = verdicts?.some(({ outcome }) => outcome !== "refused");
  const isHeld = answer.value?.verdicts?.some((verdict) => fateOf(verdict) !== "goes ahead");
  return (
    <Dialog
      title={props.title}
      submit={props.submit}
      danger={props.danger}
      disabled={!isPossible}
      onClose={close}
      onSubmit={async () => report(await api<ActionJson[]>(carryOut, { body }))}
    >
      {children}
      <section class="verdicts" aria-live="polite">
        <h3>What the gate will say</h3>
        {verdicts && <Verdicts verdicts={verdicts} />}
        {fault && <p class="fault">{fault}</p>}
        {!verdicts && !fault && <p class="muted">{body ? "Asking…" : "Fill in the form first."}</p>}
      </section>
      {(isHeld || force.value) && (
        <CheckField label="Force" hint={forcing ?? "passes a pause and the disruption budgets"} value={force} />
      )}
    </Dialog>
  );
}
