"""Times StrykerJS with its plugin for the package's test runner, and coverage for each test."""

from .peer_javascript import SURVIVED, command_runner, install, run_stryker
from .trial import Timing, Trial

# The newest that runs on Node 20 and has all three plugins.
VERSION = "9.6.1"
PARTS = ("core", "mocha-runner", "tap-runner", "vitest-runner")
# The plugins load these, so they must be the versions that changes.toml names.
RUNNERS = ("mocha@10.8.2", "vitest@3.2.4")
# The plugin cannot pass `--globals`, as the check does. With its counters in the code, a slow test
# can pass Vitest's limit of five seconds before any mutant is tried.
VITEST_CONFIG = "export default { test: { globals: true, testTimeout: 30000 } };\n"


def measure(trial: Trial, workers: int) -> Timing:
    """Runs every mutant on the changed lines."""
    packages = [f"@stryker-mutator/{part}@{VERSION}" for part in PARTS]
    stryker = install(trial.tools / f"stryker-{VERSION}", *packages, *RUNNERS)
    settings = {**(trial.change.stryker or command_runner(trial))}
    runner = settings["testRunner"]
    settings |= {"concurrency": workers, "disableTypeChecks": False, "plugins": []}
    configuration = f"StrykerJS {VERSION}, {runner} runner"
    if trial.change.stryker:
        # Only one plugin is named, since loading the others would add to the start-up time.
        settings |= {"plugins": [f"@stryker-mutator/{runner}-runner"]}
        settings |= {"coverageAnalysis": "perTest"}
        configuration += ", perTest"
    if runner == "vitest":
        (trial.copy / "vitest.config.mjs").write_text(VITEST_CONFIG, encoding="utf-8")
    seconds, mutants = run_stryker(stryker, trial, settings)
    statuses = [mutant["status"] for _, mutant in mutants]
    survived = sum(status in SURVIVED for status in statuses)
    return Timing(configuration, seconds, len(statuses), survived, statuses.count("Timeout"))
