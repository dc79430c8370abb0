import { useMemo, useState } from "preact/hooks";

import { type Change, changes } from "./changes.ts";
import type { Json } from "./json.ts";
import { Tree } from "./Tree.tsx";

const STEP = 50;

/** What changed between two payloads, a field to a row. */
export function ChangeTable({ before, after }: { before: Json; after: Json }) {
  const [limit, setLimit] = useState(STEP);
  const found = useMemo(() => {
    const found: Change[] = [];
    for (const change of changes(before, after)) if (found.push(change) > limit) break;
    return found;
  }, [before, after, limit]);
  if (found.length === 0) return <p class="note">The payload is the same.</p>;
  const side = (value: Json | undefined, tone: string) => (
    <td class={value ? tone : "muted"}>{value ? <Tree value={value} folded /> : "absent"}</td>
  );
  return (
    <>
      <table class="changes">
        <thead>
          <tr>
            <th>Field</th>
            <th>Before</th>
            <th>After</th>
          </tr>
        </thead>
        <tbody>
          {found.slice(0, limit).map(({ path, before, after }) => (
            <tr key={path}>
              <th scope="row">{path || "(the payload)"}</th>
              {side(before, "before")}
              {side(after, "after")}
            </tr>
          ))}
        </tbody>
      </table>
      {found.length > limit && (
        <p class="note">
          <button class="link" onClick={() => setLimit(limit + STEP)}>
            Show more changes
          </button>
        </p>
      )}
    </>
  );
}
