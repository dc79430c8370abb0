/** One event in full, beside the list that it was opened from. */

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

import { go, here, wholeParameter } from "../address/address.ts";
import type { Json } from "../json/json.ts";
import { JsonView } from "../json/JsonView.tsx";
import * as log from "../server/log.ts";
import { useLoad } from "../server/useLoad.ts";
import { usePast } from "../time/past.ts";
import { bytes, number } from "../ui/format.ts";
import { Icon, IconButton } from "../ui/Icon.tsx";
import { ExactFact, Fact } from "../ui/layout.tsx";
import { Outcome } from "../ui/Outcome.tsx";
import { FIRST_PAGE } from "./filter.ts";
import { ErasedNote, historyOf, KindBadge } from "./marks.tsx";

/** Shows the event whose position is in the address, if one is. */
export function WithEventPanel({ children }: { children: ComponentChildren }) {
  const position = wholeParameter("event");
  return (
    <div class="split">
      <div class="page">{children}</div>
      {position !== undefined && <Panel position={position} />}
    </div>
  );
}

const close = () => go(here({ event: null }));

function Panel({ position }: { position: number }) {
  const [panel, past] = [useRef<HTMLElement>(null), usePast()];
  useLayoutEffect(() => {
    const opener = document.activeElement;
    panel.current?.focus();
    return () => {
      if (opener instanceof HTMLElement) opener.focus({ preventScroll: true });
    };
  }, [panel, position]);

  const loaded = useLoad([position, past], async (signal) => {
    if (past && position > past.position) throw new Error("this event had not happened by the pin");
    const preview = await log.newest({ through: position }, signal);
    if (preview?.position !== position) throw new Error("the log has no event at this position");
    return { preview, event: await log.event(preview.event_id, signal) };
  });
  const title = `Event ${number(position)}`;
  return (
    <section
      ref={panel}
      class="panel"
      tabIndex={-1}
      aria-label={title}
      onKeyDown={(event) => event.key === "Escape" && close()}
    >
      <div class="bar">
        <h2>{title}</h2>
        <IconButton icon="close" label="Close" onClick={close} />
      </div>
      <Outcome of={loaded}>{(details) => <Details key={position} {...details} />}</Outcome>
    </section>
  );
}

function Details({ preview, event }: { preview: log.Preview; event: Json }) {
  const { position, event_id } = preview;
  const text = (name: string) => event.get(name).plain;
  const erased = text("erased") === "true";
  return (
    <>
      <div class="tools">
        <a class="button" href={historyOf(preview)}>
          <Icon name="diff" /> Record history
        </a>
        <a class="button" href={here({ ...FIRST_PAGE, page: null, pin: `@${position}` })}>
          <Icon name="time" /> Pin to this event
        </a>
      </div>
      <dl class="facts">
        <Fact name="Source">{preview.source}</Fact>
        <Fact name="Stream">{preview.stream}</Fact>
        <ExactFact name="Key" text={preview.record_key} />
        <Fact name="Kind">
          <KindBadge kind={preview.kind} />
        </Fact>
        <Fact name="Observed">{preview.observed_at}</Fact>
        {event.members.has("occurred_at") && <Fact name="Occurred">{text("occurred_at")}</Fact>}
        <ExactFact name="Event ID" text={event_id} />
        <ExactFact name="Batch ID" text={text("batch_id")} />
        <ExactFact name="Content hash" text={text("content_hash")} />
        <ExactFact name="Event hash" text={text("event_hash")} />
      </dl>
      {erased ? (
        <ErasedNote />
      ) : (
        <JsonView
          title={`Payload, ${bytes(preview.payload_bytes)}`}
          value={event.get("payload")}
          file={`${event_id}.json`}
        />
      )}
    </>
  );
}
