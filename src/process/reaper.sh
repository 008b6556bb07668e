# shellcheck shell=sh
# The reaper of one run. When its standard input ends, because artel closed the pipe or was killed,
# it ends the run's process group, runs the teardown and removes the run's temporary folder.
# Its standard output and error are artel's locks, so no child may inherit them.
scratch=$1 teardown=$2 log=$3
read -r _

stop() {
    # The run writes `pid` and then looks for `over`, so one side always sees the other.
    : >"$scratch/over"
    read -r group <"$scratch/pid" || return
    kill -s TERM -- "-$group" || return
    kill -s CONT -- "-$group"
    # Three seconds in all. Most groups are gone within the first few short pauses.
    tries=70
    while [ "$tries" -gt 0 ] && kill -s 0 -- "-$group"; do
        if [ "$tries" -gt 60 ]; then sleep 0.004; else sleep 0.05; fi
        tries=$((tries - 1))
    done
    [ "$tries" -gt 0 ] || kill -s KILL -- "-$group"
}

remove_scratch() {
    rm -rf "$scratch" || { chmod -R u+rwx "$scratch" && rm -rf "$scratch"; }
}

finish() {
    stop
    status=0
    if [ -n "$teardown" ]; then
        { sleep 300 && remove_scratch && kill -s KILL 0; } &
        sh -c "$teardown" >"$log" 2>&1
        status=$?
        trap '' TERM
        kill -s TERM 0
    fi
    remove_scratch
    exit "$status"
}

# In a subshell, so that this shell keeps the locks and the children get no copy of them.
trap : TERM
(exec >/dev/null 2>&1 && finish)
exit "$?"
