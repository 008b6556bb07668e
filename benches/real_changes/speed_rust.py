"""Times cargo-mutants, with builds that leave out debug information."""

from dataclasses import replace

from .peer_rust import VERSION, run_cargo_mutants
from .trial import Timing, Trial

NO_DEBUG_INFO = {"CARGO_PROFILE_DEV_DEBUG": "false", "CARGO_PROFILE_TEST_DEBUG": "false"}


def measure(trial: Trial, workers: int) -> Timing:
    """Runs every mutant in the diff."""
    # Working in place saves a copy of the tree, but allows only one worker.
    flag = "--in-place" if workers == 1 else f"--jobs={workers}"
    seconds, mutants = run_cargo_mutants(replace(trial, env=trial.env | NO_DEBUG_INFO), flag)
    outcomes = [mutant["summary"] for mutant in mutants]
    return Timing(
        f"cargo-mutants {VERSION}, `{flag}`, no debug info",
        seconds,
        len(outcomes),
        outcomes.count("MissedMutant"),
        outcomes.count("Timeout"),
    )
