#!/bin/sh
# Plays any role for one job. A folder in $MISHAPS makes the first executor to find it suffer that.
echo "$ARTEL_SESSION $ARTEL_ACTION" >>"$MISHAPS/launches"

suffers() {
    rmdir "$MISHAPS/$1" 2>/dev/null
}

build() {
    name=part$ARTEL_TASK
    echo "$name" >"src/$name.txt"
    if suffers kill; then
        kill -s KILL $$
    elif suffers hang; then
        echo 'Shall I go on? [y/n]'
        sleep 3600
    elif suffers limit; then
        echo 'Error 429: too many requests. Try again in 2s'
        exit 1
    fi
    echo "grep -qs $name src/$name.txt" >"tests/$name.sh"
    git add -A
    git -c user.name=Test -c user.email=test@example.invalid commit -qm "$name"
    git artel submit --guards "$name"
}

case $ARTEL_ACTION in
claim | rework)
    # Files of a task that was taken over have gone to its next holder.
    git clean -fdq
    git artel claim
    ;;
work) git artel claim && build ;;
verify | merge) git artel "$ARTEL_ACTION" ;;
read) git artel inbox --json | grep -o '"id":"[^"]*"' | cut -d'"' -f4 | xargs git artel ack ;;
esac
