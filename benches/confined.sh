#!/bin/sh
# Probes real packages with the sandbox off and under each mechanism, and prints a table row for each:
# whether the outcomes are the same, and the time as a multiple of the unconfined time.
#
# usage: benches/confined.sh OUT_DIR [PACKAGE...]
# Needs Debian, git-artel, jq, cargo, python3, npm and go. ROUNDS (3) is the number of turns.
# The unconfined runs break other people's code with your rights: use a machine that you can throw away.
set -eu
[ $# -ge 1 ] || { sed -n 's/^# usage/usage/p' "$0" >&2; exit 2; }
mkdir -p "$1"
out=$(cd "$1" && pwd)
shift

# The source, the package, its version, the file to break, and what its tests need.
PACKAGES='
cargo  semver       1.0.26  src/eval.rs
cargo  tempfile     3.20.0  src/spooled.rs
cargo  walkdir      2.5.0   src/dent.rs
pip    click        8.1.8   src/click/utils.py
pip    platformdirs 4.3.8   src/platformdirs/unix.py  pytest-mock appdirs
pip    tinydb       4.8.2   tinydb/table.py           pytest-cov pyyaml
npm    fastq        1.19.1  queue.js
npm    @fastify/send 4.1.0  lib/parseBytesRange.js
debian golang-github-gorilla-websocket-dev - client.go
debian golang-github-mitchellh-go-homedir-dev - homedir.go
'

# Unpacks a package into the current folder, and installs what its tests need.
fetch() {
    source=$1 name=$2 version=$3
    shift 3
    download=$(mktemp -d)
    case $source in
    cargo)
        (cd "$download" && cargo init -q --name fetch && cargo add -q "$name@=$version" && cargo vendor -q)
        cp -R "$download/vendor/$name/." .
        cargo fetch -q
        ;;
    pip)
        python3 -m venv .venv
        .venv/bin/pip download -q --no-deps --no-binary "$name" -d "$download" "$name==$version"
        tar -xzf "$download"/*.tar.gz --strip-components 1
        .venv/bin/pip install -q 'pytest<8.4' "$@"
        ;;
    npm)
        (cd "$download" && npm pack --silent "$name@$version")
        tar -xzf "$download"/*.tgz --strip-components 1
        npm install --silent --ignore-scripts
        ;;
    debian)
        (cd "$download" && apt-get download -qq "$name" && dpkg -x ./*.deb .)
        cp -R "$(dirname "$(find "$download" -name go.mod | sort | head -n 1)")/." .
        ;;
    esac
    rm -rf "$download"
}

check_of() {
    case $1 in
    cargo) echo 'cargo test --tests' ;;
    pip) echo '.venv/bin/python -m pytest -q' ;;
    npm) echo 'node --test test/*.js' ;;
    debian) echo 'go test .' ;;
    esac
}

# Makes a repository whose last commit adds this file, so that any line of it can get a mutant.
commit_with_last() {
    git init -q
    git config user.name Benchmark
    git config user.email benchmark@example.invalid
    printf '%s\n' /.venv /node_modules /target __pycache__ >.git/info/exclude
    git add -A
    git rm -q --cached "$1"
    git commit -qm 'The package, but for one file'
    git add "$1"
    git commit -qm 'That file'
}

# Appends the milliseconds of one probe, its outcomes and its confinement to files named after the setting.
probe() {
    git config artel.sandbox "$1"
    start=$(date +%s%3N)
    git artel probe --json --refactor --max-breaks 6 --check "$2" >"$runs/$1.json" 2>"$runs/$1.log" || [ $? = 6 ]
    echo $(($(date +%s%3N) - start)) >>"$runs/$1.times"
    jq -c '[.breaks[] | [.id, .outcome]] | sort' "$runs/$1.json" >>"$runs/outcomes"
}

median() { sort -n "$runs/$1.times" | jq -s '.[length / 2 | floor]'; }

ratio() {
    printf '%.2f' "$(jq -n "$(median "$1") / $(median off)")"
    jq -r --arg usual "$2" 'select(.confinement != $usual) | " (\(.confinement))"' "$runs/$1.json"
}

echo '| Package | Breaks | Same outcomes | Unconfined | Default | Landlock alone |'
echo '|---|---|---|---|---|---|'
echo "$PACKAGES" | while read -r source name version file needs; do
    case " ${*:-$name} " in "  ") continue ;; *" $name "*) ;; *) continue ;; esac
    runs=$out/$name/runs
    rm -rf "$runs"
    mkdir -p "$runs" "$out/$name/project"
    cd "$out/$name/project"
    if ! [ -d .git ]; then
        # shellcheck disable=SC2086 # The needs are meant to split.
        fetch "$source" "$name" "$version" $needs >&2 </dev/null
        commit_with_last "$file"
    fi
    # The first probe fills the caches, and is not timed.
    probe on "$(check_of "$source")" </dev/null
    rm "$runs/on.times"
    for _ in $(seq "${ROUNDS:-3}"); do
        for setting in off on landlock; do
            probe "$setting" "$(check_of "$source")" </dev/null
        done
    done
    printf '| %s | %s | %s | %.1f s | %s | %s |\n' "$name" \
        "$(jq -r '.breaks | group_by(.outcome) | map("\(length) \(.[0].outcome)") | join(", ")' "$runs/off.json")" \
        "$([ "$(sort -u "$runs/outcomes" | wc -l)" = 1 ] && echo yes || echo no)" \
        "$(jq -n "$(median off) / 1000")" "$(ratio on namespaces)" "$(ratio landlock landlock)"
done
