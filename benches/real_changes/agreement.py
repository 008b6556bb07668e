"""Compares the reports of `speed` and `cold`, which should differ in nothing."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from pathlib import Path
from typing import Any

from . import markdown, results
from .changes import Change
from .speed import COLD, OURS

Report = Mapping[str, Any]


class Difference(Enum):
    """A way in which two reports of one change can disagree, or be incomplete."""

    OUTCOME = "Breaks with another outcome"
    NOTICED = "Breaks that are caught in one and time out in the other"
    UNMATCHED = "Breaks that only one lists"
    LINE = "Lines with another status"
    UNTRIED = "Reports with untried breaks"
    INCONCLUSIVE = "Inconclusive reports"


def agreement(changes: Sequence[Change], out: Path) -> list[str]:
    """A table of counts, and then each difference."""
    found: dict[Difference, list[str]] = {kind: [] for kind in Difference}
    totals: Counter[str] = Counter()
    missing = []
    for change in changes:
        if not all(change.result(out, step).exists() for step in (OURS, COLD)):
            missing.append(change.name)
            continue
        fast, cold = (results.load(change, out, step)["report"] for step in (OURS, COLD))
        totals.update({"Changes": 1, "Breaks": len(cold["breaks"]), "Lines": len(cold["lines"])})
        for compare in (compare_breaks, compare_lines, incomplete):
            for kind, text in compare(fast, cold):
                found[kind].append(f"{change.name} {text}")
    if not totals:
        return ["No change has results of both `speed` and `cold`."]
    counts = [*totals.items(), *((kind.value, len(items)) for kind, items in found.items())]
    lines = markdown.table(["The default against `--cold`", "Count"], counts)
    for kind, items in found.items():
        lines += markdown.bullets(kind.value, items)
    return lines + markdown.bullets("Not compared, for lack of a report", missing)


def compare_breaks(fast: Report, cold: Report) -> Iterator[tuple[Difference, str]]:
    """The breaks whose outcomes differ, matched by id."""
    sides = [{found["id"]: found for found in report["breaks"]} for report in (fast, cold)]
    for id_, found in (sides[0] | sides[1]).items():
        outcomes = [side[id_]["outcome"] if id_ in side else "absent" for side in sides]
        if outcomes[0] == outcomes[1]:
            continue
        if "absent" in outcomes:
            kind = Difference.UNMATCHED
        elif set(outcomes) == {"caught", "timeout"}:
            kind = Difference.NOTICED
        else:
            kind = Difference.OUTCOME
        place = f"{id_} {found['file']}:{found['line']} ({found['kind']}: {found['what']})"
        yield kind, f"{place}: {outcomes[0]}, but cold {outcomes[1]}"


def compare_lines(fast: Report, cold: Report) -> Iterator[tuple[Difference, str]]:
    """The lines whose statuses differ."""
    sides = [{line_name(row): row["status"] for row in report["lines"]} for report in (fast, cold)]
    for name in sides[0] | sides[1]:
        statuses = [side.get(name, "absent") for side in sides]
        if statuses[0] != statuses[1]:
            yield Difference.LINE, f"{name}: {statuses[0]}, but cold {statuses[1]}"


def line_name(row: Mapping[str, Any]) -> str:
    """Names a line. A deleted one has its number in the base, which a new one may share."""
    return f"{row['file']}:{row['line']}" + (" (deleted)" if row.get("deleted") else "")


def incomplete(fast: Report, cold: Report) -> Iterator[tuple[Difference, str]]:
    """What either run left undecided."""
    for name, report in (("by default", fast), ("cold", cold)):
        if report["untried"]:
            yield Difference.UNTRIED, f"{name}: {report['untried']} untried"
        if report.get("inconclusive"):
            yield Difference.INCONCLUSIVE, f"{name}: {report['inconclusive']}"
