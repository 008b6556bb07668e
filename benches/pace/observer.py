"""Runs `git artel verify --loop`, and notes when each verdict comes."""

import json
import os
import subprocess
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from benches.real_changes.shell import Failure


@dataclass(frozen=True)
class Verdict:
    """The result for a task, and its time on the monotonic clock."""

    task: str
    result: str
    at: float


@dataclass
class Observer:
    """What the loop has printed so far."""

    verdicts: list[Verdict] = field(default_factory=list)
    other_output: list[str] = field(default_factory=list)

    def read(self, lines: Iterable[str]) -> None:
        """Sorts the loop's output as it comes."""
        for line in lines:
            try:
                printed = json.loads(line)
                task, result = str(printed["id"]), printed["result"].partition(":")[0]
            except (ValueError, KeyError, TypeError):
                self.other_output.append(line)
                continue
            # A task with survivors is printed again when it is sent back.
            if all(verdict.task != task for verdict in self.verdicts):
                self.verdicts.append(Verdict(task, result, time.monotonic()))


@contextmanager
def observing(worktree: Path, env: Mapping[str, str], workers: int) -> Iterator[Observer]:
    """Keeps the loop running until the block ends, and fails if it stopped earlier."""
    observer = Observer()
    with subprocess.Popen(
        ["git-artel", "verify", "--loop", "--json", f"--jobs={workers}"],
        cwd=worktree,
        env={**os.environ, **env},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as loop:
        reader = threading.Thread(target=observer.read, args=[loop.stdout])
        reader.start()
        try:
            yield observer
        finally:
            early_exit = loop.poll()
            loop.terminate()
            loop.wait()
            reader.join()
    if early_exit is not None:
        tail = "".join(observer.other_output[-20:])
        raise Failure(f"`verify --loop` exited with {early_exit}:\n{tail}")
