#!/bin/sh
# Tests the mutants that `cargo mutants` makes of the store: with its library tests, and then through
# the binary. It works in a copy of the project. `switch.rs` does the rest.
#
# usage: benches/mutants/store.sh OUT_DIR [-F REGEX]
set -eu
[ $# -ge 1 ] || { sed -n 's/^# usage/usage/p' "$0" >&2; exit 2; }
mkdir -p "$1"
copy=$(cd "$1" && pwd)
shift
cd "$(git rev-parse --show-toplevel)"
rm -rf "$copy/src" "$copy/tests" "$copy"/*.txt
git ls-files -z | tar -c --null -T - | tar -xm -C "$copy"
cd "$copy"

# The tests' sealed environment must let the switch through.
sed 's/^ *"CARGO_HOME",/& "MUTANT", "REACHED",/' tests/artel/world.rs >edited
mv edited tests/artel/world.rs
export RUST_BACKTRACE=0
export THROUGH="asking:: card_cache:: crew:: faults::arrivals faults::damage fitting:: fsck:: pace::a_replay
    planning:: remote:: ring:: running:: server:: shift:: signatures:: storage::
    --skip 200_rounds --skip remote::servers --skip a_long_build"
cargo build --quiet --example switch
exec target/debug/examples/switch store:: --file 'src/store/**' "$@"
