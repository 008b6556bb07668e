"""Runs StrykerJS on a change's lines."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .fetch import npm_install
from .shell import run
from .trial import Outcome, Survivor, Trial

VERSION = "9.5.1"
SURVIVED = ("Survived", "NoCoverage")


def install(folder: Path, *packages: str) -> Path:
    """The path of Stryker in a folder, where these packages are installed unless it is there."""
    program = folder / "node_modules/.bin/stryker"
    if not program.exists():
        folder.mkdir(exist_ok=True)
        npm_install(folder, *packages)
    return program


def command_runner(trial: Trial) -> dict[str, object]:
    """The settings with which Stryker runs the whole check for each mutant."""
    return {"testRunner": "command", "commandRunner": {"command": trial.change.check}}


def run_stryker(
    stryker: Path, trial: Trial, settings: Mapping[str, object]
) -> tuple[float, list[tuple[str, dict[str, Any]]]]:
    """Mutates the changed lines. Returns the wall time, and each mutant with its file."""
    shared = {
        "mutate": [
            f"{file}:{lines[0]}-{lines[-1]}"
            for file, runs in trial.changed.items()
            for lines in runs
        ],
        "inPlace": True,
        "reporters": ["json"],
        "jsonReporter": {"fileName": "mutants.json"},
    }
    text = json.dumps({**shared, **settings})
    (trial.copy / "stryker.conf.json").write_text(text, encoding="utf-8")
    seconds = run([stryker, "run"], trial.copy, env=trial.env).seconds
    files = json.loads((trial.copy / "mutants.json").read_bytes())["files"]
    return seconds, [(file, mutant) for file in files for mutant in files[file]["mutants"]]


def mutate(trial: Trial) -> Outcome:
    """Runs the check on each mutant."""
    stryker = install(trial.tools / "stryker", f"@stryker-mutator/core@{VERSION}")
    seconds, mutants = run_stryker(stryker, trial, {**command_runner(trial), "concurrency": 1})
    survivors = []
    for file, mutant in mutants:
        if mutant["status"] in SURVIVED:
            start, end = mutant["location"]["start"], mutant["location"]["end"]
            span = f"{start['line']}:{start['column']}-{end['line']}:{end['column']}"
            survivors.append(Survivor(file, start["line"], f"{span} {mutant['replacement']}"))
    return Outcome(f"StrykerJS {VERSION}", seconds, len(mutants), survivors)
