import { server } from "../server/pulse.ts";
import { Icon } from "../ui/Icon.tsx";
import { Listing } from "../ui/layout.tsx";

export function EmptyLog() {
  const needsToken = server.value?.has_tokens;
  const command = `curl ${location.origin}/v1/events \\${needsToken ? '\n  -H "Authorization: Bearer $TOKEN" \\' : ""}
  -H 'Content-Type: application/json' -d '{
  "source": "shop", "batch_id": "first",
  "events": [
    {"stream": "orders", "record_key": "ord_1", "kind": "upserted",
     "payload": {"status": "placed", "total": 19.9}},
    {"stream": "orders", "record_key": "ord_1", "kind": "upserted",
     "payload": {"status": "shipped", "total": 19.9}}
  ]}'`;
  return (
    <div class="empty">
      <Icon name="events" />
      <h1>The log is empty</h1>
      <p>
        Run this in a terminal{needsToken && ", with TOKEN set to one that may append"}. The events
        will appear here as they arrive.
      </p>
      <Listing what="the command" text={command} />
    </div>
  );
}
