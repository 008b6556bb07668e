//! Mutants under real test runners. Each project counts failed attempts in a call that no test
//! guards, next to a limit that a test does guard.

use crate::{
    probe::{UNTESTED, lines},
    world::{Place, World},
};
use assert_cmd::prelude::*;

/// Commits the files, and asserts that only the call at `unguarded` survives, that a break at
/// `guarded` is caught, and that the runner's summary was read.
#[track_caller]
fn finds_the_call(
    owner: &Place,
    files: &[(&str, &str)],
    check: &str,
    [guarded, unguarded]: [u64; 2],
    summary: &str,
) {
    owner.commit(files);
    let evidence = owner.json_exits(6, &["probe", "--check", check]);
    assert!(evidence["inconclusive"].is_null() && evidence["breaks"].is_array(), "{evidence}");
    assert_eq!(lines(&evidence, "survived"), [unguarded], "{evidence}");
    assert!(lines(&evidence, "caught").contains(&guarded), "{evidence}");
    assert!(evidence["summary"].as_str().unwrap().contains(summary), "{evidence}");
}

#[test]
fn cargo_tests_the_labs_code_though_its_cache_is_warm_and_its_build_directory_shared() {
    let (world, owner) = World::project();
    let owner = owner.with_env("CARGO_TARGET_DIR", world.path("shared"));
    let manifest =
        "[package]\nname = \"login\"\nedition = \"2021\"\n[lib]\ndoctest = false\n[workspace]\n";
    owner.commit(&[("Cargo.toml", manifest), ("src/lib.rs", "")]);
    let code = "\
pub fn is_locked(tries: u32, failures: &mut Vec<u32>) -> bool {
    failures.push(tries);
    tries > 3
}
#[test]
fn the_fourth_try_is_locked() {
    assert!(!is_locked(3, &mut Vec::new()) && is_locked(4, &mut Vec::new()));
}
";
    finds_the_call(&owner, &[("src/lib.rs", code)], "cargo test --offline", [3, 2], "1 passed");
    assert!(!world.path("shared").exists());
}

const PYTHON: &str = "\
def is_locked(tries, failures):
    failures.append(tries)
    return tries > 3
";

#[test]
#[ignore = "needs pytest"]
fn pytest_finds_the_unguarded_call() {
    let (_world, owner) = World::project();
    let test = "from login import *\ndef test_limit():\n    assert not is_locked(3, []) and is_locked(4, [])\n";
    finds_the_call(
        &owner,
        &[("login.py", PYTHON), ("test_login.py", test)],
        "pytest",
        [3, 2],
        "1 passed",
    );
}

#[test]
#[ignore = "needs python3"]
fn unittest_runs_the_labs_code_though_another_tree_is_installed_as_editable() {
    let (_world, owner) = World::project();
    owner.commit(&[
        (".gitignore", ".venv/\n__pycache__/\n"),
        ("pyproject.toml", "[project]\nname = \"login\"\n"),
    ]);
    let install = "python3 -m venv --without-pip .venv && for site in .venv/lib/*/site-packages; do echo \"$PWD/src\" >$site/login.pth; done";
    owner.command("sh", &["-c", install]).assert().success();
    let test = "\
import unittest
from login import *
class Limit(unittest.TestCase):
    def test_limit(self):
        self.assertTrue(not is_locked(3, []) and is_locked(4, []))
";
    let files = [("src/login/__init__.py", PYTHON), ("tests/test_login.py", test)];
    finds_the_call(
        &owner,
        &files,
        ".venv/bin/python -m unittest discover tests",
        [3, 2],
        "Ran 1 test",
    );
}

#[test]
#[ignore = "needs pytest"]
fn of_eighteen_rules_in_python_exactly_the_seven_without_a_boundary_test_survive() {
    let (_world, owner) = World::project();
    let sign = |n: u64| if n.is_multiple_of(2) { ">=" } else { ">" };
    let rules: String =
        (1..=18).map(|n| format!("def rule_{n}(load): return load {} {n}0\n", sign(n))).collect();
    let mut tests = String::from("from rules import *\n");
    for n in 1..=18 {
        let first = n * 10 + n % 2;
        let (quiet, loud) = if UNTESTED.contains(&n) { (0, 999) } else { (first - 1, first) };
        tests += &format!("def test_{n}(): assert not rule_{n}({quiet}) and rule_{n}({loud})\n");
    }
    owner.commit(&[("rules.py", &rules), ("test_rules.py", &tests)]);
    let evidence = owner.json_exits(6, &["probe", "--check", "pytest -q"]);
    assert_eq!(lines(&evidence, "survived"), UNTESTED);
}

#[test]
#[ignore = "needs vitest"]
fn vitest_finds_the_unguarded_call_in_typescript() {
    let (_world, owner) = World::project();
    let code = "\
export function isLocked(tries: number, failures: number[]): boolean {
  failures.push(tries);
  return tries > 3;
}
";
    let test = "\
import { isLocked } from './login';
test('the fourth try is locked', () => {
  expect([isLocked(3, []), isLocked(4, [])]).toEqual([false, true]);
});
";
    finds_the_call(
        &owner,
        &[("login.ts", code), ("login.test.ts", test)],
        "vitest run --globals",
        [3, 2],
        "1 passed",
    );
}

#[test]
#[ignore = "needs go"]
fn go_test_finds_the_unguarded_call() {
    let (_world, owner) = World::project();
    owner.commit(&[("go.mod", "module login\n\ngo 1.19\n")]);
    let code = "\
package login

func IsLocked(tries int, count func(int)) bool {
\tcount(tries)
\treturn tries > 3
}
";
    let test = "\
package login

import \"testing\"

func TestLimit(t *testing.T) {
\tif IsLocked(3, func(int) {}) || !IsLocked(4, func(int) {}) {
\t\tt.Fail()
\t}
}
";
    finds_the_call(
        &owner,
        &[("login.go", code), ("login_test.go", test)],
        "go test ./...",
        [5, 4],
        "ok",
    );
}
