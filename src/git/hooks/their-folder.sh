# shellcheck shell=sh disable=SC2034,SC3013 # A part of other scripts; every sh in use has -ef.
# The user's hooks are where git would look without the relay: at the last other core.hooksPath.
settings=$(unset GIT_CONFIG && exec git config --show-scope --type=path --get-all core.hooksPath) ||
    [ $? = 1 ] || exit 1
their_folder=${0%/*}/../../hooks
set -f
IFS='
'
for setting in $settings; do
    # Gemini CLI's shell sets an empty one, which artel overrides for this clone.
    [ "$setting" != 'command	' ] || continue
    setting=${setting#*	}
    [ "$setting" -ef "${0%/*}" ] || their_folder=$setting
done
unset IFS
set +f
