"""Writes the results of `speed` as Markdown: probe's wall time over each peer's."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from . import markdown, results
from .changes import Change
from .probe import count_breaks
from .speed import OURS, PEER
from .trial import Timing

PEER_NAMES = {"pypi": "mutmut", "npm": "StrykerJS", "crates": "cargo-mutants"}


@dataclass(frozen=True)
class Pair:
    """Probe's run and the peer's on one change."""

    change: Change
    workers: int
    seconds: float
    breaks: int
    untried: int
    peer: Timing

    @property
    def ratio(self) -> float:
        """Probe's wall time over the peer's."""
        return self.seconds / self.peer.seconds


def ratios(changes: Sequence[Change], out: Path) -> list[str]:
    """A table by peer, a table by change, and lists of the changes that have no ratio."""
    pairs, no_mutants, unpaired = [], [], []
    for change in changes:
        pair = load(change, out)
        if pair is None:
            unpaired.append(change.name)
        elif pair.peer.mutants:
            pairs.append(pair)
        else:
            ours = f"probe tried {pair.breaks} breaks in {pair.seconds:.1f} s"
            no_mutants.append(f"{change.name} ({pair.peer.configuration}): {ours}")
    return [
        *by_peer(pairs),
        "",
        *by_change(pairs),
        *markdown.bullets("No ratio, since the peer makes no mutant", no_mutants),
        *markdown.bullets("Not timed on both sides with the same workers", unpaired),
    ]


def load(change: Change, out: Path) -> Pair | None:
    """Both sides' results, if both are there and had the same number of workers."""
    if not all(change.result(out, step).exists() for step in (OURS, PEER)):
        return None
    ours, peer = results.load(change, out, OURS), results.load(change, out, PEER)
    if ours["workers"] != peer.pop("workers"):
        return None
    breaks, untried = count_breaks(ours["report"]), ours["report"]["untried"]
    return Pair(change, ours["workers"], ours["seconds"], breaks, untried, Timing(**peer))


def by_peer(pairs: Sequence[Pair]) -> list[str]:
    """A row for each peer."""
    rows = []
    for registry, name in PEER_NAMES.items():
        if group := [pair for pair in pairs if pair.change.registry == registry]:
            worst = max(group, key=lambda pair: pair.ratio)
            rows.append(
                [
                    name,
                    len(group),
                    f"{median(pair.ratio for pair in group):.2f}",
                    f"{worst.ratio:.2f} ({worst.change.name})",
                    sum(pair.breaks for pair in group),
                    sum(pair.peer.mutants for pair in group),
                ]
            )
    heading = ["Peer", "Changes", "Median ratio", "Worst ratio", "Our breaks", "Its mutants"]
    return markdown.table(heading, rows)


def by_change(pairs: Sequence[Pair]) -> list[str]:
    """A row for each change."""
    heading = ["Change", "Peer", "Workers", "Ours", "Theirs", "Ratio", "Our breaks", "Its mutants"]
    rows = (
        [
            pair.change.name,
            pair.peer.configuration,
            pair.workers,
            f"{pair.seconds:.1f} s",
            f"{pair.peer.seconds:.1f} s",
            f"{pair.ratio:.2f}",
            f"{pair.breaks}" + (f" ({pair.untried} untried)" if pair.untried else ""),
            f"{pair.peer.mutants}"
            + (f" ({pair.peer.timed_out} timed out)" if pair.peer.timed_out else ""),
        ]
        for pair in pairs
    )
    return markdown.table(heading, rows)
