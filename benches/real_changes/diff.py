"""Finds the source lines that a change adds or alters."""

import re
from pathlib import Path

from .changes import Change
from .shell import run

HUNK = re.compile(r"@@ -\S+ \+(\d+)(?:,(\d+))? @@")


def patch(change: Change, repository: Path, *flags: str) -> str:
    """The diff of the source files, whatever the user's git settings."""
    command = ["git", "diff-tree", "-p", "-M", *flags, "HEAD~", "HEAD"]
    return run([*command, "--", *change.source], repository).output


def changed_lines(change: Change, repository: Path) -> dict[str, list[range]]:
    """For each source file, its runs of new lines, numbered as in the new release."""
    changed: dict[str, list[range]] = {}
    file = ""
    for line in patch(change, repository, "-U0").split("\n"):
        if line.startswith("+++ b/"):
            file = line.removeprefix("+++ b/")
        elif (hunk := HUNK.match(line)) and hunk[2] != "0":
            first = int(hunk[1])
            changed.setdefault(file, []).append(range(first, first + int(hunk[2] or 1)))
    return changed
