/** One event of a record, and how it differs from the one that it replaces. */

import { useState } from "preact/hooks";

import { here } from "../address/address.ts";
import { ErasedNote, KindBadge } from "../events/marks.tsx";
import { ChangeTable } from "../json/ChangeTable.tsx";
import { Tree } from "../json/Tree.tsx";
import * as log from "../server/log.ts";
import { useLoad } from "../server/useLoad.ts";
import { bytes, number, time } from "../ui/format.ts";
import { Outcome } from "../ui/Outcome.tsx";

/** Larger payloads are fetched only when the user asks. */
const UNASKED_BYTES = 256 << 10;

export function Version({ event }: { event: log.Preview }) {
  return (
    <li class="card">
      <div class="bar">
        <h2>
          <a href={here({ event: event.position })}>Event {number(event.position)}</a>{" "}
          <small>{time(event.observed_at)} UTC</small>
        </h2>
        <KindBadge kind={event.kind} erased={event.erased} />
      </div>
      {event.erased ? (
        <ErasedNote />
      ) : event.kind === "deleted" ? (
        <p class="note">The row was deleted.</p>
      ) : (
        <Content event={event} />
      )}
    </li>
  );
}

/** The last event of the same kind, since other kinds have payloads of other shapes. */
async function replaced(event: log.Preview, signal: AbortSignal) {
  const { source, stream, record_key, kind, position } = event;
  const query = { source, stream, record_key, through: position - 1 };
  const last = await log.newest({ ...query, kind }, signal);
  if (!last || kind !== "upserted") return last;
  return (await log.newest({ ...query, kind: "deleted", from: last.position }, signal))
    ? undefined
    : last;
}

function Content({ event }: { event: log.Preview }) {
  const [asked, setAsked] = useState(false);
  const loaded = useLoad([event.position, asked], async (signal) => {
    if (!asked && event.payload_bytes > UNASKED_BYTES) return { size: event.payload_bytes };
    const earlier = await replaced(event, signal);
    if (!asked && earlier && earlier.payload_bytes > UNASKED_BYTES)
      return { size: earlier.payload_bytes };
    const payload = async ({ event_id }: log.Preview) =>
      (await log.event(event_id, signal)).get("payload");
    const before = earlier && !earlier.erased ? await payload(earlier) : undefined;
    return { size: event.payload_bytes, before, after: await payload(event) };
  });
  return (
    <Outcome of={loaded}>
      {({ size, before, after }) => {
        if (after)
          return before ? <ChangeTable before={before} after={after} /> : <Tree value={after} />;
        return (
          <p class="note">
            <button class="link" onClick={() => setAsked(true)}>
              Load {bytes(size)} to see what changed
            </button>
          </p>
        );
      }}
    </Outcome>
  );
}
