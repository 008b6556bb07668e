"""Times `git artel probe` and a change's peer, each in a fresh clone with the same workers."""

from dataclasses import asdict
from pathlib import Path

from . import results, speed_javascript, speed_python, speed_rust
from .changes import Change
from .probe import run_probe, summary
from .trial import fresh_trial

PEERS = {
    "pypi": speed_python.measure,
    "npm": speed_javascript.measure,
    "crates": speed_rust.measure,
}
# The folders of their results.
OURS, PEER, COLD = "speed", "speed-peer", "cold"


def both(change: Change, out: Path, workers: int) -> str:
    """Times probe, and straight after it the peer."""
    return f"{ours(change, out, workers)}; {peer(change, out, workers)}"


def ours(change: Change, out: Path, workers: int) -> str:
    """Saves the report and the wall time of probe with its defaults."""
    return timed_probe(change, out, workers, OURS)


def cold(change: Change, out: Path, workers: int) -> str:
    """Saves the report of a probe that runs the whole check for each break, however long."""
    return timed_probe(change, out, workers, COLD, "--cold", "--budget=24h")


def peer(change: Change, out: Path, workers: int) -> str:
    """Saves the peer's configuration, wall time and counts."""
    change.result(out, PEER).unlink(missing_ok=True)
    with fresh_trial(change, out) as trial:
        timing = PEERS[change.registry](trial, workers)
    results.save(change, out, PEER, {"workers": workers, **asdict(timing)})
    counts = f"{timing.survived} of {timing.mutants} mutants survive"
    return f"{timing.configuration}: {counts}, in {timing.seconds:.1f} s"


def timed_probe(change: Change, out: Path, workers: int, step: str, *flags: str) -> str:
    """Runs probe in a fresh clone, and saves the result as that of `step`."""
    change.result(out, step).unlink(missing_ok=True)
    with fresh_trial(change, out) as trial:
        result = run_probe(change.check, trial.copy, trial.env, f"--jobs={workers}", *flags)
    results.save(change, out, step, {"workers": workers, **result})
    return summary(result)
