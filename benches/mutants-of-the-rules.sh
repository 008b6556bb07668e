#!/bin/sh
# Runs `cargo mutants` on one module of the pure rules, against that module's own tests.
#
# usage: benches/mutants-of-the-rules.sh OUT_DIR board|ring|night|discussion [CARGO_MUTANTS_FLAG...]
#
# The rules import nothing from the layers above, so they are copied into a crate of their own, which
# builds many times faster than the whole. `--iterate` skips what an earlier run caught.
set -eu
[ $# -ge 2 ] || { sed -n 's/^# usage/usage/p' "$0" >&2; exit 2; }
source=$(git rev-parse --show-toplevel)
module=$2
crate=$1/$module
shift 2

rm -rf "$crate/src" "$crate/fixtures"
mkdir -p "$crate/src"
cd "$crate"
cp -R "$source/Cargo.lock" "$source/fixtures" .
modules=$(printf '%s\n' board "$module" | sort -u)
[ "$module" != ring ] || modules="$modules discussion night"
for name in $modules; do
    cp -R "$source/src/$name" src
    echo "pub mod $name;"
done >src/lib.rs
{
    printf '[package]\nname = "rules"\nedition = "2024"\n[profile.dev]\ndebug = false\n'
    printf '[profile.dev.package."*"]\nopt-level = 1\n[dependencies]\n'
    sed -n 's/^\([a-z0-9_-]*\) = ["{].*[0-9].*/\1/p' "$source/Cargo.toml" | while read -r name; do
        if grep -rqE "(^|[^a-z_:])$(echo "$name" | tr - _)::" src; then
            grep "^$name = " "$source/Cargo.toml"
        fi
    done
} >Cargo.toml

exec cargo mutants --in-place --cap-lints true --file "src/$module/**" --cargo-arg=--lib "$@" -- "$module::"
