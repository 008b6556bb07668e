//! pytest and unittest, with each thing that could mislead a runner that stays alive.

use super::*;
use crate::assert_has;

pub const UNITTEST: &str = "python3 -m unittest discover -s tests -t .";

/// A constant, a function that runs as the module loads, a cache, a loop, a child process, and dead code.
const SHOP: &str = "import functools
LIMIT = 3
def double(n):
    return n * 2
TABLE = [double(4)]
@functools.cache
def rates():
    return (5, 7)
def count(n):
    while n:
        n -= 1
    return 'done'
def in_child():
    return 11
def is_over(n):
    return n > LIMIT
def unused(n):
    total = n + 1
    return total
";

/// A file of tests, one for each of these bodies.
pub fn tests(bodies: &[(&str, &str)]) -> String {
    let case =
        |(name, body): &(&str, &str)| format!("    def test_{name}(self):\n        {body}\n");
    let head = "import os, subprocess, sys, time, unittest, shop\nclass Shop(unittest.TestCase):\n";
    head.to_owned() + &String::from_iter(bodies.iter().map(case))
}

pub fn shop(code: &str, bodies: &[(&str, &str)]) -> (World, Place) {
    let base = [("tests/__init__.py", ""), ("shop.py", "")];
    project(&base, &[("shop.py", code), ("tests/test_shop.py", &tests(bodies))])
}

fn finds_what_a_cold_run_finds(check: &str, method: &str) {
    let child = "assert subprocess.run([sys.executable, '-c', 'import shop; exit(shop.in_child() - 11)'], env={}).returncode == 0";
    let (_world, owner) = shop(
        SHOP,
        &[
            ("a_fills_the_cache", "assert shop.rates()"),
            ("b_reads_the_cache", "assert shop.rates() == (5, 7)"),
            ("child", child),
            ("count", "assert shop.count(3) == 'done'"),
            ("limit", "assert shop.is_over(4) and not shop.is_over(3)"),
            ("table", "assert shop.TABLE == [8]"),
        ],
    );
    let evidence = agrees_with_cold(&owner, check, method);
    assert_eq!(
        with_status(&evidence, "shop.py", "unguarded"),
        [6, 9, 10, 17, 18, 19],
        "{evidence:#}"
    );
}

#[test]
#[ignore = "needs pytest"]
fn pytest_finds_what_a_cold_run_finds() {
    finds_what_a_cold_run_finds("pytest -q", "a warm pytest");
}

#[test]
#[ignore = "needs python3"]
fn unittest_finds_what_a_cold_run_finds() {
    finds_what_a_cold_run_finds(UNITTEST, "a warm unittest");
}

const FEE: &str = "def fee(n):\n    if n >= 50:\n        return 0\n    return 5\n";

#[test]
#[ignore = "needs python3"]
fn a_test_that_reaches_no_changed_line_runs_for_no_single_break() {
    let far = ("a_far", "open(os.environ['MARKS'] + '/far', 'a').write('x')");
    let (old, stubs) = (tests(&[far]), "def unused(n):\n    pass\ndef fee(n):\n    pass\n");
    let base = [("tests/__init__.py", ""), ("shop.py", stubs), ("tests/test_far.py", &*old)];
    let code = format!("def unused(n):\n    total = n + 1\n    return total\n{FEE}");
    let new = tests(&[("fee", "assert (shop.fee(49), shop.fee(50)) == (5, 0)")]);
    let (world, owner) = project(&base, &[("shop.py", &code), ("tests/test_shop.py", &new)]);
    let evidence = probe(&owner, UNITTEST, &["--refactor"]);
    assert_eq!(with_status(&evidence, "shop.py", "unguarded"), [2, 3]);
    assert!(evidence["breaks"].as_array().unwrap().len() > 5);
    // The check, the survey, and the check on the survivor. The base's tests are only listed.
    assert_eq!(take_marks(&world, "far"), 3);
}

#[test]
#[ignore = "needs python3"]
fn a_runner_that_tests_an_old_copy_fails_its_proof_and_the_evidence_says_so() {
    let (_world, owner) = shop(FEE, &[("fee", "assert (shop.fee(49), shop.fee(50)) == (5, 0)")]);
    let check = format!("mkdir -p built && cp -R shop.py tests built && cd built && {UNITTEST}");
    let evidence = agrees_with_cold(&owner, &check, "cold");
    assert_has!(evidence["method"].to_string(), "a warm unittest missed a break that must fail");
    assert_eq!(with_status(&evidence, "shop.py", "guarded"), [1, 2, 3, 4]);
}

#[test]
#[ignore = "needs python3"]
fn a_copy_of_the_code_is_not_run_from_the_bytecode_of_the_last_run() {
    let (_world, owner) = shop(FEE, &[("fee", "assert (shop.fee(49), shop.fee(50)) == (5, 0)")]);
    let check = format!("mkdir -p built && cp -R shop.py tests built && cd built && {UNITTEST}");
    // These leave the file's size as it is, and several runs fall into one second.
    let breaks = [("return 5", "return 6"), ("if ", "if\t"), ("return 0", "return 1")];
    let breaks = breaks.map(|(old, new)| ["--replace", "shop.py", old, new]).concat();
    let evidence = probe(&owner, &check, &[&["--cold", "--jobs=1"], &breaks[..]].concat());
    let given = evidence["breaks"].as_array().unwrap().iter().filter(|it| it["kind"] == "observer");
    let outcomes = Vec::from_iter(given.map(|it| &it["outcome"]));
    assert_eq!(outcomes, ["survived", "caught", "caught"], "{evidence:#}");
    assert!(evidence["caveats"].is_null(), "{evidence:#}");
}

