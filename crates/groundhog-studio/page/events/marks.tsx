/** What stands for an event wherever it is listed. */

import { screen } from "../address/address.ts";
import type { Preview } from "../server/log.ts";

export function historyOf({ source, stream, record_key }: Preview): string {
  return screen("/record", { source, stream, record_key });
}

export function KindBadge({ kind, erased }: { kind: string; erased?: boolean }) {
  const tone = erased
    ? "erased"
    : kind === "upserted"
      ? "good"
      : kind === "deleted"
        ? "bad"
        : "info";
  return (
    <bdi class={`badge ${tone}`} title={erased ? `${kind}, since erased` : kind}>
      {kind}
    </bdi>
  );
}

export function ErasedNote() {
  return (
    <p class="callout">
      <span>
        <strong>This payload was erased.</strong> The event’s key and hashes remain, so the chain
        still verifies.
      </span>
    </p>
  );
}
