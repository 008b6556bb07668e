"""The command line of the benchmark on 30 real changes.

Run it from the repository's root, as `python3 -m benches.real_changes`.

A change is a pair of consecutive releases of a package that ships its tests. The packages are
small and well known, and were chosen by this rule alone, before any mutant was run: the release
adds or alters about 5 to 60 lines of source, not counting tests, comments and blank lines, and
the tests pass on both releases in under about 1.5 s (Rust: 2.5 s with the rebuild, and without
doc tests). Of each package, the newest such pair on offer was taken. Within each language, the
packages go in alphabetical order to the halves `tune` and `held-out` in turn.
"""

import argparse
import sys
from pathlib import Path

from .changes import HALVES, select
from .fetch import fetch
from .peers import peers
from .probe import probe
from .score import score
from .shell import Failure

STEPS = {
    "fetch": (fetch, "make a repository of each change"),
    "peers": (peers, "run mutmut, StrykerJS or cargo-mutants on each"),
    "probe": (probe, "run `git artel probe` on each"),
}


def arguments() -> argparse.Namespace:
    """Reads the command line."""
    parser = argparse.ArgumentParser(
        prog="python3 -m benches.real_changes",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    commands = parser.add_subparsers(dest="command", required=True)
    for name, (_, job) in STEPS.items():
        step = commands.add_parser(name, help=job)
        step.add_argument("out", metavar="OUT", type=Path, help="a folder outside any project")
        step.add_argument("which", metavar="NAME|HALF", nargs="*", help="default: all")
    scoring = commands.add_parser("score", help="compare probe's reports with the labels")
    scoring.add_argument("out", metavar="OUT", type=Path)
    scoring.add_argument("half", choices=HALVES)
    return parser.parse_args()


def main() -> int:
    """Runs a subcommand. A change that fails does not stop the others."""
    given = arguments()
    out = given.out.resolve()
    if given.command == "score":
        print(score(select([given.half]), out))
        return 0
    step, _ = STEPS[given.command]
    status = 0
    for change in select(given.which):
        try:
            print(f"{change.name}: {step(change, out)}", flush=True)
        except Failure as failure:
            print(f"{change.name}: {failure}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Failure as error:
        sys.exit(str(error))
