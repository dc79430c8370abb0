/** Each op, with the question that comes before it. */

import type { ComponentChildren } from "preact";

import { parameter } from "../address/address.ts";
import * as views from "../server/views.ts";
import { confirm } from "../ui/Confirmation.tsx";

/** An op acts on the present, so it is not offered under a pin. */
export function OpButton(props: {
  onClick: () => void;
  class?: string;
  label?: string;
  children: ComponentChildren;
}) {
  const pinned = parameter("pin") !== undefined;
  return (
    <button
      class={props.class}
      aria-label={props.label}
      disabled={pinned}
      title={pinned ? "Go back to now first" : undefined}
      onClick={props.onClick}
    >
      {props.children}
    </button>
  );
}

export const create = () =>
  confirm({
    title: "Create a tenant",
    body: (
      <p>It starts empty. A name has lower-case letters, digits, dots, dashes and underscores.</p>
    ),
    field: { label: "Name" },
    verb: "Create",
    act: (name) => views.apply({ op: "create", name }),
  });

export const snapshot = (name: string) =>
  confirm({
    title: `Take a snapshot of ${name}`,
    body: (
      <p>This names the tenant’s present state, and copies nothing. A name can be used once.</p>
    ),
    field: { label: "Name" },
    verb: "Take snapshot",
    act: (target) => views.apply({ op: "snapshot", name, target }),
  });

export const fork = (name: string) =>
  confirm({
    title: `Fork ${name}`,
    body: (
      <p>
        A new tenant starts as this one is now. Nothing is copied, and neither sees the other’s
        later writes.
      </p>
    ),
    field: { label: "Name of the fork" },
    verb: "Fork",
    act: (target) => views.apply({ op: "fork", name, target }),
  });

export const suspend = (name: string) =>
  confirm({
    title: `Suspend ${name}?`,
    body: (
      <p>
        Its queries, diffs and tails are refused until it is resumed. Appends and replays go on.
      </p>
    ),
    verb: "Suspend",
    destroys: true,
    act: () => views.apply({ op: "suspend", name }),
  });

export const resume = (name: string) =>
  confirm({
    title: `Resume ${name}?`,
    body: <p>Its queries, diffs and tails are answered again.</p>,
    verb: "Resume",
    act: () => views.apply({ op: "resume", name }),
  });

export const remove = (name: string) =>
  confirm({
    title: `Delete ${name}?`,
    body: (
      <p>
        Its rows and snapshots go for good. Its forks live on, and its events stay in the log:{" "}
        <code>groundhog erase</code> removes their payloads.
      </p>
    ),
    field: { label: `Type “${name}” to confirm`, must: name },
    verb: "Delete",
    destroys: true,
    act: () => views.apply({ op: "delete", name }),
  });

export const compact = () =>
  confirm({
    title: "Compact the log?",
    body: (
      <p>This seals the tail and checkpoints the views, for all tenants. It drops no history.</p>
    ),
    verb: "Compact",
    act: () => views.apply({ op: "compact" }),
  });

export const migrate = (tenant: string) =>
  confirm({
    title: `Migrate ${tenant}?`,
    body: (
      <p>
        It takes on the deployed schemas now, as it would at its next query. No event is rewritten.
      </p>
    ),
    verb: "Migrate",
    act: async () => {
      await views.collections({ tenant });
      // Where nothing can be logged, the read above succeeds without migrating.
      if ((await views.schema(tenant)).pending_migration)
        throw new Error("this server could not log the migration");
      return `migrated tenant '${tenant}'`;
    },
  });
