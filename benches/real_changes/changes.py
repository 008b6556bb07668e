"""Reads the list of changes, and says where each one's files go."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .shell import Failure

HERE = Path(__file__).parent
LANGUAGES = {"pypi": "Python", "npm": "JavaScript, TypeScript", "crates": "Rust"}
HALVES = ("tune", "held-out")


@dataclass(frozen=True)
class Change:
    """Two consecutive releases of a package. `changes.toml` explains the fields."""

    registry: str
    name: str
    old: str
    new: str
    half: str
    check: str
    source: Sequence[str]
    needs: Sequence[str] = ()
    leave_out: Sequence[str] = ()
    mixed_line_ends: bool = False
    pytest_args: Sequence[str] | None = None
    stryker: Mapping[str, object] | None = None

    @property
    def slug(self) -> str:
        """The name, fit for a file."""
        return self.name.removeprefix("@").replace("/", "-")

    def repository(self, out: Path) -> Path:
        """Its scratch repository."""
        return out / "repositories" / self.slug

    def result(self, out: Path, step: str) -> Path:
        """The JSON file in which a subcommand leaves its result."""
        return out / "results" / step / f"{self.slug}.json"


def select(words: Sequence[str]) -> list[Change]:
    """The changes with one of these names or halves, or all if there are no words."""
    listed = tomllib.loads((HERE / "changes.toml").read_text(encoding="utf-8"))
    changes = [Change(**entry) for entry in listed["change"]]
    unknown = set(words) - {*HALVES, *(change.name for change in changes)}
    if unknown:
        raise Failure(f"not a package or a half: {', '.join(sorted(unknown))}")
    return [c for c in changes if not words or c.name in words or c.half in words]
