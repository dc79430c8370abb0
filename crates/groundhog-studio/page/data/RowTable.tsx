/** Rows in a table that scrolls both ways. */

import type { ComponentChildren } from "preact";

import type { Json } from "../json/json.ts";
import { counted, shortened } from "../ui/format.ts";
import type { Column } from "./rows.ts";

const MAX_COLUMNS = 60;
const CELL_CHARACTERS = 120;

export interface TableRow {
  key: string | number;
  /** The first cell, which holds the way to the whole row. */
  handle: ComponentChildren;
  /** Text in place of the fields is a note. */
  fields: Json | string;
  current?: boolean;
  onClick?: (event: MouseEvent) => void;
}

export function RowTable({
  handle,
  columns,
  rows,
}: {
  handle: string;
  columns: Column[];
  rows: TableRow[];
}) {
  const shown = columns.slice(0, MAX_COLUMNS);
  const numeric = (type: string) => (type === "Int" || type === "Float" ? "end" : undefined);
  return (
    <>
      <div class="scroller" role="group" aria-label="Rows" tabIndex={0}>
        <table class="rows">
          <thead>
            <tr>
              <th>{handle}</th>
              {shown.map(({ name, type }) => (
                <th key={name} class={numeric(type)}>
                  <bdi>{shortened(name, CELL_CHARACTERS)}</bdi> <small>{type}</small>
                </th>
              ))}
              <td class="rest" />
            </tr>
          </thead>
          <tbody>
            {rows.map(({ key, handle, fields, current, onClick }) => (
              <tr
                key={key}
                class={onClick && "leads"}
                aria-current={current || undefined}
                onClick={onClick}
              >
                <th scope="row">{handle}</th>
                {typeof fields === "string" ? (
                  <td class="muted" colSpan={shown.length + 1}>
                    {fields}
                  </td>
                ) : (
                  <>
                    {shown.map(({ name, type }) => (
                      <td key={name} class={numeric(type)}>
                        <Cell value={fields.members.get(name)} />
                      </td>
                    ))}
                    <td class="rest" />
                  </>
                )}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {columns.length > MAX_COLUMNS && (
        <p class="note">
          {counted(columns.length - MAX_COLUMNS, "more column")} not shown. Open a row to see all of
          it.
        </p>
      )}
    </>
  );
}

function Cell({ value }: { value?: Json }) {
  if (!value) return null;
  if (value.kind === "string") return <bdi>{shortened(value.plain, CELL_CHARACTERS)}</bdi>;
  return <bdi class={`code ${value.kind}`}>{shortened(value.text, CELL_CHARACTERS)}</bdi>;
}
