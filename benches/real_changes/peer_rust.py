"""Runs cargo-mutants on a change's lines."""

import json
from pathlib import Path
from typing import Any

from . import diff
from .shell import run
from .trial import Outcome, Survivor, Trial

VERSION = "27.1.0"
MISSED_OR_TIMED_OUT = (2, 3)


def install(tools: Path) -> Path:
    """The path of an optimised cargo-mutants, which is built unless it is there."""
    root = tools / f"cargo-mutants-{VERSION}"
    program = root / "bin/cargo-mutants"
    if not program.exists():
        run(["cargo", "install", "--locked", f"--root={root}", f"cargo-mutants@{VERSION}"], tools)
    return program


def run_cargo_mutants(trial: Trial, *flags: str) -> tuple[float, list[dict[str, Any]]]:
    """Mutates the changed lines. Returns the wall time, and each mutant's outcome.

    The check must be `cargo test` with flags.
    """
    program = install(trial.tools)
    patch = diff.patch(trial.change, trial.copy)
    (trial.copy / "change.patch").write_text(patch, encoding="utf-8")
    for_cargo = [f"--cargo-arg={flag}" for flag in trial.change.check.split()[2:]]
    seconds = run(
        [program, "mutants", "--in-diff=change.patch", "--cap-lints=true", *flags, *for_cargo],
        trial.copy,
        env=trial.env,
        fine=(0, *MISSED_OR_TIMED_OUT),
    ).seconds
    # There is no report if the change has nothing to mutate.
    report = trial.copy / "mutants.out/outcomes.json"
    outcomes = json.loads(report.read_bytes())["outcomes"] if report.exists() else []
    return seconds, [outcome for outcome in outcomes if outcome["scenario"] != "Baseline"]


def mutate(trial: Trial) -> Outcome:
    """Runs the check on each mutant."""
    seconds, mutants = run_cargo_mutants(trial, "--in-place")
    survivors = []
    for outcome in mutants:
        if outcome["summary"] == "MissedMutant":
            mutant = outcome["scenario"]["Mutant"]
            start = mutant["span"]["start"]
            replacement = (
                f"{start['line']}:{start['column']} {mutant['genre']} {mutant['replacement']}"
            )
            survivors.append(Survivor(mutant["file"], start["line"], replacement))
    return Outcome(f"cargo-mutants {VERSION}", seconds, len(mutants), survivors)
