import { useLayoutEffect, useRef } from "preact/hooks";

import { go, here } from "../address/address.ts";
import * as log from "../server/log.ts";
import { slowCount } from "../server/pulse.ts";
import { useLoad } from "../server/useLoad.ts";
import { parseServerTime, time } from "../ui/format.ts";
import { Icon } from "../ui/Icon.tsx";
import { type Filter, FIRST_PAGE, NO_FILTER } from "./filter.ts";

const shown = (moment?: string) =>
  moment && parseServerTime(moment) ? time(moment) : (moment ?? "…");

export function Filters({ filter }: { filter: Filter }) {
  const { source, since, until } = filter;
  const all =
    useLoad("streams", (signal) => log.streams(undefined, signal), slowCount.value).value ?? [];
  const streams = all.filter((stream) => source === undefined || stream.source === source);
  return (
    <div class="fields filters" role="search">
      <Field
        name="source"
        label="Source"
        filter={filter}
        options={all.map(({ source }) => source)}
      />
      <Field
        name="stream"
        label="Stream"
        filter={filter}
        options={streams.map(({ stream }) => stream)}
      />
      <Field name="record_key" label="Key" filter={filter} options={[]} />
      <Field name="kind" label="Kind" filter={filter} options={["upserted", "deleted"]} />
      {(since ?? until) && (
        <a
          class="button"
          href={here({ ...FIRST_PAGE, since: null, until: null })}
          title="Remove this period"
        >
          {shown(since)} to {shown(until)} <Icon name="close" />
        </a>
      )}
      {Object.values(filter).some(Boolean) && (
        <a class="button quiet" href={here({ ...FIRST_PAGE, ...NO_FILTER })}>
          Clear
        </a>
      )}
    </div>
  );
}

interface FieldProps {
  name: keyof Filter;
  label: string;
  filter: Filter;
  options: string[];
}

/** It applies on Enter or when it is left. Until then, a live update must not undo the typing. */
function Field({ name, label, filter, options }: FieldProps) {
  const [input, value] = [useRef<HTMLInputElement>(null), filter[name] ?? ""];
  useLayoutEffect(() => {
    if (input.current) input.current.value = value;
  }, [input, value]);
  // A key or a kind may have spaces and capitals. A source or a stream cannot.
  const tidy = (text: string) =>
    name === "source" || name === "stream" ? text.trim().toLowerCase() : text;
  return (
    <label class="inset">
      <span>{label}</span>
      <input
        ref={input}
        list={`known-${name}`}
        autocomplete="off"
        spellcheck={false}
        onChange={(event) => go(here({ ...FIRST_PAGE, [name]: tidy(event.currentTarget.value) }))}
      />
      <datalist id={`known-${name}`}>
        {[...new Set(options)].map((option) => (
          <option key={option} value={option} />
        ))}
      </datalist>
    </label>
  );
}
