#!/bin/sh
# Tests the mutants that `cargo mutants` makes of one module of the pure rules, with its own tests.
#
# usage: benches/mutants/rules.sh OUT_DIR board|ring|night|discussion [-F REGEX]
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
modules=board
[ "$module" = board ] || modules="board discussion night ring"
for name in $modules; do
    cp -R "$source/src/$name" src
    echo "pub mod $name;"
done >src/lib.rs

# leave_out PATTERN PATH: the test modules that match are not compiled.
leave_out() {
    find "$2" -name '*.rs' | while read -r file; do
        sed -E "s/^mod $1/#[cfg(false)] &/" "$file" >edited && mv edited "$file"
    done
}
if [ "$module" != board ]; then
    # Of the other modules' tests, only the board's fixture is needed.
    leave_out '[a-z_]+;' src/board/tests
    for name in $modules; do
        [ "$name" = "$module" ] || leave_out 'tests[ ;]' "src/$name"
    done
    # Whole nights are too slow to play for each mutant.
    leave_out 'simulation;' src/ring
fi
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
exec target/debug/examples/switch "$module::" --file "src/$module/**" "$@"
