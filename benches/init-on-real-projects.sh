#!/usr/bin/env bash
# Runs `git artel init` on each source archive that is named, and prints how its first run ended.
# It runs those projects' own install and test commands, with your rights.
# Usage: benches/init-on-real-projects.sh OUT ARCHIVE...
set -euo pipefail
out=$(realpath -m "$1")
shift
for archive in "$@"; do
  name=$(basename "$archive")
  project=$out/$name/project
  mkdir -p "$out/$name"
  mkdir "$project"
  tar -xf "$archive" -C "$project" --strip-components 1
  git -C "$project" init -q -b main
  git -C "$project" add -Af
  git -C "$project" -c user.name=Benchmark -c user.email=benchmark@example.invalid commit -qm Release
  git -C "$project" artel init >"$out/$name/init.txt" 2>&1 || true
  echo "$name: $(grep '^tried in' "$out/$name/init.txt" || echo 'not tried')"
done
