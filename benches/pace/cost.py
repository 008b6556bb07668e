"""Measures the verification of a 50-line change, in units of one cold run of the suite."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benches.real_changes import markdown
from benches.real_changes.probe import count_breaks

from .board import Board
from .calibrate import calibrate, wall_seconds
from .memory import Peak, peak_memory
from .project import Project, Tests
from .runners import Runner
from .scratch import scratch

TARIFFS = 10
# The submissions of one task each, on a board of its own so that it finds nothing warm.
TASKS = (
    {"With survivors": Tests.ONE_MISSING, "Resubmitted with the missing test": Tests.COMPLETE},
    {"With no survivor": Tests.COMPLETE},
)


@dataclass(frozen=True)
class Verification:
    """One timed run of `verify`."""

    name: str
    tests: Tests
    seconds: float
    peak: Peak
    evidence: dict[str, Any]


def cost(runner: Runner, out: Path, workers: int, seconds: float) -> list[str]:
    """A table of the three verifications' time and memory."""
    project, _ = calibrate(runner, TARIFFS, seconds, wall_seconds, out)
    unit, own = cold_run(project, out)
    runs = [run for task in TASKS for run in verifications(project, task, out, workers)]
    heading = ["Verification", "Time", "Cold runs", "Breaks", "Survivors", "Untried"]
    heading += ["Peak RSS", "RSS per worker, over the suite's", "The same in PSS"]
    rows = (
        [
            run.name,
            f"{run.seconds:.1f} s",
            f"{run.seconds / unit:.2f}",
            count_breaks(run.evidence),
            len(run.evidence["survivors"]),
            run.evidence["untried"],
            f"{run.peak.resident:.0f} MiB",
            f"{run.peak.resident / workers / own.resident:.2f}",
            f"{run.peak.proportional / workers / own.proportional:.2f}",
        ]
        for run in runs
    )
    unexpected = [
        f"{run.name}: its survivors are {[found['what'] for found in run.evidence['survivors']]}"
        for run in runs
        if bool(run.evidence["survivors"]) != (run.tests is Tests.ONE_MISSING)
    ]
    if unit < seconds:
        unexpected.append(f"The suite took less than {seconds} s: the machine's speed varied")
    return [
        f"{runner.name}, {project.depots + 1} test files, {workers} workers.",
        f"A cold run takes {unit:.1f} s, {own.resident:.0f} MiB of RSS"
        + f" and {own.proportional:.0f} MiB of PSS.",
        "",
        *markdown.table(heading, rows),
        *markdown.bullets("Not as planned", unexpected),
    ]


def cold_run(project: Project, out: Path) -> tuple[float, Peak]:
    """The shorter of two runs of the changed project's suite, and their peak memory."""
    with scratch(project, out) as repository:
        project.write_change(repository.checkout, 0, Tests.COMPLETE)
        with peak_memory() as peak:
            return min(wall_seconds(repository) for _ in range(2)), peak


def verifications(
    project: Project, submissions: dict[str, Tests], out: Path, workers: int
) -> Iterator[Verification]:
    """Submits one task in each of these states, and verifies it each time."""
    with scratch(project, out) as repository:
        board = Board(repository)
        board.init()
        executor, observer = board.join("dev", "executor"), board.join("qa", "observer")
        task = board.add(0)
        for name, tests in submissions.items():
            board.submit(executor, task, 0, tests)
            with peak_memory() as peak:
                seconds, evidence = board.verify(observer, task, workers)
            yield Verification(name, tests, seconds, peak, evidence)
            if tests is Tests.ONE_MISSING:
                board.artel(observer, "reject", task, "--reason", "a test is missing")
