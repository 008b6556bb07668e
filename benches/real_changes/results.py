"""Saves and loads the subcommands' results."""

import json
from pathlib import Path
from typing import Any

from .changes import Change
from .shell import Failure


def save(change: Change, out: Path, step: str, result: dict[str, Any]) -> None:
    """Keeps what a subcommand found for a change."""
    path = change.result(out, step)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(result, indent=1) + "\n", encoding="utf-8")


def load(change: Change, out: Path, step: str) -> dict[str, Any]:
    """What a subcommand found for a change."""
    path = change.result(out, step)
    if not path.exists():
        raise Failure(f"{change.name} has no result yet: run `{step}` first")
    result: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))
    return result
