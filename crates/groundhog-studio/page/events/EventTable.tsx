import { useLayoutEffect } from "preact/hooks";

import { here, wholeParameter } from "../address/address.ts";
import { rowLeadsTo } from "../address/links.ts";
import type { Preview } from "../server/log.ts";
import { bytes, number, time } from "../ui/format.ts";
import { FIRST_PAGE } from "./filter.ts";
import { historyOf, KindBadge } from "./marks.tsx";

interface Props {
  events: Preview[];
  /** Told whether the keyboard's focus is in the table. */
  onHold: (held: boolean) => void;
}

export function EventTable({ events, onHold }: Props) {
  useLayoutEffect(() => () => onHold(false), [onHold]);
  const open = wholeParameter("event");
  const focused = ({ target }: Event) =>
    onHold(target instanceof Element && target.matches(":focus-visible"));
  return (
    <table class="events" onFocusIn={focused} onFocusOut={() => onHold(false)}>
      <thead>
        <tr>
          <th class="position">Position</th>
          <th class="observed">Observed (UTC)</th>
          <th class="source">Source</th>
          <th>Stream</th>
          <th>Key</th>
          <th class="kind">Kind</th>
          <th class="payload">Payload</th>
          <th class="size">Size</th>
        </tr>
      </thead>
      <tbody>
        {events.map((event) => {
          const { position, source, stream, record_key } = event;
          const [url, observed] = [here({ event: position }), time(event.observed_at)];
          return (
            <tr
              key={position}
              class="leads"
              aria-current={position === open || undefined}
              onClick={rowLeadsTo(url)}
            >
              <td class="position">
                <a href={url} aria-label={`Event ${number(position)}`}>
                  {number(position)}
                </a>
              </td>
              <td class="observed" title={event.observed_at}>
                <span class="year">{observed.slice(0, 5)}</span>
                {observed.slice(5)}
              </td>
              <td>
                <a
                  class="plain"
                  tabIndex={-1}
                  href={here({ ...FIRST_PAGE, source })}
                  title={`Only ${source}`}
                >
                  {source}
                </a>
              </td>
              <td>
                <a
                  class="plain"
                  tabIndex={-1}
                  href={here({ ...FIRST_PAGE, source, stream })}
                  title={`Only ${stream}`}
                >
                  {stream}
                </a>
              </td>
              <td>
                <a
                  class="plain code"
                  tabIndex={-1}
                  href={historyOf(event)}
                  title={`History of ${record_key}`}
                >
                  {record_key}
                </a>
              </td>
              <td>
                <KindBadge kind={event.kind} erased={event.erased} />
              </td>
              <td class="payload">{event.erased ? <em>erased</em> : event.payload_start}</td>
              <td class="size">{event.erased ? "–" : bytes(event.payload_bytes)}</td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}
