"""Drives a task board in a scratch repository, as scripted sessions."""

import json
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benches.real_changes.probe import FOUND_SURVIVORS
from benches.real_changes.shell import Failure, Finished, run

from .project import Tests
from .scratch import Scratch


@dataclass(frozen=True)
class Board:
    """A board with the default settings, but no `quick_check`."""

    repository: Scratch

    def init(self) -> None:
        """Makes the board."""
        checkout = self.repository.checkout
        self.artel(checkout, "init", "--check", self.repository.project.runner.check)
        self.artel(checkout, "config", "setup", self.repository.setup)
        self.artel(checkout, "config", "quick_check", "--unset")

    def join(self, name: str, role: str) -> Path:
        """Adds a session, and returns its worktree."""
        joined = self.artel(self.repository.checkout, "join", name, "--role", role)
        return Path(json.loads(joined.output)["worktree"])

    def add(self, tariff: int) -> str:
        """Adds the task of changing one tariff, and returns its id."""
        scope = [f"--scope={file}" for file in self.repository.project.tariff_files(tariff)]
        added = self.artel(self.repository.checkout, "add", f"Rules for tariff {tariff}", *scope)
        return str(json.loads(added.output)["id"])

    def submit(self, executor: Path, task: str, tariff: int, tests: Tests) -> None:
        """Claims a task, or its rework, then commits the change and submits it."""
        self.artel(executor, "claim", task)
        self.repository.project.write_change(executor, tariff, tests)
        self.repository.commit(executor, f"Price tariff {tariff} by its rules")
        self.artel(executor, "submit", "--guards", "the pricing rules")

    def verify(self, observer: Path, task: str, workers: int) -> tuple[float, dict[str, Any]]:
        """Verifies a task. Returns the wall time, and the evidence with its `survivors`."""
        done = self.artel(observer, "verify", task, f"--jobs={workers}", fine=(0, FOUND_SURVIVORS))
        verdict = json.loads(done.output)
        if not (verdict.get("evidence") or {}).get("lines"):
            raise Failure(f"the verification came to no account of the change: {done.output}")
        return done.seconds, {**verdict["evidence"], "survivors": verdict["survivors"]}

    def artel(self, tree: Path, *words: str, fine: Container[int] = (0,)) -> Finished:
        """Runs `git artel --json` as the session that owns a tree."""
        return run(["git", "artel", "--json", *words], tree, env=self.repository.env, fine=fine)
