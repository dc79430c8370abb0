#!/usr/bin/env bash
# Closes a source for good, and starts a successor that names it.
# Needs curl, jq, and a server at $GROUNDHOG_URL. Prints:
#
#   old source: committed
#   retirement: retired
#   old source: source_retired
#   successor: committed
set -euo pipefail
url=${GROUNDHOG_URL:-http://127.0.0.1:3000}
old=example-$(date +%s)-$$

post() {
  curl -sS "$url$1" -H 'Content-Type: application/json' -d @-
}

append_to_old() {
  jq -n --arg old "$old" --arg id "$1" '{
    source: $old,
    batch_id: $id,
    events: [{stream: "contacts", record_key: $id, kind: "upserted", payload: {}}]
  }' | post /v1/events | jq -r '"old source: \(.status // .error)"'
}

append_to_old before
retirement=$(jq -n --arg old "$old" '{source: $old}' | post /v1/sources/retire)
jq -r '"retirement: \(.status)"' <<<"$retirement"
append_to_old after

# The marker must be the successor's first event, and must name where the old source ended.
jq '{
  source: "\(.source).v2",
  batch_id: "succession",
  events: [{
    stream: "groundhog.source_lineage",
    kind: "source_succeeded",
    record_key: .source,
    payload: {v: 1, predecessor_source: .source, predecessor_final_frontier: .final_frontier}
  }]
}' <<<"$retirement" | post /v1/events | jq -r '"successor: \(.status // .error)"'
