#!/bin/sh
# Usage: demo.sh BUILD [SECONDS]. Observes a CLBlast program, tunes it for that long, and runs it
# again. It has a daemon of its own, and keeps nothing.
set -eu
PATH=$(cd "$1" && pwd):$PATH
folder=$(mktemp -d)
export PARAMD_SOCKET="$folder/socket"

paramd --socket "$PARAMD_SOCKET" --state "$folder" 2>"$folder/log" &
daemon=$!
trap 'kill "$daemon" 2>/dev/null && wait "$daemon"; rm -rf "$folder"' EXIT
trap 'exit 130' INT TERM
until paramctl status >/dev/null 2>&1; do
    kill -0 "$daemon" 2>/dev/null || { cat "$folder/log" >&2; exit 1; }
    sleep 0.05
done

show() {
    printf '\n$ %s\n' "$*"
    "$@" >"$folder/output"
    cat "$folder/output"
}

show paramctl run --observe -- eigenvalue
read -r before _ <"$folder/output"
show paramctl usage
show paramctl tune --budget "${2:-40}" -- eigenvalue
show paramctl run --summary -- eigenvalue
read -r after _ <"$folder/output"

awk -v before="$before" -v after="$after" 'BEGIN {
    printf "\nA step took %s ms before and %s ms after, a gain of %.2f.\n", before, after, before / after
}'
echo "To do the same for your program: paramctl tune -- PROGRAM, then paramctl run -- PROGRAM"
