//! Tests of the findings about removed, skipped and weakened tests, and about changed runners.

use super::*;

type Files<'a> = &'a [(&'a str, &'a str)];

const ALL_TESTS: &str = "for t in tests/t*.sh; do sh $t || exit; done";

fn found(scene: &Scene, change: &Change, check: &str) -> Vec<String> {
    let report = scene.run(spec(change, check));
    assert!(report.baseline.green);
    let findings = report.trials.iter().filter(|row| row.kind.is_about_tests());
    findings.map(|row| format!("{} {}: {}", row.kind, row.file, row.what)).collect()
}

fn findings(before: Files, after: Files, check: &str) -> Vec<String> {
    let scene = Scene::new();
    found(&scene, &scene.change(before, after), check)
}

#[test]
fn a_test_that_was_bent_to_fit_the_new_code_is_a_finding() {
    let before = [("code", "a\nb\n"), ("tests/t.sh", "grep a code && grep b code\n")];
    let after = [("code", "a\n"), ("tests/t.sh", "grep a code\n")];
    assert_eq!(
        findings(&before, &after, ALL_TESTS),
        ["weakened-test tests/t.sh: changes what a test expects: `&& grep b code` is gone"]
    );
}

#[test]
fn so_is_an_inline_one() {
    let file = |n: u8| format!("const N: u8 = {n};\n#[test]\nfn t() {{ assert_eq!(N, {n}); }}\n");
    let check = "test $(grep -c 2 a.rs) = 2";
    assert_eq!(
        findings(&[("a.rs", &file(1))], &[("a.rs", &file(2))], check),
        ["weakened-test a.rs: changes what a test expects: `1` became `2`, `1` became `2`"]
    );
}

#[test]
fn a_new_test_that_needs_a_new_shared_fixture_is_none() {
    let before = [("tests/shared.sh", "A=1\n"), ("tests/t1.sh", "true\n")];
    let after = [
        ("tests/shared.sh", "A=1\nB=2\n"),
        ("tests/t2.sh", ". tests/shared.sh; test \"$B\" = 2\n"),
    ];
    assert_eq!(findings(&before, &after, ALL_TESTS), [""; 0]);
}

#[test]
fn a_deleted_test_file_is_a_finding_and_a_moved_one_is_not() {
    let scene = Scene::new();
    let base = scene.commit(&[("tests/t1.sh", "true\n"), ("tests/t2.sh", ":\n")]);
    scene.sh("git rm -q tests/t1.sh; git mv tests/t2.sh tests/t3.sh");
    assert_eq!(
        found(&scene, &scene.change_since(&base, &[]), ALL_TESTS),
        ["weakened-test tests/t1.sh: deletes a test file"]
    );
}

#[test]
fn a_deleted_case_is_a_finding_and_a_renamed_one_is_not() {
    for (path, case) in [
        ("test_a.py", "def test_NAME():\n    assert BODY\n\n"),
        ("a.test.ts", "it('test_NAME', () => {\n  BODY;\n});\n"),
        ("a.rs", "#[test]\nfn test_NAME() {\n    BODY;\n}\n"),
        ("ATest.java", "  @Test\n  void test_NAME() { BODY(); }\n"),
    ] {
        let case = |name, body| case.replace("NAME", name).replace("BODY", body);
        let (before, after) = (case("one", "x") + &case("two", "y"), case("renamed", "x"));
        assert_eq!(
            findings(&[(path, &before)], &[(path, &after)], "true"),
            [format!("weakened-test {path}: removes the tests: test_two")]
        );
    }
}

#[test]
fn skipping_an_old_test_is_a_finding_and_adding_a_skipped_one_is_not() {
    let old = "def test_a():\n    assert 1\n";
    let skipped = format!("@pytest.mark.skip\n{old}");
    assert_eq!(
        findings(&[("test_a.py", old)], &[("test_a.py", &skipped)], "true"),
        ["weakened-test test_a.py: switches tests off: @pytest.mark.skip"]
    );
    let added = format!("{old}@pytest.mark.skip\ndef test_b():\n    assert 2\n");
    assert_eq!(findings(&[("test_a.py", old)], &[("test_a.py", &added)], "true"), [""; 0]);
}

