"""Runs a change's peer in a copy, and keeps the survivors that start on changed lines."""

import tempfile
from dataclasses import asdict, replace
from pathlib import Path

from . import diff, peer_javascript, peer_python, peer_rust, results
from .changes import Change
from .fetch import INSTALLED
from .shell import run, scratch_home
from .trial import Trial

PEERS = {"pypi": peer_python.mutate, "npm": peer_javascript.mutate, "crates": peer_rust.mutate}


def peers(change: Change, out: Path) -> str:
    """Saves the peer's survivors, its count of mutants and its wall time."""
    results.load(change, out, "fetch")
    repository = change.repository(out)
    changed = diff.changed_lines(change, repository)
    tools = out / "peers"
    tools.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out) as temporary:
        copy = Path(temporary, change.slug)
        run(["git", "clone", "-q", repository, copy], out)
        for name in INSTALLED:
            if (repository / name).exists():
                (copy / name).symlink_to(repository / name)
        home = scratch_home(Path(temporary, "home"))
        outcome = PEERS[change.registry](Trial(change, copy, changed, tools, home))
    kept = sorted(
        survivor
        for survivor in outcome.survivors
        if any(survivor.line in lines for lines in changed.get(survivor.file, []))
    )
    results.save(change, out, "peers", asdict(replace(outcome, survivors=kept)))
    return f"{len(kept)} of {outcome.mutants} mutants survive, in {outcome.seconds:.0f} s"
