"""Measures whether one observer keeps up with eight scripted executors.

The executors take turns at even intervals, and their own runs of the tests share the machine with
the observer. Every submission is a new 50-line change on a base that the observer has not seen,
and every second one has survivors. Nothing is reworked or merged, so the suite keeps its size.
"""

import threading
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean

from benches.real_changes import markdown
from benches.real_changes.shell import Failure

from .board import Board
from .calibrate import calibrate, cpu_seconds
from .observer import Verdict, observing
from .project import Tests
from .runners import Runner
from .scratch import scratch

EXECUTORS = 8
PERIOD = 600
SUITE_CPU_SECONDS = 20
# How long the observer gets after the last submission, as a share of the period.
GRACE = 0.5


def crew(runner: Runner, out: Path, workers: int, scale: float, rounds: int) -> list[str]:
    """A table of the observer's pace, over `rounds` submissions from each executor."""
    period, total = PERIOD / scale, EXECUTORS * rounds
    project, suite = calibrate(runner, total, SUITE_CPU_SECONDS / scale, cpu_seconds, out)
    with scratch(project, out) as repository:
        board = Board(repository)
        board.init()
        executors = [board.join(f"dev{number}", "executor") for number in range(EXECUTORS)]
        tasks = [board.add(tariff) for tariff in range(total)]
        with observing(board.join("qa", "observer"), repository.env, workers) as observer:
            submitted = submit_all(board, executors, tasks, period)
            deadline = time.monotonic() + period * GRACE
            while len(observer.verdicts) < total and time.monotonic() < deadline:
                time.sleep(0.1)
            end = time.monotonic()
    if not observer.verdicts:
        raise Failure(f"the observer gave no verdict:\n{''.join(observer.other_output[-20:])}")
    figures = pace(submitted, observer.verdicts, period / EXECUTORS, end)
    return [
        f"{runner.name}, {workers} workers. The suite takes {suite:.1f} CPU seconds",
        f"(planned: {SUITE_CPU_SECONDS / scale:.1f}),",
        f"and each of {EXECUTORS} scripted executors submits every {period:.0f} s.",
        "",
        *markdown.table(["Figure", "Result"], figures.items()),
    ]


def submit_all(
    board: Board, executors: Sequence[Path], tasks: Sequence[str], period: float
) -> dict[str, float]:
    """Plays the executors. Returns when each task was submitted."""
    repository = board.repository
    start, main_checkout = time.monotonic(), threading.Lock()
    submitted = {}

    def play(executor: int) -> None:
        for tariff in range(executor, len(tasks), EXECUTORS):
            time.sleep(max(0, start + tariff * period / EXECUTORS - time.monotonic()))
            with main_checkout:
                repository.project.write_build_number(repository.checkout, tariff + 1)
                repository.commit(repository.checkout, "Move the target on")
            tests = Tests.ONE_MISSING if tariff % 2 else Tests.COMPLETE
            board.submit(executors[executor], tasks[tariff], tariff, tests)
            submitted[tasks[tariff]] = time.monotonic()

    with ThreadPoolExecutor(EXECUTORS) as pool:
        list(pool.map(play, range(EXECUTORS)))
    return submitted


def pace(
    submitted: Mapping[str, float], verdicts: Sequence[Verdict], interval: float, end: float
) -> dict[str, str]:
    """The table's figures. A verification starts once its task is in and the last has ended."""
    started = dict.fromkeys(submitted, end)
    durations, free_at = [], 0.0
    for verdict in verdicts:
        started[verdict.task] = max(submitted[verdict.task], free_at)
        durations.append(verdict.at - started[verdict.task])
        free_at = verdict.at
    if unjudged := sorted(submitted.keys() - {v.task for v in verdicts}, key=submitted.__getitem__):
        started[unjudged[0]] = max(submitted[unjudged[0]], free_at)
    waits = [started[task] - at for task, at in submitted.items()]
    times = sorted(submitted.values())
    waiting = [sum(submitted[task] <= now < started[task] for task in submitted) for now in times]
    results = Counter(verdict.result for verdict in verdicts)
    load = mean(durations) / interval
    return {
        "Submissions": str(len(submitted)),
        "Verdicts": ", ".join(f"{count} {result}" for result, count in results.items()),
        "Without a verdict at the end": str(len(unjudged)),
        "Interval between submissions, planned": f"{interval:.1f} s",
        "… as it came out": f"{(times[-1] - times[0]) / (len(times) - 1):.1f} s",
        "A verification, mean": f"{mean(durations):.1f} s",
        "… longest": f"{max(durations):.1f} s",
        "Mean verification over the planned interval": f"{load:.2f}",
        "Longest wait before a verification": f"{max(waits):.1f} s",
        "… over the planned interval": f"{max(waits) / interval:.2f}",
        "Most submissions waiting at once": str(max(waiting)),
        "The queue stays bounded": "yes" if load < 1 and not unjudged else "no",
    }
