/** The rows of one collection that differ, each of which opens to its fields. */

import { useState } from "preact/hooks";

import { ChangeTable } from "../json/ChangeTable.tsx";
import { Json } from "../json/json.ts";
import { Tree } from "../json/Tree.tsx";
import { quoteName } from "../query/language.ts";
import { useLoad } from "../server/useLoad.ts";
import * as views from "../server/views.ts";
import { number } from "../ui/format.ts";
import { Icon } from "../ui/Icon.tsx";
import { Card } from "../ui/layout.tsx";
import { Outcome } from "../ui/Outcome.tsx";

const TONES = { changed: "info", added: "good", removed: "bad" };
const CHANGES = ["changed", "added", "removed"] as const;

interface Props {
  tenant: string;
  from: string;
  to: string;
  diff: views.Diff;
}

type RowProps = Props & { id: string; change: (typeof CHANGES)[number] };

export function CollectionDiff(props: Props) {
  const { diff } = props;
  const found = CHANGES.filter((change) => diff[change].length > 0);
  const about = found.map((change) => `${number(diff[change].length)} ${change}`).join(", ");
  return (
    <Card title={diff.collection} about={diff.truncated ? `at least ${about}` : about}>
      <ul class="differences">
        {found.map((change) =>
          diff[change].map((id) => <Row key={id} {...props} id={id} change={change} />),
        )}
      </ul>
      {diff.truncated && (
        <p class="note">More rows differ than are listed. Compare two closer points.</p>
      )}
    </Card>
  );
}

function Row(props: RowProps) {
  const { id, change, diff } = props;
  const [open, setOpen] = useState(id === diff.changed[0]);
  return (
    <li>
      <button class="fold" aria-expanded={open} onClick={() => setOpen(!open)}>
        <Icon name="right" /> <span class={`badge ${TONES[change]}`}>{change}</span>{" "}
        <bdi class="code">{id}</bdi>
      </button>
      {open && <Fields {...props} />}
    </li>
  );
}

function Fields({ tenant, from, to, diff: { collection }, id, change }: RowProps) {
  const sides = useLoad([tenant, from, to, collection, id, change], (signal) => {
    const text = `${quoteName(collection)} |> filter id == $id |> select { payload: _payload }`;
    const at = async (pin: string) => {
      const answer = await views.query({ tenant, pin }, text, JSON.stringify({ id }), signal);
      return answer.get("rows").get("0").get("payload");
    };
    return Promise.all([
      change === "added" ? Json.NULL : at(from),
      change === "removed" ? Json.NULL : at(to),
    ]);
  });
  return (
    <Outcome of={sides}>
      {([before, after]) =>
        change === "changed" ? (
          <ChangeTable before={before} after={after} />
        ) : (
          <Tree value={change === "added" ? after : before} />
        )
      }
    </Outcome>
  );
}
