/** Rows as CSV (RFC 4180), safe to open in a spreadsheet. */

import type { Json } from "../json/json.ts";

/** A spreadsheet takes text that starts so for a formula, in full-width forms too. */
const FORMULA = /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/;

const quoted = (text: string) => `"${text.replaceAll('"', '""')}"`;
const textCell = (text: string) => quoted(FORMULA.test(text) ? `'${text}` : text);

function cell(value: Json): string {
  if (value.kind === "string") return textCell(value.plain);
  if (value.isContainer) return quoted(value.text);
  return value.kind === "null" ? "" : value.text;
}

/** The lines of the file. Without the byte-order mark, Excel would not read it as UTF-8. */
export function csv(columns: string[], rows: Json[]): string[] {
  const lines = rows.map((row) => columns.map((name) => cell(row.get(name))));
  return ["\ufeff", ...[columns.map(textCell), ...lines].map((cells) => `${cells.join(",")}\r\n`)];
}
