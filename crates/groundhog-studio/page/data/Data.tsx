/** A tenant's collections, and the rows of one. */

import { go, here, parameter, screen, wholeParameter } from "../address/address.ts";
import { rowLeadsTo } from "../address/links.ts";
import { WithEventPanel } from "../events/EventPanel.tsx";
import { quoteName } from "../query/language.ts";
import { slowCount } from "../server/pulse.ts";
import { useLoad } from "../server/useLoad.ts";
import * as views from "../server/views.ts";
import { TenantScreen } from "../tenants/TenantScreen.tsx";
import { counted, number } from "../ui/format.ts";
import { Icon } from "../ui/Icon.tsx";
import { Card } from "../ui/layout.tsx";
import { Empty, Outcome } from "../ui/Outcome.tsx";
import { Pager, range } from "../ui/Pager.tsx";
import { PAGE_ROWS, pageOfRows, type Row } from "./rows.ts";
import { RowTable } from "./RowTable.tsx";

export function Data() {
  return (
    <WithEventPanel>
      <TenantScreen title="Data" about="A row is the latest upserted payload of a key." readsRows>
        {(target) => <Collections target={target} />}
      </TenantScreen>
    </WithEventPanel>
  );
}

const useCollections = (target: views.Target) =>
  useLoad(target, (signal) => views.collections(target, signal), target.pin ?? slowCount.value);

function Collections({ target }: { target: views.Target }) {
  const browse = (collections: views.Collection[]) => {
    const name = parameter("collection") ?? collections[0]?.name;
    const current = collections.find((collection) => collection.name === name);
    if (collections.length === 0) {
      return (
        <Empty icon="data" title={`${target.tenant} has no collections`}>
          <p>A stream becomes a collection with its first event of the kind “upserted”.</p>
          <a href={screen("/query", { q: "log() |> take 100" })}>Query its events of every kind</a>
        </Empty>
      );
    }
    return (
      <div class="browser">
        <nav class="card list" aria-label="Collections">
          {collections.map(({ name: collection, row_estimate }) => (
            <a
              key={collection}
              href={screen("/data", { collection })}
              title={collection}
              aria-current={collection === name ? "page" : undefined}
            >
              <span>{collection}</span> <small>{number(row_estimate)}</small>
            </a>
          ))}
        </nav>
        {current ? (
          <Rows target={target} collection={current} />
        ) : (
          <Empty icon="data" title={`There is no collection named ${name ?? ""}`} />
        )}
      </div>
    );
  };
  return <Outcome of={useCollections(target)}>{browse}</Outcome>;
}

function Rows({
  target,
  collection: { name, row_estimate: total },
}: {
  target: views.Target;
  collection: views.Collection;
}) {
  const pages = Math.max(1, Math.ceil(total / PAGE_ROWS));
  const page = Math.min(pages, wholeParameter("page") || 1);
  const skip = (page - 1) * PAGE_ROWS;
  const loaded = useLoad(
    [target, name, skip],
    (signal) => pageOfRows(target, name, skip, signal),
    target.pin ?? slowCount.value,
  );
  const turn = (page: number) => () => go(here({ collection: name, page }));
  const tableRow = ({ id, lsn, characters, fields }: Row) => {
    const url = here({ collection: name, event: lsn });
    return {
      key: id,
      handle: (
        <a href={url} title={id}>
          {id}
        </a>
      ),
      fields:
        fields ??
        `Too large for the table (${counted(characters, "character")}). Open the row to see it.`,
      current: lsn === wholeParameter("event"),
      onClick: rowLeadsTo(url),
    };
  };
  const tools = (
    <a class="button" href={screen("/query", { q: `${quoteName(name)}\n  |> take 100` })}>
      <Icon name="query" /> Open as query
    </a>
  );
  return (
    <Card title={name} about={counted(total, "row")} tools={tools}>
      <Outcome of={loaded}>
        {({ rows, columns }) =>
          rows.length > 0 ? (
            <RowTable handle="id" columns={columns} rows={rows.map(tableRow)} />
          ) : (
            <p class="note">There are no rows.</p>
          )
        }
      </Outcome>
      <Pager back={page > 1 && turn(page - 1)} on={page < pages && turn(page + 1)}>
        {total > 0 && range(skip, Math.min(PAGE_ROWS, total - skip), total)}
      </Pager>
    </Card>
  );
}
