import type { Extension } from "@codemirror/state";
import { EditorView } from "@codemirror/view";

const tint = (colour: string, percent: number): string => `color-mix(in srgb, var(${colour}) ${percent}%, transparent)`;

/** The page's variables reach into the shadow root, so one theme serves light and dark. */
export const editorTheme: Extension = EditorView.theme({
  "&": { height: "100%", fontSize: "inherit" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.6" },
  ".cm-content": { caretColor: "var(--text)", padding: "10px 0" },
  // A line that wraps goes on further in than any line starts.
  ".cm-line": { paddingLeft: "calc(8ch + 6px)", textIndent: "-8ch" },
  ".cm-gutters": { background: "var(--card)", border: "none", color: "var(--muted)" },
  ".cm-activeLine": { background: "none" },
  "&.cm-focused .cm-activeLine": { background: tint("--muted", 7) },
  "&.cm-focused .cm-matchingBracket": { background: tint("--accent", 22) },
  ".cm-lintRange-error": {
    background: "none",
    textDecoration: "underline wavy var(--bad)",
    textUnderlineOffset: "3px",
  },
  // Its own marks are data: images, which the content security policy refuses.
  ".cm-lint-marker-error": {
    background: "var(--bad)",
    borderRadius: "1px",
    content: "normal",
    height: "9px",
    margin: "4px 0 0 4px",
    width: "9px",
  },
  ".cm-tooltip": {
    background: "var(--card)",
    border: "1px solid var(--edge)",
    borderRadius: "8px",
    boxShadow: "var(--lifted)",
    color: "var(--text)",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul": { fontFamily: "var(--mono)", maxHeight: "16em", padding: "4px" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { borderRadius: "5px", padding: "3px 8px" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": { background: "var(--accent)", color: "var(--on-accent)" },
  ".cm-completionMatchedText": { fontWeight: "700", textDecoration: "none" },
  ".cm-completionDetail": { fontStyle: "normal", fontSize: "11px", marginLeft: "1.5em" },
  ".cm-tooltip.cm-completionInfo": { padding: "6px 10px" },
});
