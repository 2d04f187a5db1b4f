#!/bin/sh
# Stands in for paramd-worker, to test the daemon's queue on two GPUs that are not here. The job's
# shape says what to do. The real worker has tests of its own.
say() { printf '{"event":"%s",%s}\n' "$1" "$2"; }
device() { printf '{"name":"%s","vendor":"Acme","type":"gpu","driver":"%s","index":%d}' "$1" "${DRIVER:-1}" "$2"; }

case "$1 ${2:-}" in
"probe opencl")
    say result "\"devices\":[$(device "Acme One" 0),$(device "Acme Two" 1)],\"libraries\":{\"clblast\":\"${LIBRARY:-1.5.3}\"}"
    exit ;;
"probe cuda")
    say result '"devices":[]'
    exit ;;
esac

job=$(cat)
say started "\"runner\":\"library\",\"backend\":\"opencl\",\"version\":\"${LIBRARY:-1.5.3}\",\"shape\":{\"n\":9}"
case "$1 $job" in
*'"shape":{"n":1}'*) # never ends, and has a child
    sleep 600 &
    say note "\"message\":\"$$ $!\""
    wait ;;
*'"shape":{"n":2}'*) [ "${FIXED:-}" ] && verdict=passed; say result "\"verdict\":\"${verdict:-wrong}\"" ;;
*'"shape":{"n":3}'*) say error '"code":"busy","message":"out of device memory"' ;;
*'"shape":{"n":4}'*) echo "not an event" ;;
*'"shape":{"n":5}'*) kill -KILL $$ ;;
verify*) say result '"verdict":"passed"' ;;
*'"budget":600.0'*) # trials without end
    count=0
    while say trial "\"params\":{\"WGS1\":$((count += 1)),\"WGS2\":1},\"verdict\":\"passed\",\"ms\":1"; do
        sleep 0.005
    done ;;
*) # a winner whose WGS1 is the budget
    budget=${job##*\"budget\":}
    say result "\"improved\":true,\"params\":{\"WGS1\":${budget%%.*},\"WGS2\":1},\"speedup\":2" ;;
esac
