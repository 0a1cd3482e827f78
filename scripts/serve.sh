# For the scripts that need a server. Source it after lib.sh.

# start_server PROGRAM FOLDER [FLAGS...] serves on a free loopback port, which it puts in $address,
# until stop_server or the script's end. The data and the log go into FOLDER, which is emptied.
start_server() {
  server_log=$2/server.log
  rm -rf "$2" && mkdir -p "$2" && touch "$server_log"
  "$1" --listen 127.0.0.1:0 --data-dir "$2" --log-format json \
    --drain-time 0 "${@:3}" >>"$server_log" &
  server=$!
  trap 'kill $server 2>/dev/null' EXIT
  address=$(logged listening address)
}

stop_server() {
  trap - EXIT
  kill $server
  wait $server || fail "the server did not exit cleanly"
}

# logged EVENT [FIELD] prints the first log line of an event, or one field, as soon as there is one.
logged() {
  for _ in {1..600}; do
    grep -m 1 "\"event\": *\"$1\"" "$server_log" | jq -cer ".${2-}" 2>/dev/null | grep . && return
    kill -0 $server 2>/dev/null || break
    sleep 0.05
  done
  cat "$server_log" >&2
  fail "the server never logged '$1'"
}
