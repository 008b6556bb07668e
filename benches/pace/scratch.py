"""A temporary repository of a generated project, with an empty home."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benches.real_changes.fetch import git_init
from benches.real_changes.shell import Finished, run, timing_env

from .project import Project


@dataclass(frozen=True)
class Scratch:
    """A project's main checkout, and the variables for every command in it."""

    project: Project
    checkout: Path
    setup: str
    env: dict[str, str]

    def commit(self, tree: Path, message: str) -> None:
        """Commits everything in the checkout, or in one of its worktrees."""
        run(["git", "add", "."], tree, env=self.env)
        run(["git", "commit", "-qm", message], tree, env=self.env)

    def run_suite(self) -> Finished:
        """Runs the whole suite in a new process, as a developer would."""
        return run(["sh", "-c", self.project.runner.check], self.checkout, env=self.env)


@contextmanager
def scratch(project: Project, out: Path) -> Iterator[Scratch]:
    """A repository whose one commit is the project's base, with its dependencies installed."""
    setup = project.runner.setup(out)
    with tempfile.TemporaryDirectory(dir=out) as temporary:
        checkout = Path(temporary, "shop")
        env = timing_env(Path(temporary, "home"))
        env |= {"GIT_CONFIG_GLOBAL": os.devnull, "npm_config_update_notifier": "false"}
        git_init(checkout)
        project.write_base(checkout)
        run(["sh", "-c", setup], checkout, env=env)
        made = Scratch(project, checkout, setup, env)
        made.commit(checkout, "Open the shop")
        yield made
