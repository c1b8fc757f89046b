# shellcheck shell=sh disable=SC2154
# What the lab scripts share. Each sets $dir to its own folder.

# Retries a command for up to $1 seconds.
await() {
    deadline=$(($(date +%s) + $1))
    shift
    until "$@"; do
        [ "$(date +%s)" -le "$deadline" ] || return 1
        sleep 0.1
    done
}

# The daemons run in a UTS namespace pinned at DIR/uts.ns. Their descendants
# inherit it, even when orphaned, so it tells exactly which processes to stop.
members() {
    for proc in /proc/[0-9]*; do
        # shellcheck disable=SC3013 # dash, bash and busybox all have -ef
        if [ "$proc/ns/uts" -ef "$dir/uts.ns" ]; then echo "${proc#/proc/}"; fi
    done
}

# Sends signal $1 to the lab's processes; succeeds once there are none.
reap() {
    pids=$(members)
    for pid in $pids; do kill -s "$1" "$pid" 2>/dev/null || :; done
    [ -z "$pids" ]
}
