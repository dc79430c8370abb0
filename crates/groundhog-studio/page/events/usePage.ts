/** One page of the list of events. */

import { wholeParameter } from "../address/address.ts";
import * as log from "../server/log.ts";
import { count } from "../server/pulse.ts";
import { useLoad } from "../server/useLoad.ts";
import { usePast } from "../time/past.ts";
import type { Filter } from "./filter.ts";

const PAGE_EVENTS = 50;

export interface Page {
  /** Newest first. */
  events: log.Preview[];
  older: boolean;
  /** The length of the log when it was read. */
  count: number;
}

/**
 * The page ends at the position `through`, or starts at `from`. With neither it follows the end of
 * the log, unless it is `held`.
 */
export function usePage(filter: Filter, held: boolean) {
  const [past, from, chosen] = [usePast(), wholeParameter("from"), wholeParameter("through")];
  const through = past ? Math.min(past.position, chosen ?? Infinity) : chosen;
  const live = from === undefined && through === undefined;

  const load = async (signal: AbortSignal, previous?: Page): Promise<Page> => {
    if (previous && (held || !live)) return previous;
    const query = { ...filter, through, limit: PAGE_EVENTS };
    if (from !== undefined) {
      const { previews, snapshot } = await log.previews({ ...query, from, order: "asc" }, signal);
      return { events: previews.reverse(), older: from > 1, count: snapshot.frontier_event_count };
    }
    // Only what is new is read, so a large payload on the page costs the server nothing more.
    const { previews, more, snapshot } = await log.previews(
      { ...query, from: previous && previous.count + 1 },
      signal,
    );
    const events = more ? previews : [...previews, ...(previous?.events ?? [])];
    const older = more || events.length > PAGE_EVENTS || (previous?.older ?? false);
    return { events: events.slice(0, PAGE_EVENTS), older, count: snapshot.frontier_event_count };
  };
  const page = useLoad([filter, from, through], load, live && !held && count.value);
  return { page, live, paused: from !== undefined || chosen !== undefined };
}
