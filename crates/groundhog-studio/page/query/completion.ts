/** Completing stages, collections and fields. */

import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";

import type { Json } from "../json/json.ts";
import * as language from "./language.ts";
import { nameOf, quoteName, type Token } from "./language.ts";

export interface Vocabulary {
  collections: () => Promise<string[]>;
  /** Some of a collection's rows. */
  sample: (collection: string) => Promise<Json[]>;
}

const words = (labels: string[], detail: string, boost = 0): Completion[] =>
  labels.map((label) => ({ label, detail, boost }));
const names = (labels: string[], detail: string): Completion[] =>
  labels.map((label) => ({ label, detail, apply: quoteName(label), boost: 2 }));
const isName = (token?: Token): token is Token =>
  token?.kind === "word" || token?.kind === "quoted";

export async function complete(
  context: CompletionContext,
  vocabulary: Vocabulary,
): Promise<CompletionResult | null> {
  const all = language.tokens(context.state.sliceDoc(0, context.pos));
  const touching = all.at(-1)?.to === context.pos ? all.at(-1) : undefined;
  if (touching && touching.kind !== "word" && touching.kind !== "sign") return null;
  const typed = touching?.kind === "word" ? touching : undefined;
  const before = all.filter((token) => token !== typed && token.kind !== "comment");
  const last = before.at(-1)?.text;
  if (!typed && !context.explicit && last !== "." && (last !== "|>" || touching)) return null;
  return {
    from: typed?.from ?? context.pos,
    options: await choices(before, vocabulary),
    validFor: /^\w*$/,
  };
}

async function choices(before: Token[], vocabulary: Vocabulary): Promise<Completion[]> {
  const last = before.at(-1)?.text;
  if (last === "|>")
    return Object.entries(language.STAGES).map(([label, detail], at) => ({
      label,
      detail,
      boost: -at,
    }));
  const known = await vocabulary.collections();
  const collections = names(known, "collection");
  if (last === "join") return collections;
  if (last === undefined || last === ";" || before.at(-2)?.text === "atomic") {
    return [...collections, ...words(["log()"], "every event"), ...words(["atomic"], "{ … }")];
  }

  const path: string[] = [];
  for (
    let at = before.length - 1, name;
    before[at]?.text === "." && isName((name = before[at - 1]));
    at -= 2
  ) {
    path.unshift(nameOf(name));
  }
  const source = sourceOf(before, known);
  const fields = source === undefined ? [] : fieldsAt(await vocabulary.sample(source), path);
  if (path.length > 0) return fields;
  return [
    ...fields,
    ...(source === undefined
      ? names(language.LOG_FIELDS, "field")
      : words(language.ROW_FIELDS, "field")),
    ...language.FUNCTIONS.map((label) => ({
      label,
      detail: "function",
      apply: `${label}(`,
      boost: -1,
    })),
    ...words([...language.KEYWORDS, ...language.CONSTANTS], "", -2),
  ];
}

/** The collection that starts the last pipeline. Undefined stands for `log()`. */
function sourceOf(before: Token[], collections: string[]): string | undefined {
  const start = before.findLast((token, at) => {
    const [previous, next] = [before[at - 1]?.text, before[at + 1]?.text];
    if (token.text === "log" && next === "(") return true;
    const opens =
      at === 0 || previous === ";" || previous === "{" || previous === "}" || previous === "delete";
    return opens && next === "|>" && collections.includes(nameOf(token));
  });
  return start && before[before.indexOf(start) + 1]?.text === "|>" ? nameOf(start) : undefined;
}

function fieldsAt(rows: Json[], path: string[]): Completion[] {
  const kinds = new Map<string, string>();
  for (const row of rows) {
    const holder = path.reduce(
      (value, name, at) => (at === 0 && name === "_payload" ? value : value.get(name)),
      row,
    );
    for (const [name, { kind }] of holder.kind === "object" ? holder.members : []) {
      if (kind !== "null" || !kinds.has(name)) kinds.set(name, kind);
    }
  }
  return [...kinds].flatMap(([name, kind]) => names([name], kind));
}
