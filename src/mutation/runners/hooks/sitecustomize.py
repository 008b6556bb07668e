"""Python runs this as it starts. It waits for a test runner to be imported, and hooks into it."""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from time import time

HERE = os.path.dirname(os.path.abspath(__file__))
# A runner may change these before its first test.
STARTED_IN = os.getcwd()
STARTED_WITH = dict(os.environ)


class RunnerWatch:
    """A finder that finds nothing. It only learns what is about to be imported."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        # `unittest.case` is imported once `unittest.result` is complete.
        is_runner = name in ("_pytest.config", "unittest.case", "unittest.__main__")
        if is_runner and "ARTEL_INSIDE_A_RUNNER" not in os.environ:
            sys.path.append(HERE)
            try:
                import artel_hook

                artel_hook.attach(name, STARTED_IN, STARTED_WITH)
            finally:
                sys.path.pop()
        return None


def keep_no_bytecode_of_new_files() -> None:
    """Python takes a file of the same size and the same second for unchanged.

    Artel sets the times of the files that it breaks, but not those of copies that the check makes.
    """
    write = SourceFileLoader.set_data

    def set_data(loader: SourceFileLoader, path: str, data: bytes, **options: int) -> None:
        flags, modified = (int.from_bytes(data[at : at + 4], "little") for at in (4, 8))
        if flags or modified != int(time()):
            write(loader, path, data, **options)

    setattr(SourceFileLoader, "set_data", set_data)  # noqa: B010


def run_the_hidden_sitecustomize() -> None:
    """This file hides any other of its name, such as the system's or the project's."""
    others = [folder for folder in sys.path if os.path.abspath(folder) != HERE]
    spec = PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        from importlib.util import module_from_spec

        spec.loader.exec_module(module_from_spec(spec))


sys.meta_path.insert(0, RunnerWatch())
keep_no_bytecode_of_new_files()
run_the_hidden_sitecustomize()
