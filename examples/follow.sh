#!/usr/bin/env bash
# Follows a source, hangs up, and resumes with no gap and no repeat.
# Needs curl, jq, and a server at $GROUNDHOG_URL. Prints:
#
#   snapshot: queued
#   live: started
#   hung up
#   snapshot: finished
set -euo pipefail
url=${GROUNDHOG_URL:-http://127.0.0.1:3000}
source=example-$(date +%s)-$$

append() {
  jq -n --arg source "$source" --arg kind "$1" '{
    source: $source,
    batch_id: "job_1-\($kind)",
    events: [{stream: "jobs", record_key: "job_1", kind: $kind, payload: {}}]
  }' | curl -fsS -o /dev/null "$url/v1/events" -H 'Content-Type: application/json' -d @-
}

cursor=
connect() {
  exec 3< <(exec curl -fsS --no-buffer "$url/v1/events?follow=true&source=$source${cursor:+&after=$cursor}")
  follower=$!
}

# Waits for the next record that has events, prints them, and keeps the last ID as the cursor.
receive() {
  while read -r record <&3; do
    if jq -er '.phase as $phase | .events[]? | "\($phase): \(.kind)"' <<<"$record"; then
      cursor=$(jq -r .last_event_id <<<"$record")
      return
    fi
  done
  return 1
}

append queued
connect
receive
append started
receive
kill "$follower"
echo "hung up"

append finished
connect
receive
kill "$follower"
