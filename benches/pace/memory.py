"""Samples the memory of all this process's descendants. Linux only."""

import os
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from benches.real_changes.shell import Failure

PROC = Path("/proc")
PERIOD = 0.1


@dataclass
class Peak:
    """The highest totals seen, in MiB.

    `resident` counts a shared page once for each process that maps it, as after a fork.
    `proportional` divides the page among them.
    """

    resident: float = 0
    proportional: float = 0


@contextmanager
def peak_memory() -> Iterator[Peak]:
    """Keeps the peak up to date until the block ends."""
    if not (PROC / "self/smaps_rollup").exists():
        raise Failure("measuring memory needs Linux's /proc/PID/smaps_rollup")
    peak, stop = Peak(), threading.Event()

    def watch() -> None:
        while not stop.wait(PERIOD):
            sizes = [sizes_of(pid) for pid in descendants()]
            peak.resident = max(peak.resident, sum(size.get("Rss:", 0) for size in sizes))
            peak.proportional = max(peak.proportional, sum(size.get("Pss:", 0) for size in sizes))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        stop.set()
        watcher.join()


def descendants() -> list[int]:
    """The ids of the processes below this one."""
    children = defaultdict(list)
    for pid in filter(str.isdigit, os.listdir(PROC)):
        # A process may end at any time.
        with suppress(OSError, IndexError):
            parent = (PROC / pid / "stat").read_bytes().rpartition(b")")[2].split()[1]
            children[int(parent)].append(int(pid))
    found, unvisited = [], [os.getpid()]
    while unvisited:
        below = children.pop(unvisited.pop(), [])
        found += below
        unvisited += below
    return found


def sizes_of(pid: int) -> dict[str, float]:
    """The fields of a process's memory summary in MiB, or none if it has ended."""
    try:
        rows = (PROC / str(pid) / "smaps_rollup").read_text(encoding="utf-8").splitlines()[1:]
    except OSError:
        return {}
    return {name: int(kib) / 1024 for name, kib, _ in map(str.split, rows)}
