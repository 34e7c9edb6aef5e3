import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { RuleFileJson } from "../../alerts/editing/json.ts";
import { api, ApiError, withQuery } from "../api.ts";
import { useAsked } from "../asked.ts";
import { Button } from "../parts/button.tsx";
import { confirm } from "../parts/confirm.tsx";
import { Fault } from "../parts/fault.tsx";
import { toast } from "../parts/toast.tsx";
import { href } from "../route.ts";
import { may } from "../session.ts";
import { saveOrAsk } from "./ask-to-act.tsx";
import { Conflict } from "./conflict.tsx";
import { Draft } from "./draft.ts";
import { Workbench } from "./workbench.tsx";

const ORIGINS = {
  own: "",
  shipped: "This file comes with Wakeherd. Saving makes your own copy, which upgrades leave alone:",
  changed: "Your copy of a file that comes with Wakeherd. Upgrades leave it alone:",
};

function askToDelete(draft: Draft): void {
  const { name, origin, version } = draft.disk.value!;
  const question =
    origin === "changed"
      ? {
          title: `Go back to the shipped ${name}?`,
          body: "Your copy is deleted, and the shipped rules take its place.",
          submit: "Go back",
        }
      : { title: `Delete ${name}?`, body: "Its rules stop at once, and their alerts are withdrawn.", submit: "Delete" };
  confirm({ ...question, danger: true }, async () => {
    draft.disk.value = await api<RuleFileJson>("/rules/file", { method: "DELETE", query: { name, version: version! } });
    draft.discard();
    toast(origin === "changed" ? `${name} is as it was shipped.` : `${name} is deleted.`);
    location.hash = href(["rules"]);
  });
}

export function FilePage({ name }: { name: string }): JSX.Element {
  const draft = useMemo(() => new Draft(name), []);
  const [answer, askNow, fault] = useAsked<RuleFileJson>(withQuery("/rules/file", { name }));
  useLayoutEffect(() => answer.value && draft.found(answer.value), [answer.value]);
  const tools = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      if (!document.querySelector("dialog[open]")) tools.current?.querySelector<HTMLElement>(".primary")?.click();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);

  const save = async (): Promise<void> => {
    const { text, base } = draft.typed.value!;
    if (!draft.isEdited && base.version !== null) return toast("There is nothing to save.");
    try {
      await saveOrAsk(
        (seen) => api("/rules/file", { method: "PUT", body: { name, text, version: base.version, act: !!seen } }),
        ({ file }) => (draft.saved(file), toast(`${name} is saved and in force.`), askNow()),
      );
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 409)) throw error;
      await askNow();
    }
  };

  const file = draft.disk.value;
  const readOnly = may("rules") ? file?.readOnly : "your role cannot change rules";
  const isNew = file?.version === null;
  return (
    <>
      <div class="heading">
        <div class="buttons">
          <h1>
            <a class="rules-back" href={href(["rules"])}>
              Rules
            </a>{" "}
            / {name}
          </h1>
          {(draft.isEdited || isNew) && <span class="pill warn">unsaved</span>}
        </div>
        {file && !readOnly && (
          <div class="buttons" ref={tools}>
            {!isNew && (
              <Button onClick={() => askToDelete(draft)}>
                {file.origin === "changed" ? "Back to shipped" : "Delete"}
              </Button>
            )}
            <Button
              disabled={!draft.isEdited}
              title="Undo in the editor brings your text back"
              onClick={() => draft.discard()}
            >
              Discard changes
            </Button>
            <Button kind="primary" disabled={draft.isInConflict} onClick={save}>
              Save
            </Button>
          </div>
        )}
      </div>
      <Fault text={fault.value} />
      {file && (
        <>
          <p class="muted rules-path">
            {readOnly ? (
              `Read-only: ${readOnly}.`
            ) : (
              <>
                {ORIGINS[file.origin]} <code>{file.path}</code>
              </>
            )}
          </p>
          {draft.isInConflict && <Conflict draft={draft} />}
          {draft.typed.value && <Workbench draft={draft} readOnly={!!readOnly} />}
        </>
      )}
    </>
  );
}
