#!/usr/bin/env bash
# Shows that a batch is stored once, however often it is sent.
# Needs curl, jq, and a server at $GROUNDHOG_URL. Prints:
#
#   first try: committed
#   same again: duplicate
#   same ID, other content: batch_id_conflict
#   events in the log: 1
set -euo pipefail
url=${GROUNDHOG_URL:-http://127.0.0.1:3000}
source=example-$(date +%s)-$$

# Derive the batch ID from the work, not from the attempt. Then curl may retry a timeout or a 429.
pay() {
  jq -n --arg source "$source" --argjson cents "$1" '{
    source: $source,
    batch_id: "invoice-17",
    events: [{stream: "payments", record_key: "inv_17", kind: "paid", payload: {cents: $cents}}]
  }' | curl -sS --retry 5 "$url/v1/events" -H 'Content-Type: application/json' -d @-
}

pay 1990 | jq -r '"first try: \(.status)"'
pay 1990 | jq -r '"same again: \(.status)"'
pay 2500 | jq -r '"same ID, other content: \(.error)"'
curl -fsS "$url/v1/events?source=$source" | jq -r '"events in the log: \(.events | length)"'
