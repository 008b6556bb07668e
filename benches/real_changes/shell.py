"""Runs other programs."""

import os
import subprocess
import time
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path


class Failure(Exception):
    """Something went wrong that the user can put right."""


@dataclass(frozen=True)
class Finished:
    """What a program printed on standard output, and its wall time."""

    output: str
    seconds: float


def run(
    command: Sequence[str | Path],
    folder: Path,
    *,
    env: Mapping[str, str] | None = None,
    fine: Container[int] = (0,),
) -> Finished:
    """Runs a command in a folder, and fails unless its exit code is among `fine`."""
    start = time.monotonic()
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
    except FileNotFoundError as error:
        raise Failure(f"{error.filename} was not found") from error
    if done.returncode not in fine:
        words = " ".join(map(str, command))
        tail = done.stdout[-1500:] + done.stderr[-1500:]
        raise Failure(f"`{words}` exited with {done.returncode} in {folder}:\n{tail}")
    return Finished(done.stdout, time.monotonic() - start)


def scratch_home(home: Path) -> dict[str, str]:
    """The variables that keep broken code out of the real home, yet let cargo work."""
    home.mkdir(parents=True, exist_ok=True)
    return {
        "HOME": str(home),
        "CARGO_HOME": str(cargo_home()),
        "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
    }


def timing_env(home: Path) -> dict[str, str]:
    """A scratch home, with variables that slow tests down put back to their defaults."""
    return {**scratch_home(home), "PYTHONDONTWRITEBYTECODE": "", "RUST_BACKTRACE": "0"}


def cargo_home() -> Path:
    """Where cargo keeps what it downloads."""
    return Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
