#!/bin/sh
# Runs `git artel probe` and `cargo mutants --in-diff` on commits of this repository, and prints a
# table row for each: the changed lines with a missed mutant, how many of them probe flags, the times.
#
# usage: benches/beside-cargo-mutants.sh OUT_DIR TEST_FILTER COMMIT...
# Needs git-artel, cargo-mutants and jq. PROBE_FLAGS adds flags to probe.
set -eu
[ $# -ge 3 ] || { sed -n 's/^# usage/usage/p' "$0" >&2; exit 2; }
mkdir -p "$1"
out=$(cd "$1" && pwd)
filter=$2
shift 2
source=$(git rev-parse --show-toplevel)
[ -d "$out/clone" ] || git clone -q "$source" "$out/clone"

# Both tools work in a temporary copy and share the built dependencies, so neither pays for those.
export CARGO_TARGET_DIR="$out/target"
check="CARGO_TARGET_DIR='$CARGO_TARGET_DIR' cargo test --lib $filter"

echo '| Commit | Lines missed | Flagged by probe | Mutants | Breaks | cargo mutants | probe |'
echo '|---|---|---|---|---|---|---|'
for name in "$@"; do
    commit=$(git -C "$source" rev-parse --short "$name")
    run=$out/$commit
    mkdir -p "$run"
    cd "$out/clone"
    git fetch -q
    git checkout -q --detach "$commit"
    git diff HEAD~ HEAD >"$run/diff"
    sh -c "$check" >"$run/warm.log" 2>&1

    start=$(date +%s)
    # 2 and 3 mean missed mutants and time-outs; probe's 6 means survivors.
    cargo mutants --in-diff "$run/diff" --output "$run" --cargo-arg=--lib -- "$filter" \
        >"$run/mutants.log" 2>&1 || case $? in 2 | 3) ;; *) exit 1 ;; esac
    middle=$(date +%s)
    # shellcheck disable=SC2086 # The flags are meant to split.
    git artel probe HEAD --check "$check" --json ${PROBE_FLAGS-} >"$run/probe.json" || [ $? = 6 ]
    end=$(date +%s)

    git diff -U0 HEAD~ HEAD | awk '
        /^\+\+\+ / { file = substr($2, 3) }
        /^@@ / {
            count = split(substr($3, 2), at, ",") == 2 ? at[2] : 1
            for (i = 0; i < count; i++) print file ":" at[1] + i
        }' | sort -u >"$run/changed"
    cut -d: -f1,2 "$run/mutants.out/missed.txt" | sort -u | comm -12 - "$run/changed" >"$run/missed"
    jq -r '.breaks[] | select(.outcome == "survived") | "\(.file):\(.line)"' "$run/probe.json" |
        sort -u >"$run/flagged"
    printf '| %s | %d | %d | %d | %d | %d s | %d s |\n' "$(git log -1 --format=%s)" \
        "$(wc -l <"$run/missed")" "$(comm -12 "$run/missed" "$run/flagged" | wc -l)" \
        "$(jq length "$run/mutants.out/mutants.json")" "$(jq '.breaks | length' "$run/probe.json")" \
        $((middle - start)) $((end - middle))
done
