//! Removed, switched-off and weakened tests, and changed runners.

use super::*;

type Files<'a> = &'a [(&'a str, &'a str)];

const ALL_TESTS: &str = "for t in tests/t*.sh; do sh $t || exit; done";

fn found(scene: &Scene, change: &Change, check: &str) -> Vec<String> {
    let report = scene.run(Plan { revert: false, hunks: false, ..plan(change, check) });
    assert!(
        report.baseline.green && report.trials.iter().all(|row| row.outcome == Outcome::Survived)
    );
    report.trials.iter().map(|row| format!("{} {}: {}", row.kind, row.file, row.what)).collect()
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
        ["weakened-test tests/t.sh: the base's tests fail on the new code"]
    );
}

#[test]
fn so_is_an_inline_one() {
    let file = |n: u8| format!("const N: u8 = {n};\n#[test]\nfn t() {{ assert_eq!(N, {n}); }}\n");
    let check = "test $(grep -c 2 a.rs) = 2";
    assert_eq!(
        findings(&[("a.rs", &file(1))], &[("a.rs", &file(2))], check),
        ["weakened-test a.rs: the base's tests fail on the new code"]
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
