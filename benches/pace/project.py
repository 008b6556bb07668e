"""Writes a generated project, and the changes to it, from the files in `templates/`.

The project is a shop. Each *depot* is a module with eight CPU-bound tests, and together these
make the suite slow. Each *tariff* is a small module, which a fifth of the depots use (or one
depot, if there are fewer than five). A change adds 50 lines of pricing rules to one tariff, with
a file of quick tests. The depots' tests run much of the new code, but do not test its rules.

Without its *missing test*, a change leaves two boundaries and a constant unguarded. The slow
tests reach all three lines.
"""

from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from string import Template

from benches.real_changes.fetch import IGNORED

from .runners import Runner

TEMPLATES = Path(__file__).parent / "templates"
# The depots fall into this many groups, and each tariff is used by one group.
GROUPS = 5


class Tests(Enum):
    """Whether a change comes with all the tests that it needs."""

    COMPLETE = auto()
    ONE_MISSING = auto()


@dataclass(frozen=True)
class Project:
    """The shape of a project. `rounds` sets how much work each slow test does."""

    runner: Runner
    depots: int
    tariffs: int
    rounds: int

    def write_base(self, tree: Path) -> None:
        """Writes the project as it is before any change."""
        write(tree / ".gitignore", "\n".join(IGNORED) + "\n")
        write(tree / self.runner.manifest, self.render("manifest"))
        self.write_build_number(tree, 0)
        for tariff in range(self.tariffs):
            write(tree / self.tariff_files(tariff)[0], self.render_tariff("tariff_before", tariff))
        if self.runner.index:
            modules = [f"depot_{depot}" for depot in range(self.depots)]
            modules += [*(f"tariff_{tariff}" for tariff in range(self.tariffs)), "release"]
            declarations = "\n".join(f"pub mod {name};" for name in modules)
            write(tree / self.runner.index, self.render("index", modules=declarations))
        groups = min(GROUPS, self.depots)
        for depot in range(self.depots):
            used = range(depot % groups, self.tariffs, groups)
            names = [f"tariff_{tariff}" for tariff in used]
            imports = "\n".join(map(self.runner.import_line.format, names))
            code = self.render("depot", depot=depot, imports=imports, tariffs=", ".join(names))
            tests = self.render(
                "depot_test", depot=depot, rounds=self.rounds, highest_fee=base_fee(used[-1])
            )
            write(tree / self.runner.module.format(f"depot_{depot}"), code)
            write(tree / self.runner.test.format(f"depot_{depot}"), tests)

    def write_build_number(self, tree: Path, build: int) -> None:
        """Changes a module that no task touches."""
        write(tree / self.runner.module.format("release"), self.render("release", build=build))

    def write_change(self, tree: Path, tariff: int, tests: Tests) -> None:
        """Writes the 50-line change to one tariff, and its tests."""
        module, test_file = self.tariff_files(tariff)
        text = self.render_tariff("tariff_test", tariff)
        if tests is Tests.COMPLETE:
            text += self.render_tariff("missing_test", tariff)
        write(tree / module, self.render_tariff("tariff_after", tariff))
        write(tree / test_file, text)

    def tariff_files(self, tariff: int) -> tuple[str, str]:
        """The paths of a tariff's module and of its tests."""
        name = f"tariff_{tariff}"
        return self.runner.module.format(name), self.runner.test.format(name)

    def render_tariff(self, template: str, tariff: int) -> str:
        """Fills in a template of a tariff's code or tests."""
        return self.render(template, tariff=tariff, fee=base_fee(tariff))

    def render(self, template: str, **values: object) -> str:
        """Fills in one of the runner's templates."""
        path = TEMPLATES / self.runner.name / f"{template}.in"
        return Template(path.read_text(encoding="utf-8")).substitute(values)


def base_fee(tariff: int) -> int:
    """The number by which one tariff differs from the next."""
    return 400 + 10 * tariff


def write(path: Path, text: str) -> None:
    """Writes a file, and any folders above it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
