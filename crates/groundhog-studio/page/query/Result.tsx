/** What a query answered: its rows, its plan and its warnings. */

import { useMemo, useState } from "preact/hooks";

import { type Column, PAGE_ROWS } from "../data/rows.ts";
import { RowTable } from "../data/RowTable.tsx";
import type { Json } from "../json/json.ts";
import { JsonView } from "../json/JsonView.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { download } from "../ui/download.ts";
import { counted, micros, number } from "../ui/format.ts";
import { Icon } from "../ui/Icon.tsx";
import { Card } from "../ui/layout.tsx";
import { Message } from "../ui/Message.tsx";
import { ProblemNote } from "../ui/Outcome.tsx";
import { Pager, range } from "../ui/Pager.tsx";
import { csv } from "./csv.ts";
import type { Remark } from "./marks.ts";
import type { Run } from "./useRun.ts";

export function remarksOf({ answer, problem }: Run): Remark[] {
  if (problem) return [{ severity: "error", message: problem.message }];
  return (answer?.get("warnings").values() ?? []).map(({ plain }) => ({
    severity: "warning",
    message: plain,
  }));
}

export function Result({ run }: { run: Run }) {
  if (run.problem) return <ProblemNote problem={run.problem} />;
  if (!run.answer) return <p class="loading">Running…</p>;
  const statements = run.answer.members.get("statements")?.values();
  return (
    <>
      {remarksOf(run).map(({ message }) => (
        <p key={message} class="callout warn" role="status">
          <Icon name="alert" />{" "}
          <span>
            <Message text={message} />
          </span>
        </p>
      ))}
      {statements ? (
        <Block statements={statements} />
      ) : (
        <Answer title="Result" answer={run.answer} took={micros(run.micros ?? 0)} />
      )}
    </>
  );
}

function Block({ statements }: { statements: Json[] }) {
  const [limit, setLimit] = useState(PAGE_ROWS);
  return (
    <>
      {statements.slice(0, limit).map((answer, at) => (
        <Answer key={at} title={`Statement ${at + 1}`} answer={answer} />
      ))}
      {statements.length > limit && (
        <button onClick={() => setLimit(limit + PAGE_ROWS)}>Show more statements</button>
      )}
    </>
  );
}

function Answer({ title, answer, took }: { title: string; answer: Json; took?: string }) {
  const [rows, columns] = useMemo(
    () => [answer.get("rows").values(), answer.get("columns").parse() as Column[]] as const,
    [answer],
  );
  const [skip, setSkip] = useState(0);
  const [open, setOpen] = useState<number | undefined>(undefined);
  const [kind, affected, opened] = [
    answer.get("kind").plain,
    Number(answer.get("affected").text),
    rows[open ?? -1],
  ];
  const about = [counted(affected, "row"), kind !== "selected" && kind, took && `in ${took}`]
    .filter(Boolean)
    .join(" ");

  const save = (format: string, type: string, parts: () => string[]) => (
    <button
      aria-label={`Download ${format}`}
      onClick={() => download(`result.${format.toLowerCase()}`, type, parts())}
    >
      <Icon name="download" /> {format}
    </button>
  );
  const tools = (
    <>
      <Plan plan={answer.get("plan")} />
      {save("JSON", "application/json", () => [answer.get("rows").text, "\n"])}
      {save("CSV", "text/csv", () =>
        csv(
          columns.map(({ name }) => name),
          rows,
        ),
      )}
    </>
  );
  const shown = rows.slice(skip, skip + PAGE_ROWS).map((fields, at) => {
    const handle = (
      <button
        class="link"
        aria-label={`Row ${number(skip + at + 1)}`}
        onClick={() => setOpen(skip + at)}
      >
        {number(skip + at + 1)}
      </button>
    );
    return { key: skip + at, handle, fields };
  });
  return (
    <Card title={title} about={about} tools={tools}>
      {rows.length > 0 ? (
        <RowTable handle="Row" columns={columns} rows={shown} />
      ) : (
        <p class="note">There are no rows.</p>
      )}
      {rows.length > PAGE_ROWS && (
        <Pager
          back={skip > 0 && (() => setSkip(skip - PAGE_ROWS))}
          on={skip + PAGE_ROWS < rows.length && (() => setSkip(skip + PAGE_ROWS))}
        >
          {range(skip, shown.length, rows.length)}
        </Pager>
      )}
      {opened && (
        <Dialog wide title={`Row ${number((open ?? 0) + 1)}`} onClose={() => setOpen(undefined)}>
          <JsonView title="Fields" value={opened} file="row.json" />
          <div class="actions">
            <button onClick={() => setOpen(undefined)}>Close</button>
          </div>
        </Dialog>
      )}
    </Card>
  );
}

function Plan({ plan }: { plan: Json }) {
  if (plan.kind !== "object") return null;
  const { access, collection, field } = plan.parse() as Partial<
    Record<"access" | "collection" | "field", string | null>
  >;
  return access === "index" ? (
    <span class="badge good">
      Plan: index on {field} of {collection}
    </span>
  ) : (
    <span class="badge">Plan: scan of {collection}</span>
  );
}
