"""Patches a break into imported code, where that has the same effect as importing it again.

That holds if the break lies in the body of one function, and nothing has called that function yet.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import ast
import gc
import linecache
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from types import CodeType, FrameType, FunctionType


class LoadedCode:
    """Watches the loading of these files, from now until `finish`."""

    def __init__(self, paths: list[str]) -> None:
        self.texts = {path: read(path) for path in paths if path.endswith(".py")}
        self.names = {os.path.basename(path) for path in self.texts}
        self.is_watched: dict[str, bool] = {}
        self.called: set[CodeType] = set()
        self.functions: list[FunctionType] = []
        self.files: dict[str, File] = {}
        sys.settrace(self.note_call)

    def watches(self, code: CodeType) -> bool:
        file = code.co_filename
        if file not in self.is_watched:
            self.is_watched[file] = file.rpartition("/")[2] in self.names
        return self.is_watched[file]

    def note_call(self, frame: FrameType, event: str, argument: object) -> None:
        if self.watches(frame.f_code):
            self.called.add(frame.f_code)

    def finish(self) -> None:
        # Another tracer has replaced ours, so any function may have been called unseen.
        if sys.gettrace() != self.note_call:
            return
        sys.settrace(None)
        functions = (it for it in gc.get_objects() if type(it) is FunctionType)
        self.functions = [it for it in functions if self.watches(it.__code__)]

    def swap_for(self, changed: list[str]) -> Callable[[], None] | None:
        """A function that patches these files into the loaded code. `None` if that is unsafe."""
        swaps: list[tuple[FunctionType, CodeType, list[str]]] = []
        for path in changed:
            old, new = self.texts.get(path), read(path)
            if not old or not new:
                return None
            if without_last_comments(old) == without_last_comments(new):
                continue
            try:
                if path not in self.files:
                    self.files[path] = File(path, old)
                before, after = self.files[path].changed_function(new)
            except (SyntaxError, ValueError, LookupError):
                return None
            alike = [it for it in self.functions if it.__code__ == before]
            live = [it for it in alike if os.path.realpath(it.__code__.co_filename) == path]
            if before in self.called or not live:
                return None
            swaps += [(function, after, old) for function in live]

        def swap() -> None:
            for function, code, lines in swaps:
                # The file's other functions keep their old line numbers.
                file = function.__code__.co_filename
                linecache.cache[file] = (0, None, lines, file)
                function.__code__ = code

        return swap


class File:
    """A file as it was imported."""

    def __init__(self, path: str, lines: list[str]) -> None:
        self.path = path
        self.lines = without_last_comments(lines)
        self.code = self.compiled(lines)
        self.definitions = list(outermost_functions(ast.parse("".join(lines))))
        # The file without its functions, which is all that one of them needs to be compiled.
        self.frame = list(self.lines)
        for it in self.definitions:
            start, end = first_line(it) - 1, it.end_lineno or 0
            stand_in = self.lines[it.lineno - 1][: it.col_offset] + "pass\n"
            self.frame[start:end] = [stand_in] + ["\n"] * (end - start - 1)

    def compiled(self, lines: list[str]) -> CodeType:
        with warnings.catch_warnings():
            # A new import would warn too, and the tests may take that for an error.
            warnings.simplefilter("error", SyntaxWarning)
            return compile("".join(lines), self.path, "exec", dont_inherit=True)

    def changed_function(self, lines: list[str]) -> tuple[CodeType, CodeType]:
        """The old and the new code of the one function whose body holds all that differs."""
        old, new = self.lines, without_last_comments(lines)
        same_above = count_same(old, new)
        same_below = count_same(old[same_above:][::-1], new[same_above:][::-1])
        for it in self.definitions:
            first = it.body[0]
            head = (first.end_lineno or 0) if ast.get_docstring(it) else first.lineno - 1
            if not it.lineno <= head <= same_above <= len(old) - same_below <= (it.end_lineno or 0):
                continue
            indent = old[first.lineno - 1][: first.col_offset]
            brought = new[same_above : len(new) - same_below]
            if indent.strip() or any(row.strip() and not row.startswith(indent) for row in brought):
                break
            line, end = first_line(it), it.end_lineno or 0
            function = new[line - 1 : end + len(new) - len(old)]
            alone = self.compiled(self.frame[: line - 1] + function + self.frame[end:])
            before, after = (find(code, it.name, line) for code in (self.code, alone))
            if (before.co_flags, before.co_freevars) == (after.co_flags, after.co_freevars):
                return before, after
        raise LookupError("the change is not in the body of one function")


def read(path: str) -> list[str]:
    try:
        with open(path, encoding="utf-8-sig") as file:
            return file.readlines()
    except (OSError, ValueError):
        return []


def without_last_comments(lines: list[str]) -> list[str]:
    end = len(lines)
    while end and lines[end - 1].startswith("#"):
        end -= 1
    return [line.rstrip("\n") + "\n" for line in lines[:end]]


def count_same(old: list[str], new: list[str]) -> int:
    differing = (nth for nth, (a, b) in enumerate(zip(old, new)) if a != b)
    return next(differing, min(len(old), len(new)))


def outermost_functions(node: ast.AST) -> Iterator[ast.FunctionDef | ast.AsyncFunctionDef]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef)):
            yield child
        elif not isinstance(child, ast.expr):
            yield from outermost_functions(child)


def first_line(function: ast.FunctionDef | ast.AsyncFunctionDef) -> int:
    return min([function.lineno, *(it.lineno for it in function.decorator_list)])


def find(code: CodeType, name: str, line: int) -> CodeType:
    """The code of the function that starts on this line."""
    waiting = [code]
    for each in waiting:
        if each is not code and (each.co_name, each.co_firstlineno) == (name, line):
            return each
        waiting += [it for it in each.co_consts if isinstance(it, CodeType)]
    raise LookupError(name)
