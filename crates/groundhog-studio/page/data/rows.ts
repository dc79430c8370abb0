/** A page of a collection, without the rows that are too large for a table. */

import type { Json } from "../json/json.ts";
import { quoteName } from "../query/language.ts";
import * as views from "../server/views.ts";

export const PAGE_ROWS = 50;
const MAX_ROW_CHARACTERS = 64 << 10;

export interface Column {
  name: string;
  type: string;
}

export interface Row {
  id: string;
  /** The position of the event that wrote it. */
  lsn: number;
  characters: number;
  /** Absent if it is too large. */
  fields?: Json;
}

export async function pageOfRows(
  target: views.Target,
  collection: string,
  skip: number,
  signal: AbortSignal,
) {
  const from = quoteName(collection);
  const sizes = `${from} |> skip ${skip} |> take ${PAGE_ROWS} |> select { id, lsn: _lsn, characters: len(text(_payload)) }`;
  const listed = (await views.query(target, sizes, "{}", signal)).get("rows").parse() as Row[];

  const small = listed.filter((row) => row.characters <= MAX_ROW_CHARACTERS);
  const ids = JSON.stringify({ ids: small.map(({ id }) => id) });
  const answer = await views.query(target, `${from} |> filter id in $ids`, ids, signal);
  const byId = new Map(
    answer
      .get("rows")
      .values()
      .map((row) => [row.get("id").plain, row]),
  );
  // A small row that has gone was deleted between the two queries.
  const rows = listed
    .filter((row) => byId.has(row.id) || !small.includes(row))
    .map((row): Row => ({ ...row, fields: byId.get(row.id) }));
  const columns = (answer.get("columns").parse() as Column[]).filter(({ name }) => name !== "id");
  return { rows, columns };
}
