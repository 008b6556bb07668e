"""Runs mutmut on a change's lines.

The labels come from version 2, because it takes a patch and any test command, and version 3
takes neither. `speed` uses it only for a package that version 3 cannot run.
"""

import shlex
import sqlite3
from contextlib import closing
from pathlib import Path

from . import diff
from .fetch import pip_install
from .shell import run
from .trial import Outcome, Survivor, Trial

VERSION = "2.5.1"
MUTANTS = """
    select Mutant.id, status, filename, line_number + 1 from Mutant
    join Line on Line.id = Mutant.line join SourceFile on SourceFile.id = sourcefile
"""


def install(tools: Path) -> Path:
    """The path of mutmut, which is installed unless it is there."""
    program = tools / "mutmut/bin/mutmut"
    if not program.exists():
        pip_install(tools / "mutmut", f"mutmut=={VERSION}", "whatthepatch")
    return program


def mutate(trial: Trial) -> Outcome:
    """Runs the check on each mutant."""
    mutmut = install(trial.tools)
    patch = diff.patch(trial.change, trial.copy, "--no-prefix")
    (trial.copy / "change.patch").write_text(patch, encoding="utf-8")
    # mutmut wants a folder of tests, though only as the key of its cache.
    (trial.copy / "tests").mkdir(exist_ok=True)
    # It takes any exit code but 1 for a pass, and on a time-out it ends only the shell.
    runner = shlex.join(["sh", "-c", f"timeout 20 env {trial.change.check} || exit 1"])
    flags = [
        f"--paths-to-mutate={','.join(trial.changed)}",
        "--tests-dir=tests",
        "--use-patch-file=change.patch",
        f"--runner={runner}",
        "--test-time-base=20",
        "--no-progress",
        "--CI",
    ]
    seconds = run([mutmut, "run", *flags], trial.copy, env=trial.env).seconds
    with closing(sqlite3.connect(trial.copy / ".mutmut-cache")) as cache:
        mutants = cache.execute(MUTANTS).fetchall()
    survivors = []
    for number, status, file, line in mutants:
        if status == "bad_survived":
            shown = run([mutmut, "show", str(number)], trial.copy, env=trial.env).output
            added = [row[1:].strip() for row in shown.splitlines()[2:] if row.startswith("+")]
            survivors.append(Survivor(file, line, " ".join(added)))
    return Outcome(f"mutmut {VERSION}", seconds, len(mutants), survivors)
