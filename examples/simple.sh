#!/usr/bin/env bash
# Appends through the simple API, and reads back by ID and in order.
# Needs curl, jq, and a server at $GROUNDHOG_URL. Prints:
#
#   by ID: {"reading":21.5}
#   then thermometer: {"reading":21.7}
#   then Front Door: "opened"
set -euo pipefail
url=${GROUNDHOG_URL:-http://127.0.0.1:3000}

# An array commits as a whole, even when it mixes sources.
first=$(curl -fsS "$url/events" -H 'Content-Type: application/json' -d '[
  {"source": "thermometer", "payload": {"reading": 21.5}},
  {"source": "thermometer", "payload": {"reading": 21.7}},
  {"source": "Front Door", "payload": "opened"}
]' | jq -r '.[0].id')

curl -fsS "$url/events/$first" | jq -r '"by ID: \(.payload)"'
curl -fsS "$url/events?after=$first&limit=2" | jq -r '.[] | "then \(.source): \(.payload | tojson)"'
