"""What every peer is given, and what it gives back."""

from dataclasses import dataclass
from pathlib import Path

from .changes import Change


@dataclass(frozen=True)
class Trial:
    """One change, in a copy that the peer may write to."""

    change: Change
    copy: Path
    changed: dict[str, list[range]]
    tools: Path
    env: dict[str, str]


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