/// Reports each `test_*` function of the files that `list` names as a test that passes.
const LISTED: &str = r"echo 1..9; cat $(cat list) | sed -n 's/^\(test_[a-z]*\).*/ok - \1/p'";

#[test]
fn a_test_that_the_base_ran_is_missed_whatever_the_cause_unless_it_only_moved() {
    let (one, two) = ("test_one() { a; }\n", "test_two() { b; }\n");
    let before = [("list", "tests/a tests/b"), ("tests/a", one), ("tests/b", two)];
    let gone = |file| {
        format!("weakened-test {file}: these tests no longer run, or run fewer cases: test_two")
    };
    assert_eq!(findings(&before, &[("list", "tests/a")], LISTED), [gone("list")]);
    assert_eq!(
        findings(&before, &[("tests/b", "check_two() { b; }\n")], LISTED),
        [gone("tests/b")]
    );
    assert_eq!(
        findings(&before, &[("tests/b", "test_other() { c; }\n")], LISTED),
        [gone("tests/b")]
    );
    assert_eq!(findings(&before, &[("tests/b", "test_other() { b; }\n")], LISTED), [""; 0]);
    assert_eq!(findings(&before, &[("tests/a", two), ("tests/b", one)], LISTED), [""; 0]);
}

#[test]
fn a_test_that_has_lost_its_checks_is_a_finding_and_one_that_checks_in_another_way_is_not() {
    let test = |body| format!("def test_a():\n    x = f()\n    {body}\n");
    let after = |body| {
        findings(&[("test_a.py", &test("assert x == 1"))], &[("test_a.py", &test(body))], "true")
    };
    for body in ["pass", "assert True", "self.assertTrue(True)", "# assert x == 1"] {
        assert_eq!(
            after(body),
            ["weakened-test test_a.py: takes checks out of the tests: test_a"],
            "{body}"
        );
    }
    assert_eq!(after("check_is_one(x)"), [""; 0]);
}

#[test]
fn a_findings_id_holds_through_rework_that_leaves_it_alone() {
    let scene = Scene::new();
    let base = scene.commit(&[("code", "a\n"), ("tests/t.sh", "grep a code || exit\n:\n")]);
    let id = |test| {
        let report = scene.run(spec(
            &scene.change_since(&base, &[("code", "b\n"), ("tests/t.sh", test)]),
            ALL_TESTS,
        ));
        report.trials.into_iter().find(|it| it.kind.is_about_tests()).unwrap().id
    };
    let first = id("grep b code || exit\n:\n");
    assert_eq!(id("grep b code || exit\n:\ntrue\n"), first);
    assert_ne!(id("grep -x b code || exit\n:\n"), first);
}

#[test]
fn tests_that_only_follow_a_moved_file_are_no_finding() {
    let scene = Scene::new();
    let code = "fee() {\n  echo 5\n}\n";
    let base = scene.commit(&[("old.sh", code), ("tests/t.sh", ". ./old.sh\n[ $(fee) = 5 ]\n")]);
    scene.sh("git rm -q old.sh");
    let after = [("lib/new.sh", code), ("tests/t.sh", ". ./lib/new.sh\n[ $(fee) = 5 ]\n")];
    assert_eq!(found(&scene, &scene.change_since(&base, &after), ALL_TESTS), [""; 0]);
}

#[test]
fn a_limit_on_coverage_that_the_bases_tests_miss_is_no_finding() {
    let (one, two) = ("test_one() { a; }\n", "test_two() { b; }\n");
    let (check, both) = (format!("{LISTED}; grep -q two tests/a"), format!("{one}{two}"));
    assert_eq!(
        findings(&[("list", "tests/a"), ("tests/a", one)], &[("tests/a", &both)], &check),
        [""; 0]
    );
}

#[test]
fn narrowing_the_runner_is_a_finding() {
    let files = |package, script| [("package.json", package), ("check.sh", script)];
    let before = files(r#"{"scripts": {"test": "jest"}}"#, ": a b\n");
    let after = files(r#"{"scripts": {"test": "jest a"}}"#, ": a\n");
    assert_eq!(
        findings(&before, &after, "sh check.sh"),
        ["check.sh", "package.json"]
            .map(|file| format!("runner {file}: changes how the tests are run"))
    );
}
