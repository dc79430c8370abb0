#!/usr/bin/env bash
# Forks a tenant, tries a change in the fork, and diffs it. The original stays as it was.
# Needs curl, jq, a server at $GROUNDHOG_URL, and in $GROUNDHOG_TOKEN the token it printed. Prints:
#
#   added: ["pro"], removed: ["legacy"], changed: ["team"]
#   fork: free 0, pro 90, team 24
#   original: free 0, legacy 5, team 20
set -euo pipefail
url=${GROUNDHOG_URL:-http://127.0.0.1:3000}
token=${GROUNDHOG_TOKEN:?set it to the token in the link that the server printed}
shop=example-$(date +%s)-$$
trial=$shop.trial

api() {
  curl -fsS "$url/api/v1/t/$1" -H "Authorization: Bearer $token" "${@:2}"
}

op() {
  jq -n --arg op "$2" --arg target "${3-}" '{op: $op, target: $target}' |
    api "$1/ops" -o /dev/null -H 'Content-Type: application/json' -d @-
}

query() {
  api "$1/query" -H 'Content-Type: text/plain' --data-binary "$2"
}

prices() {
  query "$1" plans | jq -r '[.rows[] | "\(.id) \(.price)"] | join(", ")'
}

op "$shop" create
query "$shop" 'plans |> insert [
  { id: "free", price: 0 }, { id: "legacy", price: 5 }, { id: "team", price: 20 }
]' >/dev/null

# A fork and a snapshot are one event each, and copy nothing.
op "$shop" fork "$trial"
op "$trial" snapshot before
query "$trial" 'atomic {
  plans |> filter id == "legacy" |> delete
  plans |> filter price > 0 |> update { price: price * 1.2 }
  plans |> insert { id: "pro", price: 90 }
}' >/dev/null
op "$trial" snapshot after

api "$trial/diff?collection=plans&from=before&to=after" |
  jq -r '"added: \(.added), removed: \(.removed), changed: \(.changed)"'
echo "fork: $(prices "$trial")"
echo "original: $(prices "$shop")"
op "$trial" delete
