import { useSignal, useSignalEffect } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { CheckJson, VocabularyJson } from "../../alerts/editing/json.ts";
import { api, faultOf } from "../api.ts";
import { useAsked } from "../asked.ts";
import { link } from "../connection.ts";
import { counted } from "../format.ts";
import { Badge } from "../parts/badge.tsx";
import { Card } from "../parts/card.tsx";
import { route } from "../route.ts";
import type { Draft } from "./draft.ts";
import type { Editor } from "./editor.ts";
import { LevelSwitch, MEANINGS } from "./level-switch.tsx";
import { Preview } from "./preview.tsx";

const CHECK_AFTER_MS = 250;
const MOST_SWITCHES = 50;

/** The editor, with the collector's verdict on its text. */
export function Workbench({ draft, readOnly }: { draft: Draft; readOnly: boolean }): JSX.Element {
  const { name } = draft;
  const { text } = draft.typed.value!;
  const host = useRef<HTMLDivElement>(null);
  const editor = useSignal<Editor | undefined>(undefined);
  const checked = useSignal<(CheckJson & { text: string }) | undefined>(undefined);
  const trouble = useSignal("");
  const [words] = useAsked<VocabularyJson>("/rules/vocabulary", true, 60_000);

  useEffect(() => {
    void import("./editor.ts").then(
      ({ Editor: Loaded }) => {
        const options = { label: `Text of ${name}`, text: draft.typed.value!.text, words: () => words.value };
        if (host.current)
          editor.value = new Loaded(host.current, { ...options, onChange: (typed) => draft.type(typed) });
      },
      () => (trouble.value = "The editor could not be fetched. Reload the page."),
    );
    return () => editor.value?.close();
  }, []);
  useSignalEffect(() => editor.value?.setText(draft.typed.value!.text));
  useEffect(() => editor.value?.setReadOnly(readOnly), [editor.value, readOnly]);

  useEffect(() => {
    const stop = new AbortController();
    const check = async (): Promise<void> => {
      try {
        checked.value = {
          ...(await api<CheckJson>("/rules/check", { body: { name, text }, signal: stop.signal })),
          text,
        };
        if (editor.value) trouble.value = "";
      } catch (error) {
        if (!stop.signal.aborted) trouble.value = faultOf(error);
      }
    };
    const timer = setTimeout(() => void (link.value === "live" && check()), checked.value ? CHECK_AFTER_MS : 0);
    return () => (clearTimeout(timer), stop.abort());
  }, [text, link.value]);

  const { faults = [], rules = [] } = checked.value ?? {};
  const isCurrent = checked.value?.text === text;
  useEffect(() => {
    if (isCurrent) editor.value?.mark(faults);
  }, [editor.value, checked.value]);
  const wanted = rules.findIndex((rule) => rule.name === route.value.params.get("rule"));
  useEffect(() => {
    if (!draft.isEdited) editor.value?.reveal(wanted);
  }, [editor.value, wanted]);

  const verdict =
    faults.length > 0 ? (
      <Badge word={counted(faults.length, "fault")} tone="bad" />
    ) : (
      <Badge word="no faults" tone="good" />
    );
  return (
    <div class="rules-columns wide-side">
      <div class="card rules-editor">
        <div ref={host} />
        <p class="rules-foot muted">
          <kbd>Ctrl Space</kbd> suggests · <kbd>F8</kbd> next fault · <kbd>Ctrl S</kbd> saves
        </p>
      </div>
      <div class="stack">
        <Card
          title="Check"
          aside={
            <span role="status" aria-busy={!isCurrent}>
              {checked.value && verdict}
            </span>
          }
        >
          {trouble.value && <p class="padded fault">{trouble.value}</p>}
          <ul class="rules-faults">
            {faults.map((fault, index) => (
              <li key={index}>
                <button type="button" class="small" onClick={() => editor.value?.goTo(fault)}>
                  Line {fault.line}
                </button>
                <span>{fault.cause}</span>
              </li>
            ))}
          </ul>
          <ul class="rules-switches">
            {rules.slice(0, MOST_SWITCHES).map(({ name: rule, level }, index) => (
              <li key={rule}>
                <p>
                  <strong>{rule}</strong> <small>{MEANINGS[level]}</small>
                </p>
                <LevelSwitch
                  rule={rule}
                  level={level}
                  disabled={readOnly}
                  onPick={(to) => isCurrent && editor.value?.setLevel(index, to)}
                />
              </li>
            ))}
          </ul>
        </Card>
        <Preview name={name} text={text} isSound={rules.length > 0} />
      </div>
    </div>
  );
}
