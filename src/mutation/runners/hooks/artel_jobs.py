"""Makes pytest and unittest run the jobs of `artel_warm`.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

from artel_warm import EVENTS, Server


def report_as_listed(names: list[str]) -> None:
    for name in names:
        EVENTS.emit(test=name, status="passed")


def pytest_plugin(server: Server) -> object:
    hookimpl: Any = sys.modules["pluggy"].HookimplMarker("pytest")

    def load_initial_conftests(early_config: Any) -> Iterator[None]:
        early_config.known_args_namespace.cov_source = []
        yield

    def cmdline_main(config: Any) -> Iterator[None]:
        # Turn off parallel workers and XML reports, and use the cheapest style of traceback.
        vars(config.option).update(numprocesses=0, dist="no", xmlpath=None, tbstyle="native")
        yield

    def collection(session: Any) -> Iterator[None]:
        server.before_loading()
        session.config.args = server.wanted_files() or session.config.args
        yield

    def runtestloop(session: Any) -> Iterator[None]:
        if session.testsfailed and not server.job:
            server.finish(True)
        tests = [(it.nodeid, str(getattr(it, "path", None) or it.fspath), it) for it in session.items]
        session.items = server.before_running(tests)
        session.config.option.maxfail = int(server.job["mode"] == "first_failure")
        if server.job["mode"] == "list":
            report_as_listed([item.nodeid for item in session.items])
            server.finish(bool(session.testsfailed))
        yield

    def print_failure(report: Any) -> None:
        if report.failed:
            failures.append(str(report.longrepr))

    def sessionfinish(exitstatus: int) -> None:
        print(*failures, sep="\n", file=sys.__stderr__)
        server.finish(exitstatus != 0)

    failures: list[str] = []
    around = hookimpl(hookwrapper=True)
    hooks = {
        "pytest_load_initial_conftests": around(load_initial_conftests),
        "pytest_cmdline_main": around(cmdline_main),
        "pytest_collection": around(collection),
        "pytest_runtestloop": around(runtestloop),
        "pytest_collectreport": print_failure,
        "pytest_runtest_logreport": print_failure,
        "pytest_sessionfinish": hookimpl(trylast=True)(sessionfinish),
    }
    return type("Jobs", (), {name: staticmethod(hook) for name, hook in hooks.items()})()


def serve_unittest(server: Server) -> None:
    """Makes `python -m unittest` serve jobs. Call it once the package is imported."""
    unittest: Any = sys.modules["unittest"]
    create_tests, run_tests = unittest.TestProgram.createTests, unittest.TestProgram.runTests

    def cases(test: Any) -> Iterator[Any]:
        if isinstance(test, unittest.TestSuite):
            for inner in test:
                yield from cases(inner)
        else:
            yield test

    def file_of(case: Any) -> str:
        return getattr(sys.modules.get(type(case).__module__), "__file__", None) or "."

    def create(program: Any, *arguments: Any, **named: Any) -> None:
        server.before_loading()
        create_tests(program, *arguments, **named)

    def run(program: Any) -> None:
        unittest.TestProgram.createTests, unittest.TestProgram.runTests = create_tests, run_tests
        every = list(cases(program.test))
        unloadable = [it for it in every if type(it).__name__ == "_FailedTest"]
        chosen = unloadable or server.before_running([(it.id(), file_of(it), it) for it in every])
        if not server.job:
            server.finish(True)
        if server.job["mode"] == "list" and not unloadable:
            report_as_listed([case.id() for case in chosen])
            server.finish(False)
        program.test, program.exit = unittest.TestSuite(chosen), False
        program.failfast = server.job["mode"] == "first_failure"
        run_tests(program)
        server.finish(not program.result.wasSuccessful())

    unittest.TestProgram.createTests, unittest.TestProgram.runTests = create, run
