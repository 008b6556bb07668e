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
from collections.abc import Callable
from functools import partial
from pathlib import Path

from . import speed
from .agreement import agreement
from .changes import HALVES, Change, select
from .fetch import fetch
from .options import add_workers
from .peers import peers
from .probe import probe
from .ratios import ratios
from .score import score
from .shell import Failure

HELP = {
    "fetch": "make a repository of each change",
    "peers": "find the survivors of mutmut, StrykerJS or cargo-mutants, for the labels",
    "probe": "run `git artel probe` on each, for `score`",
    "speed": "time `git artel probe` and the peer at its fastest, back to back",
    "cold": "run `git artel probe --cold` on each",
    "table": "print the ratios from `speed`, and where its reports differ from those of `cold`",
}
SIDES = {"both": speed.both, "ours": speed.ours, "peer": speed.peer}


def arguments() -> argparse.Namespace:
    """Reads the command line."""
    parser = argparse.ArgumentParser(
        prog="python3 -m benches.real_changes",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    commands = parser.add_subparsers(dest="command", required=True)
    for name, job in HELP.items():
        command = commands.add_parser(name, help=job)
        command.add_argument("out", metavar="OUT", type=Path, help="a folder outside any project")
        command.add_argument("which", metavar="NAME|HALF", nargs="*", help="default: all")
        if name in ("speed", "cold"):
            add_workers(command)
        if name == "speed":
            command.add_argument(
                "--side", choices=SIDES, default="both", help="the other keeps its last result"
            )
    scoring = commands.add_parser("score", help="compare probe's reports with the labels")
    scoring.add_argument("out", metavar="OUT", type=Path)
    scoring.add_argument("half", choices=HALVES)
    return parser.parse_args()


def chosen_step(given: argparse.Namespace) -> Callable[[Change, Path], str]:
    """What the subcommand does with each change."""
    if given.command == "speed":
        return partial(SIDES[given.side], workers=given.workers)
    if given.command == "cold":
        return partial(speed.cold, workers=given.workers)
    return {"fetch": fetch, "peers": peers, "probe": probe}[given.command]


def main() -> int:
    """Runs a subcommand. A change that fails does not stop the others."""
    given = arguments()
    out = given.out.resolve()
    if given.command == "score":
        print(score(select([given.half]), out))
        return 0
    changes = select(given.which)
    if given.command == "table":
        print("\n".join([*ratios(changes, out), "", *agreement(changes, out)]))
        return 0
    step = chosen_step(given)
    status = 0
    for change in changes:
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
