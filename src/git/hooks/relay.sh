#!/bin/sh
# A relay of git-artel, which runs your own hook of this name. To remove it: git artel hooks uninstall
@THEIRS@
# shellcheck disable=SC2154 # The lines above set it.
theirs=$their_folder/${0##*/}
[ -x "$theirs" ] || exit 0
exec "$theirs" "$@"
