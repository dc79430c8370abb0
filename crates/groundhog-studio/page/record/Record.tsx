/** The history of one record. */

import { go, here, parameter, screen, wholeParameter } from "../address/address.ts";
import { WithEventPanel } from "../events/EventPanel.tsx";
import * as log from "../server/log.ts";
import { slowCount } from "../server/pulse.ts";
import { useLoad } from "../server/useLoad.ts";
import { usePast } from "../time/past.ts";
import { Icon } from "../ui/Icon.tsx";
import { Heading } from "../ui/layout.tsx";
import { Empty, Outcome } from "../ui/Outcome.tsx";
import { Pager } from "../ui/Pager.tsx";
import { Version } from "./Version.tsx";

const PAGE_VERSIONS = 20;

export function Record() {
  const record = {
    source: parameter("source"),
    stream: parameter("stream"),
    record_key: parameter("record_key"),
  };
  const [past, chosen] = [usePast(), wholeParameter("through")];
  const through = past ? Math.min(past.position, chosen ?? Infinity) : chosen;
  const load = async (signal: AbortSignal, previous?: log.Previews) => {
    if (!Object.values(record).every(Boolean))
      throw new Error("the address must name a source, a stream and a record_key");
    const query = { ...record, through };
    const from = previous && previous.snapshot.frontier_event_count + 1;
    if (previous && !(await log.newest({ ...query, from }, signal))) return previous;
    return log.previews({ ...query, limit: PAGE_VERSIONS }, signal);
  };
  const history = useLoad([record, through], load, through ?? slowCount.value);
  const tools = (
    <a class="button" href={screen("/", record)}>
      <Icon name="events" /> Show in Events
    </a>
  );
  return (
    <WithEventPanel>
      <Heading
        title={<bdi>{record.record_key ?? "Record"}</bdi>}
        about={`History of a record in ${record.source ?? "?"} / ${record.stream ?? "?"}, newest first`}
        tools={tools}
      />
      <Outcome of={history}>
        {({ previews, more }) => (
          <>
            {previews.length === 0 && <Empty icon="diff" title="This record has no events" />}
            <ol class="versions">
              {previews.map((version) => (
                <Version key={version.position} event={version} />
              ))}
            </ol>
            {(more || chosen !== undefined) && (
              <Pager
                labels={["Newest", "Older"]}
                back={chosen !== undefined && (() => go(here({ through: null })))}
                on={more && (() => go(here({ through: (previews.at(-1)?.position ?? 1) - 1 })))}
              />
            )}
          </>
        )}
      </Outcome>
    </WithEventPanel>
  );
}
