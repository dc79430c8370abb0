/** A folding view of JSON, which builds only what is on show. */

import { useMemo, useState } from "preact/hooks";

import { counted, number, shortened } from "../ui/format.ts";
import { Icon } from "../ui/Icon.tsx";
import type { Json } from "./json.ts";

const ENTRIES_STEP = 100;
const FIRST_CHARACTERS = 400;
const CHARACTERS_STEP = 20_000;
/** A container with no more text than this starts unfolded. */
const SMALL_CHARACTERS = 160;

interface Props {
  value: Json;
  /** Start with everything folded, or with everything unfolded. */
  folded?: boolean;
  unfolded?: boolean;
}

export function Tree({ value, folded, unfolded }: Props) {
  const bare = value.isContainer && value.size > 0 && !folded;
  return (
    <div class="tree">
      {bare ? (
        <Entries value={value} unfolded={unfolded} />
      ) : (
        <Node value={value} folded={folded} />
      )}
    </div>
  );
}

function Entries({ value, unfolded }: Props) {
  const [limit, setLimit] = useState(ENTRIES_STEP);
  const entries = useMemo(() => value.entries(limit), [value, limit]);
  // Many small containers add up to a large one.
  const folded = !unfolded && value.size > ENTRIES_STEP / 2;
  return (
    <ul>
      {entries.map(([name, inner]) => (
        <li key={name}>
          <Node name={name} value={inner} folded={folded} unfolded={unfolded} />
        </li>
      ))}
      {value.size > limit && (
        <li>
          <button class="link" onClick={() => setLimit(limit + ENTRIES_STEP)}>
            Show more of the other {number(value.size - limit)}
          </button>
        </li>
      )}
    </ul>
  );
}

function Node({ name, value, folded, unfolded }: Props & { name?: string }) {
  const [open, setOpen] = useState(unfolded || (!folded && value.text.length <= SMALL_CHARACTERS));
  const label = name !== undefined && (
    <>
      <bdi class="name">{name === "" ? '""' : shortened(name, FIRST_CHARACTERS)}</bdi>:{" "}
    </>
  );
  if (!value.isContainer || value.size === 0) {
    return (
      <div class="leaf">
        {label}
        <Scalar value={value} />
      </div>
    );
  }
  const summary =
    value.kind === "array"
      ? `[ ${counted(value.size, "item")} ]`
      : `{ ${counted(value.size, "field")} }`;
  return (
    <>
      <button class="fold" aria-expanded={open} onClick={() => setOpen(!open)}>
        <Icon name="right" />
        {label}
        <span class="muted">{summary}</span>
      </button>
      {open && <Entries value={value} unfolded={unfolded} />}
    </>
  );
}

function Scalar({ value }: Props) {
  const [limit, setLimit] = useState(FIRST_CHARACTERS);
  const rest = value.text.length - limit;
  return (
    <>
      <bdi class={value.kind}>{shortened(value.text, limit)}</bdi>{" "}
      {rest > 0 && (
        <button class="link" onClick={() => setLimit(limit + CHARACTERS_STEP)}>
          Show more of the other {counted(rest, "character")}
        </button>
      )}
    </>
  );
}
