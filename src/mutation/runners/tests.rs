//! Tests of the adapters, on output and reports saved from real test runners.

use super::*;

/// What a real runner printed for a project with one test, `adds`, which itself prints an error.
fn sample(name: &str) -> String {
    let path = format!("{}/fixtures/runners/{name}.txt", env!("CARGO_MANIFEST_DIR"));
    std::fs::read_to_string(path).expect(name)
}

fn read(output: &str) -> Results {
    super::read(output, &[], &str::to_owned)
}

fn failing(results: &Results) -> Vec<&String> {
    results.failing().collect()
}

fn does_not_build(results: &Results) -> bool {
    results.has_build_error || !results.unloadable.is_empty()
}

#[test]
fn a_green_run_gives_its_counts_however_its_lines_end_or_begin() {
    for runner in
        "cargo nextest pytest unittest node-tap node-spec jest vitest mocha tape go".split(' ')
    {
        let output = sample(&format!("{runner}-pass"));
        let under_turbo: String =
            output.lines().map(|line| format!("@a/b:test: {line}\n")).collect();
        for output in [
            output.replace('\n', "\r\n"),
            format!("• Running test in 1 packages\n{under_turbo}"),
            output,
        ] {
            let results = read(&output);
            assert_eq!(
                (results.summary().unwrap(), does_not_build(&results)),
                ("1 passed".into(), false),
                "{runner}"
            );
        }
    }
}

#[test]
fn a_failed_test_is_named_and_is_no_failed_build_whatever_it_quotes() {
    for (runner, name) in [
        ("cargo", "adds"),
        ("cargo-quiet", "adds"),
        ("nextest", "adds"),
        ("pytest", "test_calc.py::Sums::test_adds"),
        ("pytest-quiet", "test_calc.py::Sums::test_adds"),
        ("unittest", "test_calc.Sums.test_adds"),
        ("node-tap", "adds"),
        ("node-spec", "adds"),
        ("jest", "adds"),
        ("vitest", "vi.test.mjs > adds"),
        ("mocha", "sums adds"),
        ("tape", "adds"),
        ("go", "TestAdds"),
    ] {
        let results = read(&sample(&format!("{runner}-fail")));
        assert_eq!(
            (failing(&results), does_not_build(&results)),
            (vec![&name.to_owned()], false),
            "{runner}"
        );
    }
}

#[test]
fn code_that_does_not_compile_or_load_fails_no_test() {
    for runner in
        "cargo nextest pytest unittest node-tap node-spec jest vitest mocha tape go tsc gcc javac"
            .split(' ')
    {
        let results = read(&sample(&format!("{runner}-build")));
        assert!(does_not_build(&results) && results.ran() == 0, "{runner}: {results:?}");
    }
}

#[test]
fn a_test_that_kills_its_runner_has_failed() {
    for runner in "cargo nextest node-tap node-spec jest vitest tape go".split(' ') {
        assert_eq!(failing(&read(&sample(&format!("{runner}-crash")))).len(), 1, "{runner}");
    }
}

#[test]
fn a_run_without_tests_is_told_from_a_pass() {
    let runners = "cargo nextest pytest unittest node-tap jest vitest mocha go".split(' ');
    for name in runners
        .map(|it| format!("{it}-none"))
        .chain(["jest-nofiles".into(), "vitest-nofiles".into()])
    {
        let results = read(&sample(&name));
        assert!(results.has_runner && results.ran() == 0 && !does_not_build(&results), "{name}");
    }
}

#[test]
fn several_runners_in_one_output_add_up() {
    let both = |first, second| read(&(sample(first) + &sample(second)));
    assert_eq!(both("cargo-pass", "go-fail").summary().unwrap(), "1 passed, 1 failed");
    assert!(both("jest-pass", "tsc-build").has_build_error);
}

#[test]
fn reports_are_read_as_their_formats_say() {
    let junit = r#"<?xml version="1.0"?><testsuites><testsuite><testcase classname="A" name="passes"/>
        <testcase classname="A" name="fails"><error/></testcase><testcase name="s"><skipped/></testcase></testsuite></testsuites>"#;
    let trx = r#"<TestRun xmlns="http://microsoft.com/schemas/VisualStudio/TeamTest/2010"><Results>
        <UnitTestResult testName="A.passes" outcome="Passed"/><UnitTestResult testName="A.fails" outcome="Failed"/>
        <UnitTestResult testName="s" outcome="NotExecuted"/></Results></TestRun>"#;
    let tap =
        "1..3\r\nok 1 - A.passes\r\nnot ok 2 A.fails\r\n# why\r\nnot ok 3 - s # TODO later\r\n";
    let events = r#"{"runner": "pytest", "argv": [], "cwd": "/", "env": {}}
        {"test": "A.passes", "status": "passed"}
        {"test": "s", "status": "skipped"}
        {"began": "A.fails"}
        {"test": "A.fa"#;
    for (name, text) in [("a.xml", junit), ("a.trx", trx), ("a.tap", tap), ("a.events", events)] {
        let results =
            super::read("", &[Report { name: name.into(), text: text.into() }], &str::to_owned);
        assert_eq!(results.summary().unwrap(), "1 passed, 1 failed, 1 skipped", "{name}");
        assert!(failing(&results) == ["A.fails"] && results.names_all(), "{name}");
    }
}

#[test]
fn a_name_is_cut_only_after_it_is_masked() {
    let output = format!("TAP version 13\nnot ok 1 - {} hunter2 and more\n1..1\n", "é".repeat(195));
    let results = super::read(&output, &[], &|name| name.replace("hunter2", "***"));
    assert!(failing(&results)[0].ends_with("é ***…"));
}
