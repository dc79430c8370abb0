#!/usr/bin/env bash
# Two writers read the same record and both try to change it. Only the first succeeds.
# Needs curl, jq, and a server at $GROUNDHOG_URL. Prints:
#
#   open: committed
#   ada: committed
#   bob: record_conflict
#   the seat is held by ada
set -euo pipefail
url=${GROUNDHOG_URL:-http://127.0.0.1:3000}
source=example-$(date +%s)-$$

latest() {
  curl -fsS "$url/v1/events?source=$source&stream=seats&record_key=12A&order=desc&limit=1" | jq '.events[0]'
}

# $2 is the ID of the record's last event as JSON, or null if it must have none yet.
hold() {
  jq -n --arg source "$source" --arg holder "$1" --argjson seen "$2" '{
    source: $source,
    batch_id: "12A-\($holder)",
    record_preconditions: [{stream: "seats", record_key: "12A", expected_event_id: $seen}],
    events: [{stream: "seats", record_key: "12A", kind: "upserted", payload: {holder: $holder}}]
  }' | curl -sS "$url/v1/events" -H 'Content-Type: application/json' -d @- |
    jq -r --arg holder "$1" '"\($holder): \(.status // .error)"'
}

hold open null
seen=$(latest | jq .event_id)
hold ada "$seen"
hold bob "$seen"
latest | jq -r '"the seat is held by \(.payload.holder)"'
