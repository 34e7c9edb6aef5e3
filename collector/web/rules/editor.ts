// All of CodeMirror is behind this file, which is fetched when a rule file is first opened.
import * as completing from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, isolateHistory } from "@codemirror/commands";
import { bracketMatching, indentOnInput } from "@codemirror/language";
import { lintGutter, nextDiagnostic, setDiagnostics } from "@codemirror/lint";
import { Compartment, EditorState } from "@codemirror/state";
import { EditorView, highlightActiveLine, keymap, lineNumbers } from "@codemirror/view";
import { findNodeAtLocation } from "jsonc-parser";
import type { Level } from "../../../shared/alert.ts";
import type { CheckJson, VocabularyJson } from "../../alerts/editing/json.ts";
import { ruleNodes, withLevel } from "../../alerts/editing/level-edit.ts";
import { editorTheme } from "./editor-theme.ts";
import { jsonWithComments } from "./json-language.ts";
import { suggestionsAt } from "./suggestions.ts";

type Position = { line: number; column: number };

export interface EditorOptions {
  label: string;
  text: string;
  words(this: void): VocabularyJson | undefined;
  onChange(this: void, text: string): void;
}

function complete(
  context: completing.CompletionContext,
  words: VocabularyJson | undefined,
): completing.CompletionResult | null {
  const text = context.state.doc.toString();
  const found = words && suggestionsAt(text, context.pos, words);
  if (!found || (found.from === context.pos && !context.explicit)) return null;
  const { from, to, isKey } = found;
  const needsColon = isKey && !/^\s*:/.test(text.slice(to));
  const options = found.options.map(({ json, ...shown }, index): completing.Completion => {
    const insert = needsColon ? `${json}: ` : json;
    const apply = (view: EditorView): void => {
      // The list can be a keystroke older than the text.
      const end = suggestionsAt(view.state.doc.toString(), view.state.selection.main.head, words)?.to ?? to;
      view.dispatch({
        changes: { from, to: end, insert },
        selection: { anchor: from + insert.length },
        userEvent: "input.complete",
      });
      if (needsColon) completing.startCompletion(view);
    };
    return { ...shown, info: shown.info || undefined, sortText: String(index).padStart(4, "0"), apply };
  });
  return { from: text[from] === '"' ? from + 1 : from, options };
}

export class Editor {
  readonly #view: EditorView;
  readonly #lock = new Compartment();

  constructor(host: HTMLElement, { label, text, words, onChange }: EditorOptions) {
    // In a shadow root CodeMirror adopts its style sheets. The content security policy would refuse a <style>.
    const root = host.attachShadow({ mode: "open" });
    const { autocompletion, closeBrackets, closeBracketsKeymap } = completing;
    const extensions = [
      [
        lintGutter(),
        lineNumbers(),
        highlightActiveLine(),
        history(),
        bracketMatching(),
        closeBrackets(),
        indentOnInput(),
      ],
      [jsonWithComments, editorTheme, EditorView.lineWrapping, this.#lock.of([])],
      autocompletion({ icons: false, interactionDelay: 0, override: [(context) => complete(context, words())] }),
      // Tab is left to the browser, so that the keyboard is never trapped.
      keymap.of([...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap, { key: "F8", run: nextDiagnostic }]),
      EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
      EditorView.updateListener.of(({ docChanged, state }) => docChanged && onChange(state.doc.toString())),
    ];
    this.#view = new EditorView({ root, parent: root, doc: text, extensions });
  }

  /** One step for undo, which leaves the cursor where it was if it can. */
  setText(text: string): void {
    const old = this.#view.state.doc.toString();
    if (old === text) return;
    const shorter = Math.min(old.length, text.length);
    let [from, after] = [0, 0];
    while (from < shorter && old[from] === text[from]) from++;
    while (from + after < shorter && old.at(-1 - after) === text.at(-1 - after)) after++;
    const changes = { from, to: old.length - after, insert: text.slice(from, text.length - after) };
    this.#view.dispatch({ changes, annotations: isolateHistory.of("full") });
  }

  setLevel(rule: number, level: Level): void {
    this.setText(withLevel(this.#view.state.doc.toString(), rule, level));
  }

  setReadOnly(isReadOnly: boolean): void {
    this.#view.dispatch({ effects: this.#lock.reconfigure(EditorState.readOnly.of(isReadOnly)) });
  }

  mark(faults: CheckJson["faults"]): void {
    const { state } = this.#view;
    const diagnostics = faults.map((fault) => {
      const from = this.#offsetOf(fault);
      const word = /^("[^"\n]*"?|[\w.-]+|\S?)/.exec(state.sliceDoc(from, from + 200))![0];
      return { from, to: from + word.length, severity: "error", message: fault.cause } as const;
    });
    this.#view.dispatch(setDiagnostics(state, diagnostics));
  }

  goTo(position: Position): void {
    this.#select(this.#offsetOf(position));
    this.#view.focus();
  }

  /** Scrolls to a rule by its place among the file's rules. */
  reveal(rule: number): void {
    const node = ruleNodes(this.#view.state.doc.toString())[rule];
    if (node && rule > 0) this.#select((findNodeAtLocation(node, ["name"]) ?? node).offset);
  }

  close(): void {
    this.#view.destroy();
  }

  #select(anchor: number): void {
    this.#view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { yMargin: 120 }) });
  }

  #offsetOf({ line, column }: Position): number {
    const { doc } = this.#view.state;
    const { from, to } = doc.line(Math.min(line, doc.lines));
    return Math.min(to, from + column - 1);
  }
}
