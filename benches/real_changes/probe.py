"""Runs `git artel probe` on a change."""

import json
from pathlib import Path

from . import results
from .changes import Change
from .shell import run, scratch_home

FOUND_SURVIVORS = 6


def probe(change: Change, out: Path) -> str:
    """Saves probe's report and its wall time."""
    results.load(change, out, "fetch")
    change.result(out, "probe").unlink(missing_ok=True)
    finished = run(
        ["git", "artel", "probe", "--json", "--check", change.check],
        change.repository(out),
        env=scratch_home(out / "home"),
        fine=(0, FOUND_SURVIVORS),
    )
    report = json.loads(finished.output)
    results.save(change, out, "probe", {"seconds": finished.seconds, "report": report})
    counts = f"{len(report['survivors'])} findings from {len(report['breaks'])} breaks"
    return f"{counts}, in {finished.seconds:.0f} s"
