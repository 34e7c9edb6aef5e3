import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { tags } from "@lezer/highlight";

/** JSON with comments, for colours and indents only: faults come from the collector's checker. */
const language = StreamLanguage.define({
  startState: () => ({ depth: 0, inComment: false }),
  token(stream, state) {
    if (state.inComment || stream.match("/*")) {
      state.inComment = !stream.match(/^.*?\*\//);
      if (state.inComment) stream.skipToEnd();
      return "comment";
    }
    if (stream.match(/^\/\/.*/)) return "comment";
    if (stream.match(/^"(?:[^"\\]|\\.)*"?/)) return stream.match(/^\s*:/, false) ? "propertyName" : "string";
    if (stream.match(/^(-?\d[\d.eE+-]*|true\b|false\b|null\b)/)) return "number";
    const mark = stream.next()!;
    state.depth += Number("{[".includes(mark)) - Number("}]".includes(mark));
    return null;
  },
  indent: ({ depth }, after, { unit }) => Math.max(0, depth - Number(/^[}\]]/.test(after))) * unit,
  languageData: {
    commentTokens: { line: "//" },
    closeBrackets: { brackets: ["[", "{", '"'] },
    indentOnInput: /^\s*[}\]]$/,
  },
});

const colours = HighlightStyle.define([
  { tag: tags.comment, color: "var(--muted)", fontStyle: "italic" },
  { tag: tags.propertyName, color: "var(--busy)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: tags.number, color: "var(--warn)" },
]);

export const jsonWithComments: Extension = [language, syntaxHighlighting(colours)];
