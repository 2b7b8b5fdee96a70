#!/bin/sh
# Runs "$@" until it exits or standard input closes. tether.rs says why.
# Standard output arrives as the locked home folder, and is handed on as descriptor 9.
exec 9<&1 1>&2 8<&0 </dev/null
trap '' HUP PIPE TERM

"$@" 8<&- &
child=$!

# SIGINT is Postgres's fast shutdown. It is repeated because a program that is still starting
# ignores it.
{
    read -r _ <&8
    while kill -INT "$child"; do sleep 1; done
} 9<&- >/dev/null 2>&1 &
watcher=$!

wait "$child"
status=$?
kill -KILL "$watcher" 2>/dev/null
wait "$watcher" 2>/dev/null
exit "$status"
