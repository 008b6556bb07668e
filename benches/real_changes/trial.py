"""What every peer is given, and what it gives back."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import diff, results
from .changes import Change
from .fetch import INSTALLED
from .shell import run, timing_env


@dataclass(frozen=True)
class Trial:
    """One change, in a copy that the peer may write to."""

    change: Change
    copy: Path
    changed: dict[str, list[range]]
    tools: Path
    env: dict[str, str]

    def is_changed(self, file: str, line: int) -> bool:
        """Whether the change adds or alters this line."""
        return any(line in lines for lines in self.changed.get(file, []))


@contextmanager
def fresh_trial(change: Change, out: Path) -> Iterator[Trial]:
    """A temporary clone with the tests' dependencies, no build output and an empty home."""
    results.load(change, out, "fetch")
    repository = change.repository(out)
    tools = out / "peers"
    tools.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out) as temporary:
        copy = Path(temporary, change.slug)
        run(["git", "clone", "-q", repository, copy], out)
        for name in INSTALLED:
            if (repository / name).exists():
                shutil.copytree(repository / name, copy / name, symlinks=True)
        changed = diff.changed_lines(change, repository)
        yield Trial(change, copy, changed, tools, timing_env(Path(temporary, "home")))


@dataclass(frozen=True, order=True)
class Survivor:
    """A mutant that the tests let through, and the line on which it starts."""

    file: str
    line: int
    replacement: str


@dataclass(frozen=True)
class Outcome:
    """A peer's run on one change."""

    peer: str
    seconds: float
    mutants: int
    survivors: list[Survivor]


@dataclass(frozen=True)
class Timing:
    """A peer's run on one change, in its fastest configuration."""

    configuration: str
    seconds: float
    mutants: int
    survived: int
    timed_out: int | None
    """None if the count is not known."""
