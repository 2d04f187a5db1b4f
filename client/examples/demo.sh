#!/bin/sh
# Usage: demo.sh BUILD. Starts a private daemon, asks it two things, and stops it.
set -eu
build=$1
folder=$(mktemp -d)
export PARAMD_SOCKET="$folder/socket"

"$build/paramd" --socket "$PARAMD_SOCKET" --state "$folder" 2>"$folder/log" &
daemon=$!
trap 'kill "$daemon" 2>/dev/null && wait "$daemon"; rm -rf "$folder"' EXIT
until "$build/paramctl" status >/dev/null 2>&1; do
    kill -0 "$daemon" 2>/dev/null || { cat "$folder/log" >&2; exit 1; }
    sleep 0.05
done

for command in "devices" "lookup Tonga xgemv"; do
    printf '\n$ paramctl %s\n' "$command"
    # shellcheck disable=SC2086 # the words are meant to split
    "$build/paramctl" $command
done

cat <<END

That daemon was only for this demo. To keep one running for yourself:
    $build/paramd &
or for everyone on this machine:
    sudo make install && sudo systemctl enable --now paramd.socket
END
