"""Writes tables and lists as lines of Markdown."""

from collections.abc import Iterable, Sequence


def table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    """A table with one heading row."""
    return [f"| {' | '.join(map(str, row))} |" for row in (heading, ["---"] * len(heading), *rows)]


def bullets(title: str, items: Sequence[str]) -> list[str]:
    """A blank line and a titled list, or nothing if there are no items."""
    return ["", f"{title}:", "", *(f"- {item}" for item in items)] if items else []
