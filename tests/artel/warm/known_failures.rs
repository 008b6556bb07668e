//! Real runners on a base with a failing test, which must neither stop the work nor hide a failure.

use super::*;
use crate::assert_has;

/// `check` stops at its first failure, the known `a`, and has a second step. The change adds the
/// failing `z`. Each test's file is made by `test`.
fn finds_the_new_failure(check: &str, manifest: (&str, &str), test: fn(&str) -> (String, String)) {
    let (a, z) = (test("a"), test("z"));
    let (_world, owner) = project(&[manifest, (&a.0, &a.1)], &[(&z.0, &z.1)]);
    let said = owner.exits(6, &["probe", "--jobs=1", "--check", &format!("({check} && true)")]);
    let (new, known) =
        said.split_once("); set aside, since they fail on the base too:").expect(&said);
    assert_has!(new, "2 failed", "case_z");
    assert_has!(known.lines().next().unwrap(), "case_a");
}

fn in_python(name: &str) -> (String, String) {
    let case =
        format!("class T(unittest.TestCase):\n    def test_case_{name}(self): self.fail()\n");
    (format!("test_{name}.py"), format!("import unittest\n{case}"))
}

fn in_javascript(name: &str) -> (String, String) {
    let head = "const check = globalThis.it ?? require('node:test');";
    (
        format!("test/{name}.test.js"),
        format!("{head} check('case_{name}', () => {{ throw Error(); }});\n"),
    )
}

#[test]
#[ignore = "needs pytest"]
fn python_goes_past_a_known_failure() {
    for check in ["python3 -m unittest -f", "pytest -x"] {
        finds_the_new_failure(check, ("setup.cfg", ""), in_python);
    }
}

#[test]
#[ignore = "needs mocha"]
fn javascript_goes_past_a_known_failure() {
    for check in ["mocha --bail", "node --test"] {
        finds_the_new_failure(check, ("package.json", "{}"), in_javascript);
    }
}

#[test]
fn cargo_goes_past_a_known_failure() {
    let manifest = ("Cargo.toml", "[package]\nname = 'shop'\nedition = '2021'\n");
    finds_the_new_failure("cargo test", manifest, |name| {
        (format!("tests/{name}.rs"), format!("#[test]\nfn case_{name}() {{ panic!() }}\n"))
    });
}

#[test]
#[ignore = "needs python3"]
fn a_warm_runner_leaves_known_failures_out_and_a_mend_needs_no_waiver() {
    let test = |name: &str, body: &str| {
        format!(
            "import unittest, shop\nclass T(unittest.TestCase):\n    def test_{name}(self): assert {body}\n"
        )
    };
    let base = [("shop.py", "A = 1\n"), ("test_a.py", &test("a", "shop.A == 0"))];
    let change = [("shop.py", "A = 2\nB = 3\n"), ("test_b.py", &test("b", "shop.B == 3"))];
    let (_world, owner) = project(&base, &change);
    let evidence = probe(&owner, "python3 -m unittest", &["--jobs=1"]);
    assert_eq!(evidence["method"], "a warm unittest");
    assert_eq!(evidence["known_failures"][0], "test_a.T.test_a");
    assert_eq!(with_status(&evidence, "shop.py", "unguarded"), [1]);

    owner.commit(&[("test_a.py", &test("a", "shop.A == 2"))]);
    owner.ok(&["probe", "--check", "python3 -m unittest"]);
}
