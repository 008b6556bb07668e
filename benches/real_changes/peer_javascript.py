"""Runs StrykerJS on a change's lines."""

import json
from pathlib import Path

from .fetch import npm_install
from .shell import run
from .trial import Outcome, Survivor, Trial

VERSION = "9.5.1"


def install(tools: Path) -> Path:
    """The path of Stryker, which is installed unless it is there."""
    folder = tools / "stryker"
    program = folder / "node_modules/.bin/stryker"
    if not program.exists():
        folder.mkdir(exist_ok=True)
        npm_install(folder, f"@stryker-mutator/core@{VERSION}")
    return program


def mutate(trial: Trial) -> Outcome:
    """Runs the check on each mutant."""
    stryker = install(trial.tools)
    settings = {
        "testRunner": "command",
        "commandRunner": {"command": trial.change.check},
        "mutate": [
            f"{file}:{lines[0]}-{lines[-1]}"
            for file, runs in trial.changed.items()
            for lines in runs
        ],
        "concurrency": 1,
        "inPlace": True,
        "reporters": ["json"],
        "jsonReporter": {"fileName": "mutants.json"},
    }
    (trial.copy / "stryker.conf.json").write_text(json.dumps(settings), encoding="utf-8")
    seconds = run([stryker, "run"], trial.copy, env=trial.env).seconds
    files = json.loads((trial.copy / "mutants.json").read_bytes())["files"]
    mutants = [(file, mutant) for file in files for mutant in files[file]["mutants"]]
    survivors = []
    for file, mutant in mutants:
        if mutant["status"] in ("Survived", "NoCoverage"):
            start, end = mutant["location"]["start"], mutant["location"]["end"]
            span = f"{start['line']}:{start['column']}-{end['line']}:{end['column']}"
            survivors.append(Survivor(file, start["line"], f"{span} {mutant['replacement']}"))
    return Outcome(f"StrykerJS {VERSION}", seconds, len(mutants), survivors)
