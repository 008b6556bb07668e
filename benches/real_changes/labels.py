"""Reads the two files of labels."""

from collections.abc import Iterator

from .changes import HERE
from .shell import Failure

LABELS = ("real", "message", "equivalent")


def rows(name: str, width: int) -> Iterator[list[str]]:
    """The rows below a file's comments and heading. Each ends in a label and a note."""
    lines = (HERE / name).read_text(encoding="utf-8").splitlines()
    for line in [line for line in lines if line and not line.startswith("#")][1:]:
        cells = line.split("\t")
        if len(cells) != width or cells[-2] not in LABELS:
            raise Failure(f"{name}: want {width} cells and a label among {LABELS}: {line}")
        yield cells


def real_gaps(package: str) -> set[tuple[str, int]]:
    """The files and lines at which one of the peer's survivors is real."""
    return {
        (file, int(line))
        for name, file, line, label, _ in rows("labels.tsv", 5)
        if name == package and label == "real"
    }


def findings(package: str) -> dict[str, str]:
    """The labels of probe's findings, by break id."""
    return {id_: label for name, id_, label, _ in rows("findings.tsv", 4) if name == package}
