# shellcheck shell=bash
# Comes before a page's examples. It notes the status of each request in $STATUSES, where neither a pipe nor a
# command substitution can hide it, and lets no request go anywhere but to the test's own server.
set -euo pipefail

curl() {
    local word address="" patience=60 is_stream="" headers outcome=0
    for word in "$@"; do
        case $word in
            "$FANLINE_URL"/*) address=$word ;;
            http://* | https://*) address="" && break ;;
            -N | --no-buffer) is_stream=yes patience=5 ;;
        esac
    done
    if [[ -z $address ]]; then
        echo "$BLOCK 000 an address that does not begin with \$FANLINE_URL" >>"$STATUSES"
        return 1
    fi
    headers=$(mktemp -p .)
    command curl --disable --silent --show-error --noproxy '*' "$@" --max-time "$patience" --dump-header "$headers" ||
        outcome=$?
    echo "$BLOCK $(awk '/^HTTP/ { status = $2 } END { printf "%03d", status }' "$headers") $address" >>"$STATUSES"
    # 28 is the time limit, which is the only way that a stream ends.
    [[ $outcome == 0 || ($is_stream && $outcome == 28) ]]
}
