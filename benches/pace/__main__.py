"""The command line of the benchmark on generated projects.

Run it from the repository's root, as `python3 -m benches.pace`. It measures the `git-artel` on
PATH, and prints Markdown. Every figure is a ratio of two measurements from the same run.
"""

import argparse
import sys
from pathlib import Path

from benches.real_changes.options import add_workers, positive
from benches.real_changes.shell import Failure

from .cost import cost
from .crew import crew
from .growth import growth
from .runners import RUNNERS

HELP = {
    "cost": "time and memory of verifying a 50-line change, against a cold run of the suite",
    "growth": "the time for 500 changed lines against that for 50",
    "crew": "whether one observer keeps up with eight scripted executors",
}


def arguments() -> argparse.Namespace:
    """Reads the command line."""
    parser = argparse.ArgumentParser(
        prog="python3 -m benches.pace",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("out", metavar="OUT", type=Path, help="a folder outside any project")
    parts = parser.add_subparsers(dest="part", required=True)
    for name, job in HELP.items():
        part = parts.add_parser(name, help=job)
        part.add_argument("runner", choices=RUNNERS)
        add_workers(part)
        if name == "crew":
            scale = "divides the ten minutes and the suite's 20 CPU seconds (default: 10)"
            part.add_argument("--scale", type=positive, default=10, help=scale)
            rounds = "submissions from each executor (default: 2)"
            part.add_argument("--rounds", type=positive, default=2, help=rounds)
        else:
            seconds = "the least wall time of the suite (default: 10)"
            part.add_argument("--seconds", type=positive, default=10, help=seconds)
    return parser.parse_args()


def main() -> None:
    """Runs one part."""
    given = arguments()
    runner, out = RUNNERS[given.runner], given.out.resolve()
    if given.part == "crew":
        lines = crew(runner, out, given.workers, given.scale, given.rounds)
    else:
        part = cost if given.part == "cost" else growth
        lines = part(runner, out, given.workers, given.seconds)
    print("\n".join(lines))


if __name__ == "__main__":
    try:
        main()
    except Failure as error:
        sys.exit(str(error))
