#!/bin/sh
# Plays any role for one job, in a night of $PARTS tasks that starts from a goal. Some parts are scripted to
# meet a trouble; troubles.rs has the project, and says which.
echo "$ARTEL_SESSION $ARTEL_ACTION $ARTEL_TASK" >>"$MISHAPS/launches"
export GIT_AUTHOR_NAME=Test GIT_AUTHOR_EMAIL=test@example.invalid
export GIT_COMMITTER_NAME=Test GIT_COMMITTER_EMAIL=test@example.invalid

# True the first time that it is asked about this word.
once() {
    mkdir "$MISHAPS/$1" 2>/dev/null
}

# Waits until two parts are both under way.
meet() {
    touch "$MISHAPS/began$1"
    until [ -e "$MISHAPS/began$2" ]; do
        git artel beat && sleep 0.2
    done
}

# Adds the next half of the parts. Each pair that meets has a priority that keeps it together.
plan() {
    last=$(git artel list --all | grep -c ' Part ')
    [ "$last" -lt "$PARTS" ] || exec git artel goal --met "All $PARTS parts landed"
    for part in $(seq $((last + 1)) $((last + PARTS / 2))); do
        case $part in
        6 | 7) lock=,package-lock.json ;;
        *) lock= ;;
        esac
        git artel add "Part $part" --scope "src/part$part.txt,tests/part$part.sh$lock" || exit
    done
}

lock() {
    printf '%s\n' src/part[67].txt >package-lock.json
}

build() {
    part=$(git artel show "$ARTEL_TASK" | sed -n '1s/.*: Part //p')
    git rebase -q main || { lock && git add -A && GIT_EDITOR=true git rebase --continue; } || exit
    if [ -z "$part" ]; then
        echo renewed >src/certificate.txt
        echo 'grep -qs renewed src/certificate.txt' >tests/renewal.sh
    else
        echo "part$part" >"src/part$part.txt"
        echo "grep -qs part$part src/part$part.txt" >"tests/part$part.sh"
    fi
    case $part in
    1) once kill && kill -s KILL $PPID $$ ;;
    2 | 3) git add -A && git commit -qm Begin ;;
    6 | 7) meet "$part" $((13 - part)) && lock ;;
    4) touch "$MISHAPS/midnight" ;;
    8) once flake && touch "$MISHAPS/marks/flake" ;;
    20) once outage && touch "$MISHAPS/down" ;;
    esac
    case $part in
    2 | 3) meet "$part" $((5 - part)) && git artel scope "$ARTEL_TASK" --add "src/part$((5 - part)).txt" || exit 0 ;;
    esac
    git add -A
    git commit -qm "Task $ARTEL_TASK"
    git artel submit
}

case $ARTEL_ACTION in
claim | rework) git artel claim ;;
work) git artel claim "$ARTEL_TASK" && build ;;
verify | merge) git artel "$ARTEL_ACTION" "$ARTEL_TASK" ;;
read) git artel inbox && git artel ack --all ;;
plan) plan ;;
esac
