"""Reports coverage markers in a subprocess of a test. The first marker reached there runs this.

It must work whatever the test has done to the program's variables, so it imports nothing of ours.
"""

from __future__ import annotations

import builtins
import os

RESULTS = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
seen: set[int] = set()


def reached(marker: int) -> None:
    if marker not in seen:
        seen.add(marker)
        with open(os.path.join(RESULTS, "warm", "events"), "ab", buffering=0) as events:
            events.write(b'{"reached":%d}\n' % marker)


vars(builtins)["_artel_reached"] = reached
