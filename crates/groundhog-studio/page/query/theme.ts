/** The editor's look. It takes its colours from the page's variables, which reach into a shadow root. */

import { EditorView } from "@codemirror/view";

export const theme = EditorView.theme({
  "&": { fontSize: "13px", maxHeight: "40vh" },
  "&.cm-focused": {
    outline: "2px solid var(--accent)",
    outlineOffset: "-2px",
    borderRadius: "7px 7px 0 0",
  },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.65" },
  ".cm-content": { minHeight: "132px", padding: "10px 0", caretColor: "var(--text)" },
  ".cm-gutters": {
    background: "none",
    border: "none",
    color: "var(--muted)",
    padding: "0 6px 0 10px",
  },
  ".cm-placeholder": { color: "var(--muted)" },
  ".cm-tooltip": {
    background: "var(--surface)",
    border: "1px solid var(--edge)",
    borderRadius: "6px",
    boxShadow: "var(--shadow)",
    overflow: "hidden",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul": { fontFamily: "var(--mono)", maxHeight: "16em" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { padding: "4px 10px" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li[aria-selected]": {
    background: "var(--good-wash)",
    color: "var(--text)",
  },
  ".cm-completionMatchedText": { textDecoration: "none", fontWeight: "700" },
  ".cm-completionDetail": { color: "var(--muted)", fontStyle: "normal", marginLeft: "1.5em" },
  ".cm-lintRange.cm-lintRange": { backgroundImage: "none", textUnderlineOffset: "3px" },
  ".cm-lintRange-error": {
    textDecoration: "underline wavy var(--bad)",
    backgroundColor: "var(--bad-wash)",
  },
  ".cm-lintRange-warning": {
    textDecoration: "underline wavy var(--warn)",
    backgroundColor: "var(--warn-wash)",
  },
  ".tok-stage": { color: "var(--accent)", fontWeight: "600" },
  ".tok-keyword, .tok-parameter": { color: "var(--constant)" },
  ".tok-function": { color: "var(--info)" },
  ".tok-string": { color: "var(--string)" },
  ".tok-number": { color: "var(--number)" },
  ".tok-comment": { color: "var(--muted)", fontStyle: "italic" },
});
