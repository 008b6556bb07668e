"""Runs a change's peer in a copy, and keeps the survivors that start on changed lines."""

from dataclasses import asdict, replace
from pathlib import Path

from . import peer_javascript, peer_python, peer_rust, results
from .changes import Change
from .trial import fresh_trial

PEERS = {"pypi": peer_python.mutate, "npm": peer_javascript.mutate, "crates": peer_rust.mutate}


def peers(change: Change, out: Path) -> str:
    """Saves the peer's survivors, its count of mutants and its wall time."""
    with fresh_trial(change, out) as trial:
        outcome = PEERS[change.registry](trial)
    kept = sorted(found for found in outcome.survivors if trial.is_changed(found.file, found.line))
    results.save(change, out, "peers", asdict(replace(outcome, survivors=kept)))
    return f"{len(kept)} of {outcome.mutants} mutants survive, in {outcome.seconds:.0f} s"
