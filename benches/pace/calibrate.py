"""Sizes a project so that its suite takes a given time on the machine at hand."""

import resource
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from .project import Project, Tests
from .runners import Runner
from .scratch import Scratch, scratch

MARGIN = 1.05
MOST_TRIES = 6

Clock = Callable[[Scratch], float]


def wall_seconds(repository: Scratch) -> float:
    """The wall time of one run of the suite."""
    return repository.run_suite().seconds


def cpu_seconds(repository: Scratch) -> float:
    """The CPU time of one run of the suite. No other child process may end meanwhile."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    repository.run_suite()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def calibrate(
    runner: Runner, tariffs: int, seconds: float, clock: Clock, out: Path
) -> tuple[Project, float]:
    """A project whose suite, with one change, takes just over `seconds`; and what it does take.

    It takes longer if the runner's own start-up does.
    """
    depots = max(2, round(seconds * runner.files_per_second))
    project = Project(runner, depots, tariffs, rounds=0)
    with scratch(project, out) as repository:

        def time_with(rounds: int) -> float:
            replace(project, rounds=rounds).write_base(repository.checkout)
            project.write_change(repository.checkout, 0, Tests.COMPLETE)
            return clock(repository)

        # The very first run also fills the runner's caches.
        taken = overhead = min(time_with(0), time_with(0))
        rounds = 0
        for _ in range(MOST_TRIES):
            if overhead >= seconds or seconds <= taken <= seconds * MARGIN**2:
                break
            work, wanted = taken - overhead, seconds * MARGIN - overhead
            # A measurement that is mostly noise must not make the next run very long.
            rounds = round(rounds * wanted / max(work, wanted / 20)) or 100
            taken = time_with(rounds)
    return replace(project, rounds=rounds), taken
