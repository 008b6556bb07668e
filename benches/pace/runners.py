"""What differs between the projects for pytest, Vitest and Cargo, beside their templates."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benches.real_changes.fetch import npm_install, pip_install


@dataclass(frozen=True)
class Runner:
    """A test runner, and the layout of a project that uses it."""

    name: str
    check: str
    manifest: str
    module: str
    """The path of a module, with `{}` for its name."""
    test: str
    """The path of a module's tests, likewise."""
    import_line: str
    """The line that imports a module, with `{0}` for its name."""
    files_per_second: int
    """Slow test files for each second of the suite: few enough that tests outweigh start-up."""
    dependencies: str
    """The ignored folder that holds the runner."""
    install: Callable[[Path], None]
    """Makes that folder inside a given one."""
    index: str | None = None
    """The file that declares all modules, in a language that needs one."""

    def setup(self, out: Path) -> str:
        """The command that gives a checkout its dependencies: a copy of one installation."""
        tools = out / "pace" / self.name
        done = tools / "installed"
        if not done.exists():
            tools.mkdir(parents=True, exist_ok=True)
            self.install(tools)
            done.touch()
        installed = shlex.quote(str(tools / self.dependencies))
        return f"test -d {self.dependencies} || cp -pPR {installed} ."


PYTEST = Runner(
    name="pytest",
    check=".venv/bin/python -m pytest -q",
    manifest="pyproject.toml",
    module="shop/{}.py",
    test="tests/test_{}.py",
    import_line="from shop import {0}",
    files_per_second=2,
    dependencies=".venv",
    install=lambda tools: pip_install(tools / ".venv", "pytest==8.3.5"),
)
VITEST = Runner(
    name="vitest",
    check="npm test",
    manifest="package.json",
    module="src/{}.js",
    test="tests/{}.test.js",
    import_line='import * as {0} from "./{0}.js";',
    files_per_second=1,
    dependencies="node_modules",
    install=lambda tools: npm_install(tools, "vitest@3.2.4"),
)
CARGO = Runner(
    name="cargo",
    check="cargo test --offline",
    manifest="Cargo.toml",
    module="src/{}.rs",
    test="tests/{}.rs",
    import_line="use crate::{0}::quote as {0};",
    files_per_second=1,
    dependencies="target",
    install=lambda tools: (tools / "target").mkdir(),
    index="src/lib.rs",
)
RUNNERS = {runner.name: runner for runner in (PYTEST, VITEST, CARGO)}
