#!/bin/sh
# The gate of git-artel. To put back what was here: git artel hooks uninstall --server
common=${0%/*}/@COMMON@
@THEIRS@
# shellcheck disable=SC2154 # The lines above set it.
theirs=$their_folder/pre-receive
artel=@PROGRAM@

updates=$(cat)
[ -x "$artel" ] || artel=$(command -v git-artel) || artel=
if [ -n "$artel" ]; then
    # A push names the repository as ".", which gix cannot open.
    printf '%s\n' "$updates" | GIT_DIR=$(git rev-parse --absolute-git-dir) "$artel" hooks receive >&2
    status=$?
else
    echo "warning: git-artel is not installed on the server, or not on PATH" >&2
    status=1
fi

case $status in
0) ;;
5) exit 1 ;;
*)
    # No judgement was reached. What the gate last guarded stays closed, and the rest passes.
    guarded=$(cat "$common/artel/guarded") || exit 1
    while read -r _ _ name; do
        while read -r known; do
            # Each line stands for a ref, or for all below it. No new board may slip in either.
            case $name/ in
            "${known%/}"/* | */board/)
                echo "error: the gate cannot judge this push, and keeps $name closed" >&2
                echo "hint: the server's administrator mends the cause above; until then, push to another branch" >&2
                exit 1
                ;;
            esac
        done <<GUARDED
$guarded
GUARDED
    done <<UPDATES
$updates
UPDATES
    ;;
esac

[ -x "$theirs" ] || exit 0
printf '%s\n' "$updates" | "$theirs" "$@"
