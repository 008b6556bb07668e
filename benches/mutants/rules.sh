#!/bin/sh
# Tests the mutants that `cargo mutants` makes of one module of the pure rules, with its own tests
# and those of `conformance`.
#
# usage: benches/mutants/rules.sh OUT_DIR board|ring|night|discussion|conformance [-F REGEX]
#
# The rules import nothing from the layers above, so they are copied into a crate of their own, which
# builds many times faster than the whole. `switch.rs` does the rest.
set -eu
[ $# -ge 2 ] || { sed -n 's/^# usage/usage/p' "$0" >&2; exit 2; }
source=$(git rev-parse --show-toplevel)
module=$2
crate=$1/$module
shift 2

rm -rf "$crate/src" "$crate/fixtures" "$crate"/*.txt
mkdir -p "$crate/src" "$crate/examples/switch"
cd "$crate"
cp -R "$source/Cargo.lock" "$source/fixtures" .
cp "$source/benches/mutants/switch.rs" examples/switch/main.rs
cp "$source/benches/mutants/reach.rs" examples/switch
for name in board conformance discussion night ring; do
    cp -R "$source/src/$name" src
    echo "pub mod $name;"
done >src/lib.rs
{
    printf '[package]\nname = "rules"\nedition = "2024"\n[profile.dev]\ndebug = false\n'
    printf '[profile.dev.package."*"]\nopt-level = 1\n[dependencies]\n'
    sed -n 's/^\([a-z0-9_-]*\) = ["{].*[0-9].*/\1/p' "$source/Cargo.toml" | while read -r name; do
        if grep -rqE "(^|[^a-z_:])$(echo "$name" | tr - _)::" src examples; then
            grep "^$name = " "$source/Cargo.toml"
        fi
    done
} >Cargo.toml

export RUST_BACKTRACE=0
cargo build --quiet --example switch
# Whole nights and random boards are too slow to play for each mutant.
exec target/debug/examples/switch "$module:: conformance:: --skip simulation:: --skip random::" --file "src/$module/**" "$@"
