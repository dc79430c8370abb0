#!/usr/bin/env bash
# Reads one stream a page at a time, up to the end of the log.
# Needs curl, jq, and a server at $GROUNDHOG_URL. Prints:
#
#   page: ord_1 ord_2
#   page: ord_3 ord_4
#   page: ord_5
set -euo pipefail
url=${GROUNDHOG_URL:-http://127.0.0.1:3000}
source=example-$(date +%s)-$$

jq -n --arg source "$source" '{
  source: $source,
  batch_id: "five-orders",
  events: [range(1; 6) | {stream: "orders", record_key: "ord_\(.)", kind: "placed", payload: {}}]
}' | curl -fsS -o /dev/null "$url/v1/events" -H 'Content-Type: application/json' -d @-

# The cursor to keep is next_after. It also moves past events that the filter leaves out.
cursor=
while true; do
  page=$(curl -fsS "$url/v1/events?source=$source&stream=orders&limit=2${cursor:+&after=$cursor}")
  jq -r '"page: \([.events[].record_key] | join(" "))"' <<<"$page"
  cursor=$(jq -r .next_after <<<"$page")
  [[ $cursor != $(jq -r .snapshot_through_event_id <<<"$page") ]] || break
done
