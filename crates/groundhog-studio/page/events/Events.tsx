/** The first screen: the newest events, as they arrive. */

import { useState } from "preact/hooks";

import { go, here, screen, wholeParameter } from "../address/address.ts";
import { count, eventsPerSecond, trouble } from "../server/pulse.ts";
import { usePast } from "../time/past.ts";
import { counted, number } from "../ui/format.ts";
import { Icon } from "../ui/Icon.tsx";
import { Heading } from "../ui/layout.tsx";
import { Empty, Outcome } from "../ui/Outcome.tsx";
import { Pager } from "../ui/Pager.tsx";
import { EmptyLog } from "./EmptyLog.tsx";
import { WithEventPanel } from "./EventPanel.tsx";
import { EventTable } from "./EventTable.tsx";
import { asQuery, filterInAddress, FIRST_PAGE } from "./filter.ts";
import { Filters } from "./Filters.tsx";
import { type Page, usePage } from "./usePage.ts";
import { Volume } from "./Volume.tsx";

export function Events() {
  const [filter, past] = [filterInAddress(), usePast()];
  // Rows must not move away under the keyboard's focus.
  const [held, setHeld] = useState(false);
  const { page, live, paused } = usePage(filter, held);
  const total = past?.position ?? count.value ?? 0;
  if (count.value === 0) return <EmptyLog />;

  const end = wholeParameter("through") ?? page.value?.events[0]?.position ?? total;
  const toggle = () =>
    go(here({ ...FIRST_PAGE, through: paused ? null : (page.value?.count ?? total) }));
  const rate = past || trouble.value ? 0 : Math.round(eventsPerSecond.value);
  const tools = (
    <>
      {filter.source && filter.source !== "system" && (
        <a
          class="button"
          href={screen("/query", {
            tenant: filter.source,
            q: asQuery(filter),
            pin: past && `@${past.position}`,
          })}
        >
          <Icon name="query" /> Open as query
        </a>
      )}
      {!past && (
        <button onClick={toggle} class={paused ? "primary" : undefined}>
          <Icon name={paused ? "play" : "pause"} /> {paused ? "Resume" : "Pause"}
        </button>
      )}
    </>
  );
  const about = (
    <>
      {live && !trouble.value && (
        <span class={held ? "dot" : "dot good"}>
          {held ? "Held while a row has the focus" : "Live"}
        </span>
      )}
      {paused && !past && (
        <span class="dot">Paused, {counted(Math.max(0, total - end), "event")} behind</span>
      )}
      <span>{counted(total, "event")}</span>
      {rate > 0 && <span>{number(rate)} a second</span>}
    </>
  );
  return (
    <WithEventPanel>
      <Heading title="Events" about={about} tools={tools} />
      <Volume filter={filter} />
      <section class="card" aria-label="List of events">
        <Filters filter={filter} />
        <Outcome of={page}>
          {({ events }) =>
            events.length > 0 ? (
              <EventTable events={events} onHold={setHeld} />
            ) : (
              <Empty icon="events" title={paused ? "No more events match" : "No events match"}>
                <p>
                  Filters match exactly.
                  {live && " A matching event will appear here when it arrives."}
                </p>
              </Empty>
            )
          }
        </Outcome>
        <Pages page={page.value} newer={paused && end < total} />
      </section>
    </WithEventPanel>
  );
}

function Pages({ page, newer }: { page?: Page; newer: boolean }) {
  const [first, last] = [page?.events[0], page?.events.at(-1)];
  return (
    <Pager
      labels={["Newer", "Older"]}
      back={newer && !!first && (() => go(here({ ...FIRST_PAGE, from: first.position + 1 })))}
      on={
        !!page?.older && !!last && (() => go(here({ ...FIRST_PAGE, through: last.position - 1 })))
      }
    >
      {first && last && `Positions ${number(last.position)} to ${number(first.position)}`}
    </Pager>
  );
}
