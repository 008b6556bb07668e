#!/bin/sh
# The gate of git-artel. To put back what was here: git artel hooks uninstall
common=${0%/*}/@COMMON@
@THEIRS@
# shellcheck disable=SC2154 # The lines above set it.
theirs=$their_folder/reference-transaction

if [ "$1" != prepared ]; then
    [ -x "$theirs" ] || exit 0
    exec "$theirs" "$@"
fi
updates=$(cat)
if [ -x "$theirs" ]; then
    printf '%s\n' "$updates" | "$theirs" "$@" || exit
fi

target=@TARGET@
# A damaged file must not aim the gate elsewhere: its line has to be whole, and a branch's name.
if [ -s "$common/artel/target" ] && read -r named <"$common/artel/target"; then
    if [ "$named" = "$target" ] || git check-ref-format "refs/heads/$named"; then
        target=$named
    fi
fi
ref=refs/heads/$target

ask() {
    artel=@PROGRAM@
    [ -x "$artel" ] || artel=$(command -v git-artel) || {
        echo "error: the gate keeps $target closed, because git-artel is not installed or not on PATH" >&2
        echo "hint: the owner installs it again, or puts it on PATH; until then, commit on another branch" >&2
        exit 1
    }
    # An incoming push names the repository as ".", which gix cannot open.
    [ "$GIT_DIR" != . ] || GIT_DIR=$(pwd)
    "$artel" hooks judge "$ref" "$@" </dev/null >&2 || exit 1
}

end='
'
case $updates$end in
*" $ref$end"*)
    while read -r old new name; do
        [ "$name" = "$ref" ] || continue
        # pack-refs writes the ref with the value that it has, then deletes the loose copy.
        case $new in
        *[!0]*) [ "$new" != "$(git rev-parse -q --verify "$ref")" ] || continue ;;
        *) [ -f "$common/$ref" ] && grep -qsxF "$old $ref" "$common/packed-refs" && continue ;;
        esac
        ask "$new"
    done <<UPDATES
$updates
UPDATES
    ;;
*" ORIG_HEAD$end"*)
    # A merge sets ORIG_HEAD before it touches a file, and names what it merges in GITHEAD_<id>.
    case $(export -p) in
    *GITHEAD_*) [ "$(git symbolic-ref -q HEAD)" != "$ref" ] || ask ;;
    esac
    ;;
esac
exit 0
