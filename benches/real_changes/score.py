"""Compares probe's reports with the labels, and writes the figures as Markdown."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from . import labels, markdown, results
from .changes import LANGUAGES, Change

FLAGGED = ("unguarded", "unexamined")


@dataclass
class Tally:
    """The counts for a group of changes, and the items that need a look."""

    counts: Counter[str] = field(default_factory=Counter)
    exempt: Counter[str] = field(default_factory=Counter)
    seconds: float = 0
    missed: list[str] = field(default_factory=list)
    unlabelled: list[str] = field(default_factory=list)
    needless: list[str] = field(default_factory=list)

    def add(self, change: Change, out: Path) -> None:
        """Counts one change."""
        result = results.load(change, out, "probe")
        report = result["report"]
        self.seconds += result["seconds"]
        self.counts.update(changes=1, breaks=len(report["breaks"]), lines=len(report["lines"]))
        self.counts.update(row["status"] for row in report["lines"])
        self.exempt.update(row["why"] for row in report["lines"] if row["status"] == "exempt")

        # A deleted line has its number in the old release, so it is never the peer's line.
        new = {(row["file"], row["line"]): row for row in report["lines"] if not row.get("deleted")}
        for file, line in sorted(labels.real_gaps(change.name)):
            row = new.get((file, line), {"status": "not in the report"})
            self.counts["gaps"] += 1
            if row["status"] in FLAGGED:
                self.counts.update(["gaps flagged", f"gaps {row['status']}"])
            else:
                why = f" ({row['why']})" if row.get("why") else ""
                self.missed.append(f"{change.name} {file}:{line}: {row['status']}{why}")

        known = labels.findings(change.name)
        given = [known.get(str(finding["id"])) for finding in report["survivors"]]
        self.counts.update(label for label in given if label)
        self.unlabelled += [
            f"{change.name} {found['id']} {found['file']}:{found['line']}: {found['what']}"
            for found, label in zip(report["survivors"], given, strict=True)
            if label is None
        ]
        flagged = given or any(row["status"] in FLAGGED for row in report["lines"])
        if flagged and None not in given and "real" not in given:
            self.needless.append(change.name)

    def figures(self, rules: Sequence[str]) -> dict[str, str]:
        """Its column of the table, by the rows' names."""
        counts = self.counts
        labelled = sum(counts[label] for label in labels.LABELS)
        return {
            "Lines with a real gap that probe flags": share(counts["gaps flagged"], counts["gaps"]),
            "… as unguarded": share(counts["gaps unguarded"], counts["gaps"]),
            "Lines unexamined": share(counts["unexamined"], counts["lines"]),
            "Lines exempt": share(counts["exempt"], counts["lines"]),
            **{f"… as `{rule}`": share(self.exempt[rule], counts["lines"]) for rule in rules},
            "Labelled findings that are real": share(counts["real"], labelled),
            "… that only alter a message": share(counts["message"], labelled),
            "Findings with no label": str(len(self.unlabelled)),
            "Changes that need a waiver with no real finding": share(
                len(self.needless), counts["changes"]
            ),
            "Breaks": str(counts["breaks"]),
            "Wall time": f"{self.seconds:.0f} s",
        }


def share(part: int, whole: int) -> str:
    """Such as `3 of 4 (75%)`."""
    return f"{part} of {whole} ({part / whole:.0%})" if whole else "0 of 0"


def score(changes: Sequence[Change], out: Path) -> str:
    """A table with a column for each language and the total, then the lists."""
    tallies = {name: Tally() for name in (*LANGUAGES.values(), "Total")}
    total = tallies["Total"]
    for change in changes:
        tallies[LANGUAGES[change.registry]].add(change, out)
        total.add(change, out)
    rules = [rule for rule, _ in total.exempt.most_common()]
    columns = [tally.figures(rules) for tally in tallies.values()]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    text = markdown.table(["", *tallies], rows)
    for title, items in (
        ("Lines with a real gap that probe misses", total.missed),
        ("Findings with no label", total.unlabelled),
        ("Changes that need a waiver with no real finding", total.needless),
    ):
        text += markdown.bullets(title, items)
    return "\n".join(text)