#[test]
#[ignore = "needs python3"]
fn a_test_that_fails_without_an_earlier_one_catches_only_what_it_really_checks() {
    let (_world, owner) = shop(
        FEE,
        &[
            ("a_sets_up", "shop.ready = True"),
            (
                "b_needs_that",
                "assert shop.fee(49) == 5 and shop.fee(50) is not None and shop.ready",
            ),
        ],
    );
    let evidence = agrees_with_cold(&owner, UNITTEST, "a warm");
    assert_eq!(with_status(&evidence, "shop.py", "unguarded"), [1, 2, 3]);
}

#[test]
#[ignore = "needs python3"]
fn a_test_that_reads_the_source_catches_nothing() {
    for reads in ["'return 0' in text", &format!("len(text) == {}", FEE.len())] {
        let body = format!("shop.fee(50); text = open('shop.py').read(); assert {reads}");
        let (_world, owner) = shop(FEE, &[("text", &body), ("fee", "assert shop.fee(1) == 5")]);
        let evidence = probe(&owner, UNITTEST, &[]);
        assert!(with_status(&evidence, "shop.py", "unguarded").contains(&3), "{evidence:#}");
        assert_has!(evidence["caveats"].to_string(), "test_text");
    }
}

#[test]
#[ignore = "needs python3"]
fn a_test_that_passes_once_under_a_break_is_not_said_to_read_the_source() {
    let body = "shop.fee(1) == 77 and open(os.environ['MARKS'] + '/runs', 'a').write('x'); \
        assert shop.fee(1) != 77 or os.path.getsize(os.environ['MARKS'] + '/runs') == 2";
    let (world, owner) = shop(FEE, &[("fee", body)]);
    for path in ["--refactor", "--cold"] {
        let options = [path, "--jobs=1", "--replace", "shop.py", "return 5", "return 77"];
        let evidence = probe(&owner, UNITTEST, &options);
        assert_has!(evidence["caveats"].to_string(), "passed when it was repeated");
        assert!(take_marks(&world, "runs") > 3);
    }
}

#[test]
#[ignore = "needs python3"]
fn damage_that_one_break_does_is_no_catch_for_the_next() {
    let code = "import os\ndef clean(path, really=False):\n    if really:\n        os.remove(path)\n    note = 1\n    return 2\n";
    for file in ["'tests/__init__.py'", "os.environ['TMPDIR'] + '/../once'"] {
        let body = format!(
            "path = {file}; os.path.exists(path + '.made') or [open(it, 'a') for it in (path, path + '.made')]; \
             assert shop.clean(path) == 2 and os.path.exists(path)"
        );
        let (_world, owner) = shop(code, &[("clean", &body)]);
        let evidence = probe(&owner, UNITTEST, &["--jobs=1"]);
        assert_has!(evidence["method"].to_string(), "a warm");
        assert!(with_status(&evidence, "shop.py", "unguarded").contains(&5), "{evidence:#}");
        assert!(with_status(&evidence, "shop.py", "guarded").contains(&6), "{evidence:#}");
    }
}

#[test]
#[ignore = "needs python3"]
fn a_break_that_only_slows_the_tests_survives() {
    let code = "import time\ndef wait():\n    time.sleep(0)\n    return 1\n";
    let (_world, owner) = shop(code, &[("wait", "assert shop.wait() == 1")]);
    let slower = ["--replace", "shop.py", "sleep(0)", "sleep(1.5)"];
    let evidence = probe(&owner, UNITTEST, &slower);
    assert_eq!(evidence["breaks"][0]["outcome"], "survived", "{evidence:#}");
}

#[test]
#[ignore = "needs pytest"]
fn a_lost_test_is_found_from_the_list_and_one_that_always_skips_is_not_lost() {
    let cases = "import pytest, shop\n@pytest.mark.parametrize('n', shop.SIZES)\ndef test_size(n):\n    assert n\n\
        def test_never():\n    pytest.skip()\n";
    let base = [("shop.py", "SIZES = [1, 2, 3]\n"), ("test_shop.py", cases)];
    let (world, owner) = project(&base, &[("shop.py", "SIZES = [1, 2]\n")]);
    let check = "git log -1 --format=%P | grep -q $BASE || printf x >>$MARKS/base; pytest -q";
    let evidence = probe(&owner.with_env("BASE", owner.rev("HEAD~")), check, &[]);
    let findings = evidence["breaks"].as_array().unwrap().iter();
    let lost =
        Vec::from_iter(findings.filter(|it| it["kind"] == "weakened-test").map(|it| &it["what"]));
    assert_eq!(lost, ["these tests no longer run, or run fewer cases: test_shop.py::test_size"]);
    assert_eq!(take_marks(&world, "base"), 0);
}

#[test]
#[ignore = "needs python3"]
fn a_break_in_a_warm_runner_harms_nothing_and_the_runner_recovers_from_it() {
    let code = "import os, shutil\ndef wipe(really):\n    if really:\n        for it in ('~', '.'):\n            \
        shutil.rmtree(os.path.expanduser(it), ignore_errors=True)\n    note = 1\n    return 2\n";
    crate::sandbox::machines::on_each(|_, mechanism| {
        let (world, owner) = shop(code, &[("wipe", "assert shop.wipe(False) == 2")]);
        world.place("home").write("precious", "kept");
        let evidence = probe(&owner, UNITTEST, &[]);
        assert_eq!([&evidence["method"], &evidence["confinement"]], ["a warm unittest", mechanism]);
        assert_eq!(world.place("home").read("precious"), "kept");
        assert!(with_status(&evidence, "shop.py", "unguarded").contains(&6), "{evidence:#}");
        assert!(with_status(&evidence, "shop.py", "guarded").contains(&7), "{evidence:#}");
    });
}
