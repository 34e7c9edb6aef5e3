import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import type { Level } from "../../../shared/alert.ts";
import type { RuleFileJson, RuleFilesJson } from "../../alerts/editing/json.ts";
import type { RulesJson } from "../../alerts/routes.ts";
import { api } from "../api.ts";
import { useAsked } from "../asked.ts";
import { counted, MISSING } from "../format.ts";
import { Badge } from "../parts/badge.tsx";
import { Button } from "../parts/button.tsx";
import { Card } from "../parts/card.tsx";
import { openDialog } from "../parts/confirm.tsx";
import { Dialog } from "../parts/dialog.tsx";
import { Fault } from "../parts/fault.tsx";
import { TextField } from "../parts/field.tsx";
import { Search } from "../parts/search.tsx";
import { toast } from "../parts/toast.tsx";
import { href, param } from "../route.ts";
import { may } from "../session.ts";
import { saveOrAsk } from "./ask-to-act.tsx";
import { hasDraft } from "./draft.ts";
import { LevelSwitch } from "./level-switch.tsx";

const MOST_SHOWN = 200;

const fileHref = (name: string, rule?: string): string => href(["rules", ...name.split("/")], { rule });

function NewFile({ close }: { close: () => void }): JSX.Element {
  const typed = useSignal("");
  const open = async (): Promise<void> => {
    const name = typed.value.trim().replace(/(\.jsonc?)?$/i, (ending) => ending || ".json");
    const { version, readOnly } = await api<RuleFileJson>("/rules/file", { query: { name } });
    if (version !== null || readOnly) throw new Error(readOnly ?? `${name} exists already.`);
    location.hash = fileHref(name);
  };
  return (
    <Dialog title="New rule file" submit="Open the editor" onSubmit={open} onClose={close}>
      <TextField label="Name" hint="Such as nginx.json, or web/nginx.json for a folder" value={typed} required />
    </Dialog>
  );
}

function RuleRow({ rule, changed }: { rule: RulesJson["rules"][number]; changed: () => Promise<void> }): JSX.Element {
  const { name, level, description, fileName, nodes, firing, local, unmatched } = rule;
  const pick = (to: Level): Promise<void> =>
    saveOrAsk(
      (seen) => api("/rules/level", { body: { rule: name, level: to, act: !!seen, version: seen?.file.version } }),
      () => (toast(`${name} is now at ${to}.`), changed()),
    );
  return (
    <li data-rule={name} data-level={level}>
      <div>
        <a class="node-link" href={fileHref(fileName, name)}>
          {name}
        </a>{" "}
        {local && <span class="pill">local</span>}
        {description && <p class="muted">{description}</p>}
        {unmatched.length > 0 && <p class="rules-note">None of its nodes has {unmatched.join(" or ")}.</p>}
      </div>
      <span class="muted">{counted(nodes, "node")}</span>
      <span>
        {firing > 0 ? (
          <a href={href(["alerts"], { rule: name })}>
            <Badge word={`${firing} firing`} tone={level === "warn" || level === "monitor" ? "warn" : "bad"} />
          </a>
        ) : (
          <span class="muted">not firing</span>
        )}
      </span>
      <LevelSwitch rule={name} level={level} disabled={!may("rules")} onPick={pick} />
    </li>
  );
}

function FileRow({ name, origin, faults }: RuleFilesJson["files"][number]): JSX.Element {
  return (
    <li>
      <a class="node-link" href={fileHref(name)}>
        {name}
      </a>
      {hasDraft(name) && <span class="pill warn">unsaved</span>}
      {origin !== "own" && <span class="pill">{origin}</span>}
      {faults[0] && (
        <p class="fault">
          Line {faults[0].line}: {faults[0].cause}
        </p>
      )}
    </li>
  );
}

export function RuleList(): JSX.Element {
  const [loaded, askNow, fault] = useAsked<RulesJson>("/rules", true, 3000);
  const [folder, askForFiles] = useAsked<RuleFilesJson>("/rules/files", true, 3000);
  const search = param("search") ?? "";
  const fits = (text: string): boolean =>
    search
      .toLowerCase()
      .split(" ")
      .every((word) => text.toLowerCase().includes(word));
  const rules = loaded.value?.rules.filter((rule) =>
    fits(`${rule.name} ${rule.level} ${rule.description} ${rule.fileName}`),
  );
  const files = folder.value?.files.filter(
    ({ name }) => fits(name) || rules?.some(({ fileName }) => fileName === name),
  );
  const broken = folder.value?.files.filter(({ faults }) => faults.length > 0) ?? [];
  const count = (all: unknown[] | undefined): JSX.Element => (
    <small>
      {all && all.length > MOST_SHOWN
        ? `${MOST_SHOWN} of ${all.length}; search for the others`
        : (all?.length ?? MISSING)}
    </small>
  );
  return (
    <>
      <div class="heading">
        <h1>Rules</h1>
        <div class="buttons rules-tools">
          <Search label="Search the rules" placeholder="Name, level or file" />
          {may("rules") && (
            <Button kind="primary" onClick={() => openDialog((close) => <NewFile close={close} />)}>
              New file
            </Button>
          )}
        </div>
      </div>
      <Fault text={fault.value} />
      {broken.length > 0 && (
        <Card title="Files with faults" aside={<small>The last sound version of each stays in force</small>}>
          <ul class="rules-files">
            {broken.slice(0, MOST_SHOWN).map((file) => (
              <FileRow key={file.name} {...file} />
            ))}
          </ul>
        </Card>
      )}
      <div class="rules-columns">
        <Card title="In force" aside={count(rules)}>
          <ul class="rules-list">
            {rules?.slice(0, MOST_SHOWN).map((rule) => (
              <RuleRow key={rule.name} rule={rule} changed={() => askForFiles().then(askNow)} />
            ))}
          </ul>
          {rules?.length === 0 && (
            <p class="empty">{search ? "No rule matches." : "No rule is loaded, so nothing is watched."}</p>
          )}
        </Card>
        <Card title="Files" aside={count(files)}>
          <ul class="rules-files">
            {files?.slice(0, MOST_SHOWN).map((file) => (
              <FileRow key={file.name} {...file} faults={[]} />
            ))}
          </ul>
          <p class="rules-foot muted">
            Saved in <code>{folder.value?.folder}</code>
          </p>
        </Card>
      </div>
    </>
  );
}
