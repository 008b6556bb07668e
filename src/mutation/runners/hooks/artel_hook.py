"""Writes each test's result for git artel, from inside pytest or unittest.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import os
import sys
from json import dumps

# Imported by name now, since tests may mock them in their modules.
from os import write
from time import time_ns
from typing import Any, Protocol

RESULTS = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
INSIDE_A_RUNNER = "ARTEL_INSIDE_A_RUNNER"
IS_WARM = os.path.isdir(os.path.join(RESULTS, "warm"))
IS_LENIENT = os.path.exists(os.path.join(RESULTS, "hooks", "bin"))
start: dict[str, object] = {}

if IS_WARM:
    import artel_jobs
    import artel_warm


class Sink(Protocol):
    def emit(self, **event: Any) -> None: ...


class Events:
    """The file of events of the outermost runner in this process."""

    def __init__(self, runner: str) -> None:
        os.environ[INSIDE_A_RUNNER] = "1"
        path = os.path.join(RESULTS, f"{time_ns() // 1_000_000}-{os.getpid()}.events")
        self.file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self.emit(runner=runner, argv=argv(), **start)

    def emit(self, **event: object) -> None:
        write(self.file, dumps(event).encode() + b"\n")


def argv() -> list[str]:
    """The command line of this process. Empty before Python 3.10, which does not keep it."""
    words = getattr(sys, "orig_argv", None)
    return [sys.executable, *words[1:]] if words else []


def note_excuse() -> None:
    """Tells artel that a lenient run exits with 0, although tests have failed."""
    with open(os.path.join(RESULTS, "lenient"), "a") as file:
        file.write("excused\n")


def attach(module: str, cwd: str, env: dict[str, str]) -> None:
    start.update(cwd=cwd, env=env)
    if module == "unittest.case":
        watch_unittest(sys.modules["unittest.result"].TestResult)
    elif module == "unittest.__main__":
        server = IS_WARM and artel_warm.Server.claim("unittest")
        if server:
            os.environ[INSIDE_A_RUNNER] = "1"
            UNITTEST.events = artel_warm.EVENTS
            artel_jobs.serve_unittest(server)
    else:
        os.environ["PYTEST_PLUGINS"] = ",".join(filter(None, [__name__, env.get("PYTEST_PLUGINS")]))


def pytest_addoption(pluginmanager: Any) -> None:
    """Registers our listeners, and keeps programs that tests start from loading this plugin."""
    others = [name for name in os.environ.pop("PYTEST_PLUGINS", "").split(",") if name != __name__]
    if any(others):
        os.environ["PYTEST_PLUGINS"] = ",".join(others)
    if INSIDE_A_RUNNER in os.environ:
        return
    server = IS_WARM and artel_warm.Server.claim("pytest")
    if server:
        os.environ[INSIDE_A_RUNNER] = "1"
        pluginmanager.register(artel_jobs.pytest_plugin(server))
    pluginmanager.register(PytestListener(artel_warm.EVENTS if server else Events("pytest")))


class PytestListener:
    def __init__(self, events: Sink) -> None:
        self.events = events
        self.statuses: dict[str, str] = {}
        self.has_started = False
        self.has_unnamed_failure = False

    def pytest_sessionstart(self, session: Any) -> None:
        self.has_started = True
        if IS_LENIENT:
            vars(session.config.option).update(maxfail=0, continue_on_collection_errors=True)

    def pytest_sessionfinish(self, session: Any) -> None:
        has_stopped = session.shouldfail or session.shouldstop or self.has_unnamed_failure
        if IS_LENIENT and session.exitstatus == 1 and session.testsfailed and not has_stopped:
            note_excuse()
            session.exitstatus = 0

    def pytest_unconfigure(self) -> None:
        if not self.has_started:
            self.events.emit(unloadable="conftest.py")

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self.events.emit(unloadable=report.nodeid)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.events.emit(began=nodeid)

    def pytest_runtest_logreport(self, report: Any) -> None:
        # A test that passes although it was expected to fail shows no fault in the code.
        if report.failed and not str(report.longrepr).startswith("[XPASS"):
            self.statuses[report.nodeid] = "failed"
        elif report.failed:
            self.has_unnamed_failure = True
        elif report.skipped:
            self.statuses.setdefault(report.nodeid, "skipped")

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        self.events.emit(test=nodeid, status=self.statuses.pop(nodeid, "passed"))


def watch_unittest(result_class: Any) -> None:
    """Wraps the methods that every kind of result calls on its base class."""

    def wrap(name: str) -> None:
        original = getattr(result_class, name)

        def wrapper(result: Any, test: Any, *rest: Any, **named: Any) -> Any:
            UNITTEST.hear(name, result, test, [*rest, *named.values()])
            return original(result, test, *rest, **named)

        setattr(result_class, name, wrapper)

    outcomes = ["addError", "addFailure", "addSubTest", "addSkip", "addExpectedFailure"]
    for name in ["startTest", "stopTest", *outcomes]:
        wrap(name)


class UnittestListener:
    def __init__(self) -> None:
        self.events: Sink | None = None
        self.running: Any = None
        self.status = "passed"
        self.exit = sys.exit

    def be_lenient(self, result: Any) -> None:
        """Goes on after the failure that has just happened, and excuses the exit code."""

        def exit(code: Any = None) -> None:
            if code == 1 and self.running is None and not result.unexpectedSuccesses:
                note_excuse()
                code = 0
            self.exit(code)

        result.failfast = False
        vars(sys).update(exit=exit)

    def hear(self, method: str, result: Any, test: Any, rest: list[Any]) -> None:
        if self.events is None and INSIDE_A_RUNNER not in os.environ:
            self.events = Events("unittest")
        # A test may run tests of its own, with a result of their own.
        if self.events is None or self.running not in (None, result):
            return
        has_failed = method in ("addError", "addFailure", "addSubTest") and rest[-1] is not None
        if has_failed and IS_LENIENT:
            self.be_lenient(result)
        if type(test).__name__ == "_FailedTest":
            if method == "addError":
                self.events.emit(unloadable=test.id().split("_FailedTest.")[-1])
        elif method == "startTest":
            self.running, self.status = result, "passed"
            self.events.emit(began=test.id())
        elif method == "stopTest":
            self.running = None
            self.events.emit(test=test.id(), status=self.status)
        elif method in ("addSkip", "addExpectedFailure"):
            self.status = "failed" if self.status == "failed" else "skipped"
        elif has_failed:
            # Outside a test, the set-up of a class or a module has failed. A lenient run counts each
            # subtest, so that a new failure cannot hide behind a known one.
            if self.running is None or IS_LENIENT and self.status == "failed":
                self.events.emit(test=test.id(), status="failed")
            self.status = "failed"


UNITTEST = UnittestListener()
