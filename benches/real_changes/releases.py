"""Downloads a release with its registry's own client, and unpacks it."""

import shutil
import sys
import tarfile
import tempfile
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from .shell import cargo_home, run

BY_PRODUCTS = (
    "PKG-INFO",
    "*.egg-info",
    "Cargo.toml.orig",
    "Cargo.lock",
    ".cargo_vcs_info.json",
    "__pycache__",
    "node_modules",
    ".git",
)


def download(registry: str, name: str, version: str, cache: Path) -> Path:
    """The path of a release's archive, which is downloaded unless the cache has it."""
    archive = cache / f"{registry}-{name.replace('/', '-')}-{version}.tar.gz"
    if archive.exists():
        return archive
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        if registry == "pypi":
            pip = [sys.executable, "-m", "pip", "download", "--no-deps"]
            run([*pip, "--no-binary", name, f"{name}=={version}"], folder)
            found = folder.glob("*.tar.gz")
        elif registry == "npm":
            run(["npm", "pack", "--ignore-scripts", f"{name}@{version}"], folder)
            found = folder.glob("*.tgz")
        else:
            run(["cargo", "info", f"{name}@{version}"], folder)
            found = cargo_home().glob(f"registry/cache/*/{name}-{version}.crate")
        shutil.copyfile(next(found), archive)
    return archive


def unpack(archive: Path, folder: Path, leave_out: Sequence[str] = ()) -> None:
    """Writes an archive's plain files, less its top folder and packaging by-products."""
    with tarfile.open(archive) as tar:
        for member in tar:
            parts = PurePosixPath(member.name).parts[1:]
            content = tar.extractfile(member) if member.isfile() else None
            unwanted = any(
                PurePosixPath(part).match(pattern)
                for part in parts
                for pattern in (*BY_PRODUCTS, *leave_out)
            )
            if content is None or unwanted or ".." in parts:
                continue
            path = folder.joinpath(*parts)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.read())
            path.chmod(0o755 if member.mode & 0o100 else 0o644)
