"""Keeps pytest or unittest alive, and forks it for each job that git artel sends.

The server stops just before the runner would import a file that breaks change, so a fork of it
reads those files anew. One such fork loads all the tests, and waits in turn. A fork of that one
is much quicker still, and serves each break that `artel_swap` can put into the loaded code.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import builtins
import gc
import importlib
import os
import select
import signal
import sys
import threading
from contextlib import suppress
from importlib.machinery import PathFinder
from json import dumps, load, loads

# Imported by name now, since tests may mock them in their modules.
from os import _exit, write
from time import perf_counter
from typing import IO, Any, NoReturn, TypeVar

from artel_swap import LoadedCode

FOLDER = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "warm")
Job = Any
Test = TypeVar("Test")


def append_to(name: str) -> int:
    return os.open(os.path.join(FOLDER, name), os.O_WRONLY | os.O_APPEND)


class JobEvents:
    """The file of events. The markers that artel puts into the code call `reached`."""

    def __init__(self) -> None:
        self.file = append_to("events")
        self.seen: set[int] = set()
        self.files: dict[str, str] = {}
        self.began = 0.0

    def reached(self, marker: int) -> None:
        if marker not in self.seen:
            self.seen.add(marker)
            write(self.file, b'{"reached":%d}\n' % marker)

    def emit(self, **event: Any) -> None:
        self.seen.clear()
        if "began" in event:
            self.began = perf_counter()
            event.update(file=self.files.get(event["began"], ""))
        elif "test" in event:
            millis = (perf_counter() - self.began) * 1000 if self.began else 0
            event.update(file=self.files.get(event["test"], ""), millis=millis)
        write(self.file, dumps(event).encode() + b"\n")


EVENTS = JobEvents()
vars(builtins)["_artel_reached"] = EVENTS.reached


class Server:
    """The runner calls `before_loading` and `before_running`. They return only in a fork."""

    def __init__(self, runner: str) -> None:
        with open(os.path.join(FOLDER, "settings.json"), encoding="utf-8") as file:
            settings = load(file)
        self.runner = runner
        self.lab = os.path.realpath(settings["lab"])
        self.files = [os.path.join(self.lab, path) for path in settings["files"]]
        self.module_names = {module_name(path) for path in self.files if path.endswith(".py")}
        self.is_serving = False
        self.is_importing_ahead = False
        self.job: Job = None
        # Only in the fork that loads all the tests: its code, and its pipes from and to the server.
        self.loader: tuple[LoadedCode, IO[str], IO[str]] | None = None
        output = append_to("output")
        os.dup2(output, 1)
        os.dup2(output, 2)
        sys.meta_path.insert(0, self)

    @classmethod
    def claim(cls, runner: str) -> Server | None:
        """Makes this process the server. `None` if an earlier runner of the check already is."""
        try:
            os.mkdir(os.path.join(FOLDER, "claimed"))
        except OSError:
            return None
        return cls(runner)

    def find_spec(self, name: str, path: Any, target: object = None) -> None:
        if name.rpartition(".")[2] not in self.module_names:
            return
        if not self.is_importing_ahead:
            self.before_loading()
            return
        spec = PathFinder.find_spec(name, path)
        if spec and os.path.realpath(spec.origin or "") in self.files:
            raise KeyboardInterrupt  # Unlike ImportError, no package catches this and goes on.

    def import_ahead(self, packages: list[str]) -> None:
        """Imports third-party packages once for all forks, unless they import breakable files."""
        self.is_importing_ahead = True
        for name in packages:
            with suppress(BaseException):
                importlib.import_module(name)
        self.is_importing_ahead = False
        gc.freeze()

    def before_loading(self) -> None:
        if self.is_serving:
            return
        self.is_serving = True
        paths = (getattr(module, "__file__", None) for module in list(sys.modules.values()))
        imported = {os.path.realpath(path) for path in paths if isinstance(path, str)}
        gc.freeze()
        (from_server, to_loader), (from_loader, to_server) = pipe(), pipe()
        if fork() == 0:
            self.loader = (LoadedCode(self.files), from_server, to_server)
            return
        from_server.close()
        to_server.close()
        packages = loads(from_loader.readline() or "null")
        has_loader = packages is not None
        jobs = open(os.path.join(FOLDER, "jobs"), encoding="utf-8")  # noqa: SIM115
        replies = open(os.path.join(FOLDER, "replies"), "w", encoding="utf-8")  # noqa: SIM115
        send(replies, {"ready": self.runner})
        for job in map(loads, jobs):
            job["changed"] = [os.path.join(self.lab, path) for path in job["changed"]]
            reply = "declined"
            if has_loader and not job["reload"]:
                send(to_loader, job)
                reply = loads(from_loader.readline())
            if reply == "declined" and imported.isdisjoint(job["changed"]):
                if packages and job["mode"] == "first_failure":
                    self.import_ahead(packages)
                    packages = []
                reply = self.fork_for(job)
                if self.job:
                    importlib.invalidate_caches()
                    EVENTS.emit(reloaded=True)
                    return
            send(replies, reply)
        _exit(0)

    def before_running(self, tests: list[tuple[str, str, Test]]) -> list[Test]:
        """Takes each test with its name and its file, and gives those to run, in their order."""
        names = {path for _, path, _ in tests}
        files = {path: os.path.relpath(os.path.realpath(path), self.lab) for path in names}
        EVENTS.files = {name: files[path] for name, path, _ in tests}
        if self.loader:
            self.serve_swaps(*self.loader)
        if self.job["tests"] is None:
            return [test for _, _, test in tests]
        places = {(it["file"], it["test"]): nth for nth, it in enumerate(self.job["tests"])}
        chosen = [
            (places.get((files[path], name), places.get((files[path], None), -1)), test)
            for name, path, test in tests
        ]
        return [test for place, test in sorted(chosen, key=lambda it: it[0]) if place >= 0]

    def serve_swaps(self, code: LoadedCode, jobs: IO[str], replies: IO[str]) -> None:
        code.finish()
        # A fork has none of its parent's threads.
        if threading.active_count() > 1:
            _exit(0)
        gc.freeze()
        send(replies, installed_packages())
        for job in map(loads, jobs):
            swap = code.swap_for(job["changed"])
            reply = self.fork_for(job) if swap else "declined"
            if swap and self.job:
                swap()
                return
            send(replies, reply)
        _exit(0)

    def fork_for(self, job: Job) -> Any:
        """Gives the reply once the fork has ended. In the fork it sets `self.job` instead."""
        ended, alive = os.pipe()
        child = fork()
        if child == 0:
            self.job, self.loader = job, None
            return None
        os.close(alive)
        deadline, status = perf_counter() + job["millis"] / 1000, None
        while status is None and perf_counter() < deadline:
            # A process that a test has forked may keep the pipe open after the test's own has ended.
            select.select([ended], [], [], 0.05)
            waited, code = os.waitpid(child, os.WNOHANG)
            status = code if waited else None
        os.close(ended)
        if status is None:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
            return "timed_out"
        return {"exit": int(status != 0)}

    def wanted_files(self) -> list[str]:
        """The files to load for this job. Empty if it needs them all."""
        tests = self.job and self.job["tests"] or []
        paths = dict.fromkeys(os.path.join(self.lab, test["file"]) for test in tests)
        return [path for path in paths if os.path.exists(path)]

    def finish(self, has_failed: bool) -> NoReturn:
        """Ends a fork at once, skipping the runner's summary and Python's own clean-up."""
        flush()
        _exit(int(has_failed))


def installed_packages() -> list[str]:
    """The imported packages that come from Python's own library or from `site-packages`."""
    library = os.path.dirname(os.__file__)
    tops = [(name, module) for name, module in list(sys.modules.items()) if "." not in name]
    files = {name: getattr(module, "__file__", None) for name, module in tops}
    return [
        name
        for name, file in files.items()
        if isinstance(file, str) and (file.startswith(library) or "-packages/" in file)
    ]


def module_name(path: str) -> str:
    folder, file = os.path.split(path)
    return os.path.basename(folder) if file == "__init__.py" else file[: -len(".py")]


def pipe() -> tuple[IO[str], IO[str]]:
    reading, writing = os.pipe()
    return os.fdopen(reading, encoding="utf-8"), os.fdopen(writing, "w", encoding="utf-8")


def send(stream: IO[str], message: object) -> None:
    print(dumps(message), file=stream, flush=True)


def flush() -> None:
    for stream in (sys.__stdout__, sys.__stderr__):
        if stream and not stream.closed:
            stream.flush()


def fork() -> int:
    flush()
    return os.fork()
