#!/usr/bin/env bash
# Records what a release stores, for TestWhatReleasesStoredStillOpens. Run it once for each release that changes a format:
#
#   record.sh BINARY FOLDER EMPTY_DATABASE_URL
#
# It needs curl, jq, a pg_dump as new as the server, and the variables that `go run ./testenv/run -serve` prints.
set -euo pipefail
binary=$1 out=$2 work=$(mktemp -d) address=127.0.0.1:18471 table=released_orders
export DECANT_DATABASE_URL=$3 DECANT_DATA_DIR=$work/data DECANT_ADMIN_TOKEN=recording
export DECANT_SECRET_KEY=0000000000000000000000000000000000000000000000000000000000000001
api() { curl -sS --fail-with-body -H "Authorization: Bearer $DECANT_ADMIN_TOKEN" "http://$address/api/v1/$1" "${@:2}"; }
draft() { # the draft's JSON, then its file
  id=$(api drafts -d "$1" | jq -r .id)
  printf 'id,Order Date,ZIP,amount,tags\n%b' "$2" | api "drafts/$id/uploads?name=orders.csv" --data-binary @- >/dev/null
}

mkdir -p "$out"
"$binary" serve --listen $address --controller "$DECANT_TEST_CONTROLLER" --broker "$DECANT_TEST_BROKER" >"$work/printed" &
server=$!
"$binary" worker &
worker=$!
trap 'kill $server $worker 2>/dev/null; for kind in tables schemas; do curl -s -X DELETE "$DECANT_TEST_CONTROLLER/$kind/$table"; done; rm -rf "$work"' EXIT
until token=$(grep -oP 'token=\K.*' "$work/printed"); do kill -0 $server; sleep 0.2; done

api setup -d '{"token": "'"$token"'", "name": "Admin", "email": "admin@example.com", "password": "long enough"}' >/dev/null
api connections -d '{"kind": "s3", "name": "Lake", "settings": {"endpoint": "http://127.0.0.1:1", "access_key_id": "id", "secret_access_key": "a-secret"}}' >/dev/null
api expressions -d '{"name": "Doubled", "expression": "amount * 2"}' >/dev/null

draft '{}' '1,13/03/2024,01234,9.50,a;b\n2,14/03/2024,20095,12.00,b\n3,15/03/2024,75001,3.25,c,too many\n'
api "drafts/$id" -X PATCH -d '{"revision": 2, "spec": {"name": "'$table'", "mapping": {"add_fields": true, "time_zone": "Europe/Berlin", "columns": [
  {"source": "Order Date", "name": "ordered_at", "date_order": "dmy"}, {"source": "tags", "split": ";"}, {"name": "doubled", "expression": "amount * 2"}]}}}' >/dev/null
run=$(api "drafts/$id/launch" -X POST | jq -r .id)
while [ "$(api "runs/$run" | jq -r .finished_at)" = null ]; do sleep 0.5; done
dataset=$(api "runs/$run" | jq -er 'select(.state == "succeeded") | .dataset_id')
api "datasets/$dataset" | jq .spec >"$out/resolved.spec.json"

# A run that waits in the queue, and a draft that is still open.
kill $worker && wait $worker
draft '{"dataset_id": "'"$dataset"'"}' '4,16/03/2024,10115,1.00,a\n'
api "drafts/$id/launch" -X POST >/dev/null
draft '{"dataset_id": "'"$dataset"'"}' '5,17/03/2024,80331,2.00,b\n6,18/03/2024,50667,3.00,c\n'

pg_dump --no-owner --no-privileges --inserts "$DECANT_DATABASE_URL" | grep -vE '^(--|\\(un)?restrict |$)' >"$out/database.sql"
cp -r "$DECANT_DATA_DIR/files" "$out/"

printf 'id,Order Date,ZIP,amount,tags\n1,13/03/2024,01234,9.50,a;b\n2,14/03/2024,20095,12.00,b\n' >"$out/orders.csv"
for spec in "$out"/*.spec.*; do
  (cd "$out" && "$binary" inspect orders.csv --spec "$(basename "$spec")" --json) | jq -c '{columns: [.columns[] | {name, type, role, multi_value}], time_column, rows}' >"${spec%.spec.*}.want.json"
done
