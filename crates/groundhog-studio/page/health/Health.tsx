/** Whether the log can be trusted, and how it is doing. */

import * as log from "../server/log.ts";
import { ailment, count, server, stats } from "../server/pulse.ts";
import * as status from "../server/status.ts";
import { useLoad } from "../server/useLoad.ts";
import { download } from "../ui/download.ts";
import { bytes, counted, micros, number, time } from "../ui/format.ts";
import { Icon } from "../ui/Icon.tsx";
import { Card, ExactFact, Fact, Heading } from "../ui/layout.tsx";
import { Outcome } from "../ui/Outcome.tsx";
import { Damage } from "./Damage.tsx";
import { Flushes } from "./Flushes.tsx";

export function Health() {
  // The stats are new at each beat, and a writer can stop while the log stays as it is.
  const health = useLoad("health", status.health, stats.value);
  const head = useLoad("head", log.head, count.value);
  return (
    <div class="page">
      <Heading title="Health" about="Measured by the server, and read again each second." />
      <Outcome of={health}>
        {(health) => (
          <>
            <Tiles health={health} />
            <Outcome of={head}>{(head) => <Chain head={head} />}</Outcome>
            <div class="grid">
              <Flushes flushes={health.fsync} />
              <Card title="Server">
                <dl class="facts">
                  <Fact name="Version">{server.value?.version}</Fact>
                  <Fact name="Started">
                    {server.value && `${time(server.value.started_at)} UTC`}
                  </Fact>
                  <Fact name="Recovery">
                    {counted(health.recovery.replayed_frames, "group")} read back in{" "}
                    {micros(health.recovery.open_micros)}
                  </Fact>
                  <Fact name="Directory">
                    <code>{health.db_dir}</code>
                  </Fact>
                  <Fact name="This page">
                    <a href="/notices.txt" target="_blank">
                      Licences of its packages
                    </a>
                  </Fact>
                </dl>
              </Card>
            </div>
            <Damage reports={health.corruption.reports} />
          </>
        )}
      </Outcome>
    </div>
  );
}

function Tiles({ health: { ok, corruption, wal, page_count } }: { health: status.Health }) {
  const well = ok && ailment.value === undefined;
  const [state, why] = well
    ? ["Healthy", "No fault has been seen"]
    : corruption.reports.length > 0
      ? ["Damaged", "See the reports below"]
      : ["Not healthy", "See the notice above"];
  const tile = (name: string, figure: string, detail: string, tone?: string) => (
    <div class="card">
      <dt>{name}</dt>
      <dd>
        <strong class={tone}>{figure}</strong> {detail}
      </dd>
    </div>
  );
  return (
    <dl class="tiles">
      {tile("State", state, why, well ? "dot good" : "dot bad")}
      {tile("Events", number(wal.current_lsn), `${number(wal.checkpoint_lsn)} sealed`)}
      {tile("Stored", bytes(page_count * status.PAGE_BYTES), "Segments and tail")}
      {tile(
        "Tail",
        bytes(wal.bytes),
        `${counted(Math.max(0, wal.current_lsn - wal.checkpoint_lsn), "event")} not yet sealed`,
      )}
    </dl>
  );
}

function Chain({ head }: { head: log.Head }) {
  const save = () => download("head.json", "application/json", [JSON.stringify(head), "\n"]);
  const tools = (
    <button onClick={save}>
      <Icon name="download" /> head.json
    </button>
  );
  return (
    <Card title="Chain" about={`over ${counted(head.frontier_event_count, "event")}`} tools={tools}>
      <dl class="facts">
        <ExactFact name="Chain head" text={head.chain_head} />
        {head.frontier_event_id && <ExactFact name="Last event" text={head.frontier_event_id} />}
      </dl>
      <p class="note">
        Keep the head elsewhere. Later, <code>groundhog verify --chain --against head.json</code>{" "}
        proves that nothing up to it has changed.
      </p>
    </Card>
  );
}
