/** The server's errors and warnings, at their places in the text. */

import type { Diagnostic } from "@codemirror/lint";
import type { Text } from "@codemirror/state";

import { tokens } from "./language.ts";

export interface Remark {
  severity: "error" | "warning";
  message: string;
}

/** A message that is about a place starts with its line, and its column in code points. */
export function marks(text: Text, remarks: Remark[]): Diagnostic[] {
  return remarks.flatMap(({ severity, message }) => {
    const [, line, column, rest] = /^line (\d+), column (\d+): ([^]*)/.exec(message) ?? [];
    if (rest === undefined || Number(line) > text.lines) return [];
    const { from, text: content } = text.line(Number(line));
    const offset = Array.from(content)
      .slice(0, Number(column) - 1)
      .join("").length;
    const length = tokens(content.slice(offset))[0]?.to ?? 0;
    return { severity, message: rest, from: from + offset, to: from + offset + length };
  });
}
