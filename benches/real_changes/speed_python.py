"""Times mutmut 3, which forks a warm pytest for each mutant and runs only the tests that reach it.

It takes no diff, but it takes the names of mutants. Those on the changed lines are worked out
first, outside the timed run.
"""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import peer_python
from .fetch import pip_install
from .shell import Failure, run
from .trial import Timing, Trial

VERSION = "3.10.0"
CONFIGURATION = f"mutmut {VERSION}, forking"
GENERATE = "from mutmut.__main__ import create_mutants; create_mutants(1)"
# The exit codes that mutmut records. 5 and 33 mean that no test reaches the mutant.
SURVIVED = (0, 5, 33)
TIMED_OUT = (-24, 24, 36, 152, 255)


def measure(trial: Trial, workers: int) -> Timing:
    """Runs every mutant that starts on a changed line."""
    if trial.change.pytest_args is None:
        old = peer_python.mutate(trial)
        configuration = f"{old.peer}, whole check, one worker"
        return Timing(configuration, old.seconds, old.mutants, len(old.survivors), None)

    mutmut = install(trial.tools)
    configure(trial, trial.change.pytest_args)
    # The package's own pytest and plugins come ahead of those installed with mutmut.
    [site_packages] = trial.copy.glob(".venv/lib/*/site-packages")
    env = trial.env | {"PYTHONPATH": str(site_packages)}

    run([mutmut.with_name("python"), "-c", GENERATE], trial.copy, env=env)
    names = [
        name
        for file, record in records(trial).items()
        for name, (line, *_) in record["source_span_by_key"].items()
        if trial.is_changed(file, line)
    ]
    shutil.rmtree(trial.copy / "mutants")
    if not names:
        return Timing(CONFIGURATION, 0, 0, 0, 0)

    seconds = run([mutmut, "run", f"--max-children={workers}", *names], trial.copy, env=env).seconds
    codes = [
        code
        for record in records(trial).values()
        for name, code in record["exit_code_by_key"].items()
        if name in names
    ]
    if None in codes:
        raise Failure(f"mutmut left {codes.count(None)} of {len(names)} mutants unchecked")
    survived = sum(code in SURVIVED for code in codes)
    timed_out = sum(code in TIMED_OUT for code in codes)
    return Timing(CONFIGURATION, seconds, len(codes), survived, timed_out)


def install(tools: Path) -> Path:
    """The path of mutmut, which is installed unless it is there."""
    venv = tools / f"mutmut-{VERSION}"
    program = venv / "bin/mutmut"
    if not program.exists():
        pip_install(venv, f"mutmut=={VERSION}")
    return program


def configure(trial: Trial, pytest_args: Sequence[str]) -> None:
    """Tells mutmut to mutate only the changed files, and to copy all that the tests may read."""
    tracked = run(["git", "ls-tree", "--name-only", "HEAD"], trial.copy).output.splitlines()
    sources = sorted({Path(file).parts[0] for file in trial.change.source})
    settings = {
        "source_paths": sources,
        "only_mutate": [file for file in trial.changed if file.endswith(".py")],
        "also_copy": [name for name in tracked if name not in sources],
        "pytest_add_cli_args_test_selection": pytest_args,
        # These two take time, and serve only a later run's cache.
        "track_dependencies": False,
        "use_git_change_detection": False,
    }
    with (trial.copy / "pyproject.toml").open("a", encoding="utf-8") as manifest:
        manifest.write("\n[tool.mutmut]\n")
        manifest.writelines(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())


def records(trial: Trial) -> dict[str, dict[str, Any]]:
    """What mutmut has written about the mutants of each changed file."""
    paths = {file: trial.copy / "mutants" / f"{file}.meta" for file in trial.changed}
    return {file: json.loads(path.read_bytes()) for file, path in paths.items() if path.exists()}
