/** The chart of events over the whole log. A bar narrows the list to its period. */

import { useState } from "preact/hooks";

import { go, here } from "../address/address.ts";
import * as log from "../server/log.ts";
import { slowCount } from "../server/pulse.ts";
import { useLoad } from "../server/useLoad.ts";
import { usePast } from "../time/past.ts";
import { counted, parseServerTime, time } from "../ui/format.ts";
import { ProblemNote } from "../ui/Outcome.tsx";
import { type Filter, FIRST_PAGE } from "./filter.ts";

const BARS = 72;
const STEPS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1, Home: -BARS, End: BARS };

const described = ({ since, event_count }: log.Bucket) =>
  `${counted(event_count, "event")} from ${time(since)}`;

export function Volume({ filter }: { filter: Filter }) {
  const { value: buckets = [], problem } = useLoad(
    "volume",
    (signal) => log.volume(BARS, signal),
    slowCount.value,
  );
  const past = usePast();
  const [pointed, setPointed] = useState<number | undefined>(undefined);
  if (problem) return <ProblemNote problem={problem} />;

  const most = Math.max(1, ...buckets.map((bucket) => bucket.event_count));
  const [first, last, current] = [buckets[0], buckets.at(-1), buckets[pointed ?? -1]];
  const outside = ({ since, until }: log.Bucket) =>
    (past && since > (past.observedAt ?? "")) ||
    Date.parse(until) <= parseServerTime(filter.since) ||
    Date.parse(since) >= parseServerTime(filter.until);
  const move = (event: KeyboardEvent, index: number) => {
    const step = STEPS[event.key];
    if (step === undefined || event.altKey) return;
    event.preventDefault();
    const bars = (event.currentTarget as Element).parentElement?.querySelectorAll("button");
    bars?.[Math.min(bars.length - 1, Math.max(0, index + step))]?.focus();
  };
  const leave = () => setPointed(undefined);
  return (
    <figure class="card volume">
      <div
        class="bars"
        role="toolbar"
        aria-label="Events over the whole log"
        onMouseLeave={leave}
        onFocusOut={leave}
      >
        {buckets.map((bucket, index) => (
          <button
            key={index}
            class={outside(bucket) ? "outside" : undefined}
            aria-label={described(bucket)}
            tabIndex={index === (pointed ?? buckets.length - 1) ? 0 : -1}
            onClick={() => go(here({ ...FIRST_PAGE, since: bucket.since, until: bucket.until }))}
            onKeyDown={(event) => move(event, index)}
            onMouseEnter={() => setPointed(index)}
            onFocus={() => setPointed(index)}
          >
            {bucket.event_count > 0 && (
              <span style={{ height: `${(100 * bucket.event_count) / most}%` }} />
            )}
          </button>
        ))}
      </div>
      <figcaption>
        <span>{first && time(first.since)}</span>
        <span>
          {current
            ? described(current)
            : first && `The whole log, with up to ${counted(most, "event")} in a bar`}
        </span>
        <span>{last && time(last.until)}</span>
      </figcaption>
    </figure>
  );
}
