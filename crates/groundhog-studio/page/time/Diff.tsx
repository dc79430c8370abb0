/** What differs in a tenant between two points. */

import { go, here, parameter } from "../address/address.ts";
import * as log from "../server/log.ts";
import { useLoad } from "../server/useLoad.ts";
import * as views from "../server/views.ts";
import { TenantScreen } from "../tenants/TenantScreen.tsx";
import { Empty, Outcome } from "../ui/Outcome.tsx";
import { CollectionDiff } from "./CollectionDiff.tsx";
import { useState } from "preact/hooks";

export function Diff() {
  return (
    <div class="page">
      <TenantScreen
        title="Diff"
        about="A point is a snapshot’s name, @position, or @time such as @2026-07-14T16:30:00Z."
        readsRows
      >
        {({ tenant }) => <Comparison tenant={tenant} />}
      </TenantScreen>
    </div>
  );
}

interface Points {
  from?: string;
  to?: string;
  collection?: string;
}

async function compare(tenant: string, { from, to, collection }: Points, signal: AbortSignal) {
  if (from === undefined) return null;
  // Now is held to one position, so that the fields opened later agree with the lists.
  to ??= `@${(await log.head(signal)).frontier_event_count}`;
  const names = collection
    ? [collection]
    : (await views.collections({ tenant }, signal)).map(({ name }) => name);
  const diffs: views.Diff[] = [];
  for (const collection of names)
    diffs.push(await views.diff(tenant, { collection, from, to }, signal));
  return {
    from,
    to,
    diffs: diffs.filter(
      ({ added, removed, changed }) => added.length + removed.length + changed.length > 0,
    ),
  };
}

function Comparison({ tenant }: { tenant: string }) {
  const points = {
    from: parameter("from"),
    to: parameter("to"),
    collection: parameter("collection"),
  };
  const [asks, setAsks] = useState(0);
  const result = useLoad([tenant, points, asks], (signal) => compare(tenant, points, signal));
  const snapshots = useLoad(tenant, (signal) => views.snapshots(tenant, signal)).value;
  const collections = useLoad(tenant, (signal) => views.collections({ tenant }, signal)).value;

  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    const inputs = [...(event.currentTarget as Element).querySelectorAll("input")];
    go(here(Object.fromEntries(inputs.map(({ name, value }) => [name, value.trim()]))));
    setAsks(asks + 1);
  };
  const field = (label: string, name: keyof Points, hint: string, options?: { name: string }[]) => (
    <label>
      {label}
      <input
        key={points[name]}
        name={name}
        defaultValue={points[name]}
        placeholder={hint}
        required={name === "from"}
        list={`known-${name}`}
        autocomplete="off"
        spellcheck={false}
      />
      <datalist id={`known-${name}`}>
        {options?.map(({ name }) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </label>
  );
  return (
    <>
      <form class="card fields padded" onSubmit={submit}>
        {field("From", "from", "a snapshot, or @42", snapshots)}
        {field("To", "to", "now", snapshots)}
        {field("Collection", "collection", "all", collections)}
        <button class="primary">Compare</button>
      </form>
      <Outcome of={result}>
        {(result) => {
          if (!result) return <Empty icon="diff" title="Choose a point to compare from" />;
          if (result.diffs.length === 0)
            return <Empty icon="check" title="No row differs between these points" />;
          return result.diffs.map((diff) => (
            <CollectionDiff
              key={diff.collection}
              tenant={tenant}
              from={result.from}
              to={result.to}
              diff={diff}
            />
          ));
        }}
      </Outcome>
    </>
  );
}
