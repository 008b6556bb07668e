"""Runs `git artel probe` on a change."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import results
from .changes import Change
from .shell import Failure, run, scratch_home

FOUND_SURVIVORS = 6
ABOUT_TESTS = ("weakened-test", "runner")


def probe(change: Change, out: Path) -> str:
    """Saves probe's report and its wall time."""
    results.load(change, out, "fetch")
    change.result(out, "probe").unlink(missing_ok=True)
    result = run_probe(change.check, change.repository(out), scratch_home(out / "home"))
    results.save(change, out, "probe", result)
    return summary(result)


def run_probe(check: str, repository: Path, env: Mapping[str, str], *flags: str) -> dict[str, Any]:
    """Probes the last commit. The result has the `report` and its wall time in `seconds`."""
    command = ["git", "artel", "probe", "--json", "--check", check, *flags]
    finished = run(command, repository, env=env, fine=(0, FOUND_SURVIVORS))
    report = json.loads(finished.output)
    if "breaks" not in report:
        raise Failure(f"probe tried no breaks: {finished.output}")
    return {"seconds": finished.seconds, "report": report}


def count_breaks(report: Mapping[str, Any]) -> int:
    """How many breaks a report lists, less its findings about the tests, which break no code."""
    return sum(found["kind"] not in ABOUT_TESTS for found in report["breaks"])


def summary(result: Mapping[str, Any]) -> str:
    """A result of `run_probe`, in a few words."""
    report = result["report"]
    counts = f"{len(report['survivors'])} findings from {count_breaks(report)} breaks"
    return f"{counts}, in {result['seconds']:.1f} s"
