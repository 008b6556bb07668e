"""Makes a change's repository: a commit for each release, and the tests' dependencies."""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from . import releases, results
from .changes import Change
from .shell import run, scratch_home

INSTALLED = (".venv", "node_modules")
IGNORED = (*INSTALLED, "target", "__pycache__", ".pytest_cache", ".hypothesis")
# Fixed, so that the same releases give the same commits for everyone.
GIT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_AUTHOR_DATE": "2020-01-01T00:00:00Z",
    "GIT_COMMITTER_DATE": "2020-01-01T00:00:00Z",
}


def fetch(change: Change, out: Path) -> str:
    """Makes the repository anew, and fails unless the check passes on both releases."""
    repository = change.repository(out)
    shutil.rmtree(repository, ignore_errors=True)
    git_init(repository)
    install(change, repository)
    seconds = {v: commit(change, v, out) for v in (change.old, change.new)}
    results.save(change, out, "fetch", {"check_seconds": seconds})
    return ", ".join(f"{v} passes in {s:.1f} s" for v, s in seconds.items())


def git_init(repository: Path) -> None:
    """Makes an empty repository in a new folder."""
    repository.mkdir(parents=True)
    for command in (
        ["init", "-q", "-b", "main"],
        ["config", "user.name", "Benchmark"],
        ["config", "user.email", "benchmark@example.com"],
    ):
        run(["git", *command], repository, env=GIT)


def install(change: Change, repository: Path) -> None:
    """Installs what the tests need, but never the package itself."""
    if change.registry == "pypi":
        pip_install(repository / ".venv", *change.needs)
    elif change.registry == "npm" and change.needs:
        # Beside the package's own manifest, npm would add all its development tools.
        with tempfile.TemporaryDirectory() as temporary:
            npm_install(Path(temporary), *change.needs)
            shutil.move(Path(temporary, "node_modules"), repository)


def pip_install(venv: Path, *packages: str) -> None:
    """Makes a virtual environment that holds these packages."""
    run([sys.executable, "-m", "venv", "--without-pip", venv], venv.parent)
    if packages:
        pip = [sys.executable, "-m", "pip", "--python", "bin/python"]
        run([*pip, "install", *packages], venv)


def npm_install(folder: Path, *packages: str) -> None:
    """Installs npm packages in a folder of their own."""
    (folder / "package.json").write_text(json.dumps({"private": True}), encoding="utf-8")
    run(["npm", "install", "--ignore-scripts", "--no-audit", *packages], folder)


def commit(change: Change, version: str, out: Path) -> float:
    """Commits a release in place of the last one, and returns its check's time."""
    repository = change.repository(out)
    run(["git", "rm", "-rqf", "--ignore-unmatch", "."], repository, env=GIT)
    run(["git", "clean", "-qfdx", *(f"-e{n}" for n in INSTALLED)], repository, env=GIT)
    archive = releases.download(change.registry, change.name, version, out / "archives")
    releases.unpack(archive, repository, change.leave_out)
    (repository / ".gitignore").write_text("\n".join(IGNORED) + "\n", encoding="utf-8")
    if change.registry == "crates":
        run(["cargo", "fetch"], repository)
    if change.mixed_line_ends:
        for path in repository.rglob("*.js"):
            if "node_modules" not in path.relative_to(repository).parts:
                path.write_bytes(path.read_bytes().replace(b"\r\n", b"\n"))
    run(["git", "add", "."], repository, env=GIT)
    run(["git", "commit", "-qm", f"{change.name} {version}"], repository, env=GIT)

    # The first run builds the dependencies; the second is what each break would cost.
    check = ["sh", "-c", change.check]
    home = scratch_home(out / "home")
    run(check, repository, env=home)
    for file in run(["git", "ls-files", *change.source], repository).output.splitlines():
        (repository / file).touch()
    return run(check, repository, env=home).seconds
