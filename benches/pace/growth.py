"""Measures how the cost grows from 50 changed lines to 500."""

from pathlib import Path
from typing import Any

from benches.real_changes import markdown
from benches.real_changes.probe import count_breaks, run_probe

from .calibrate import calibrate, wall_seconds
from .project import Project, Tests
from .runners import Runner
from .scratch import scratch

TARIFFS = 10
LINES_PER_TARIFF = 50


def growth(runner: Runner, out: Path, workers: int, seconds: float) -> list[str]:
    """A table of a probe of one changed tariff, and of ten. Each tariff has its survivors."""
    project, unit = calibrate(runner, TARIFFS, seconds, wall_seconds, out)
    probes = {tariffs: probe(project, tariffs, out, workers) for tariffs in (1, TARIFFS)}
    rows = (
        [
            tariffs * LINES_PER_TARIFF,
            f"{result['seconds']:.1f} s",
            f"{result['seconds'] / probes[1]['seconds']:.2f}",
            count_breaks(result["report"]),
            len(result["report"]["survivors"]),
            result["report"]["untried"],
        ]
        for tariffs, result in probes.items()
    )
    return [
        f"{runner.name}, {workers} workers. A cold run takes {unit:.1f} s.",
        "",
        *markdown.table(["Changed lines", "Time", "Ratio", "Breaks", "Survivors", "Untried"], rows),
    ]


def probe(project: Project, tariffs: int, out: Path, workers: int) -> dict[str, Any]:
    """Probes a commit that changes this many tariffs, in a repository of its own."""
    with scratch(project, out) as repository:
        for tariff in range(tariffs):
            project.write_change(repository.checkout, tariff, Tests.ONE_MISSING)
        repository.commit(repository.checkout, "Price tariffs by their rules")
        check = project.runner.check
        return run_probe(check, repository.checkout, repository.env, f"--jobs={workers}")
