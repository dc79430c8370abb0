/** Colours for the editor's text. */

import { StateField } from "@codemirror/state";
import { Decoration, EditorView } from "@codemirror/view";

import { CONSTANTS, KEYWORDS, type Token, tokens } from "./language.ts";

/** Every change colours all of the text, which past this length would slow down typing. */
const MAX_CHARACTERS = 100_000;

function role({ kind, text }: Token, before?: Token, after?: Token): string | undefined {
  if (kind === "sign") return text === "|>" ? "stage" : undefined;
  if (kind !== "word") return kind === "quoted" ? undefined : kind;
  if (before?.text === "|>" || (before?.text === "left" && text === "join")) return "stage";
  if (before?.text === "." || after?.text === ":") return undefined;
  if (after?.text === "(" && !KEYWORDS.includes(text)) return "function";
  if (CONSTANTS.includes(text)) return "number";
  return KEYWORDS.includes(text) || text === "atomic" ? "keyword" : undefined;
}

function decorate(query: string) {
  const marks = tokens(query.slice(0, MAX_CHARACTERS)).flatMap((token, at, all) => {
    const name = role(token, all[at - 1], all[at + 1]);
    return name ? Decoration.mark({ class: `tok-${name}` }).range(token.from, token.to) : [];
  });
  return Decoration.set(marks);
}

export const highlight = StateField.define({
  create: (state) => decorate(state.doc.toString()),
  update: (marks, change) => (change.docChanged ? decorate(change.newDoc.toString()) : marks),
  provide: (field) => EditorView.decorations.from(field),
});
