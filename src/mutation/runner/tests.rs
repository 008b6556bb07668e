//! Real runners' output, and the files and scripts that steer them.

use super::*;

/// What a real runner printed for a project with one test, `adds`, which itself prints an error.
fn sample(name: &str) -> String {
    let path = format!("{}/fixtures/runners/{name}.txt", env!("CARGO_MANIFEST_DIR"));
    std::fs::read_to_string(path).expect(name)
}

fn read(output: &str) -> Reading {
    super::read(output, &str::to_owned)
}

fn verdict(output: &str) -> (Option<bool>, bool) {
    let reading = read(output);
    (reading.tests_ran, reading.build_failed)
}

#[test]
fn a_green_run_gives_its_closing_line() {
    for (runner, summary) in [
        ("cargo", "test result: ok. 1 passed; 0 failed; 0 ignored"),
        ("nextest", "1 test run: 1 passed, 0 skipped"),
        ("pytest", "1 passed in 0.01s"),
        ("unittest", "Ran 1 test in 0.000s: OK"),
        ("node-tap", "tests 1, pass 1, fail 0"),
        ("node-spec", "tests 1, pass 1, fail 0"),
        ("jest", "Tests: 1 passed, 1 total"),
        ("vitest", "Tests 1 passed (1)"),
        ("mocha", "1 passing (4ms)"),
        ("tape", "tests 2, pass 2, fail 0"),
        ("go", "2 packages: 1 ok, 1 without tests"),
    ] {
        let output = sample(&format!("{runner}-pass"));
        let expected =
            Reading { summary: summary.into(), tests_ran: Some(true), ..Reading::default() };
        assert_eq!(read(&output), expected);
        assert_eq!(read(&output.replace('\n', "\r\n")), expected);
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
        ("tape", "adds: should be strictly equal"),
        ("go", "TestAdds"),
    ] {
        let output = sample(&format!("{runner}-fail"));
        assert_eq!(read(&output).failing, [name], "{runner}");
        assert_eq!(verdict(&output), (Some(true), false), "{runner}");
    }
    assert_eq!(
        read(&sample("cargo-fail")).summary,
        "test result: FAILED. 0 passed; 1 failed; 0 ignored"
    );
}

#[test]
fn code_that_does_not_compile_or_load_is_a_failed_build() {
    for runner in
        "cargo nextest pytest unittest node-tap node-spec jest vitest mocha tape go tsc gcc javac"
            .split(' ')
    {
        let reading = read(&sample(&format!("{runner}-build")));
        assert!(reading.build_failed && reading.failing.is_empty(), "{runner}: {reading:?}");
        assert_ne!(reading.tests_ran, Some(true), "{runner}");
    }
}

#[test]
fn a_crash_in_the_middle_is_a_run_of_tests() {
    for runner in "cargo nextest pytest node-tap node-spec jest vitest tape go".split(' ') {
        assert_eq!(verdict(&sample(&format!("{runner}-crash"))), (Some(true), false), "{runner}");
    }
}

#[test]
fn a_run_without_tests_is_told_from_a_pass() {
    for runner in "cargo nextest pytest unittest node-tap jest vitest mocha go".split(' ') {
        assert_eq!(verdict(&sample(&format!("{runner}-none"))), (Some(false), false), "{runner}");
    }
    for name in ["jest-nofiles", "vitest-nofiles"] {
        assert_eq!(verdict(&sample(name)), (Some(false), false), "{name}");
    }
}

#[test]
fn several_runners_in_one_output_add_up() {
    let both = |first, second| sample(first) + &sample(second);
    assert_eq!(read(&both("tape-pass", "tape-fail")).summary, "tests 4, pass 3, fail 1");
    assert_eq!(verdict(&both("pytest-none", "go-pass")), (Some(true), false));
    assert_eq!(verdict(&both("jest-pass", "tsc-build")), (Some(true), true));
    assert_eq!(verdict(&both("go-build", "go-fail")), (Some(true), false));
}

#[test]
fn nothing_but_counts_and_masked_names_is_kept_of_the_output() {
    assert_eq!(
        read("SyntaxError: quoted\n10%\r\x1b[32mall\x07 good\x1b[0m\n\n"),
        Reading::default()
    );
    assert_eq!(
        read("Ran 2 tests in 0.1s\n\nOK hunter2 for app\n").summary,
        "Ran 2 tests in 0.1s: OK"
    );
    // The name is cut only after it is masked, or half of a secret would stay.
    let output =
        format!("TAP version 13\nnot ok 1 - {} hunter2\n1..1\n", "é".repeat(NAME_CHARS - 5));
    let names = super::read(&output, &|name| name.replace("hunter2", "***")).failing;
    assert!(names[0].ends_with("é ***"), "{names:?}");
    assert_eq!(read(&output).failing[0].chars().count(), NAME_CHARS);
}

#[test]
fn only_the_part_of_a_file_that_steers_the_runner_is_a_runner_change() {
    let package =
        r#"{"version":"1","scripts":{"test":"npm run unit","unit":"tape t/*.js","docs":"a"}}"#;
    let cargo = "[package]\nversion = '1'\n[workspace]\nmembers = ['a', 'b']\n";
    let pyproject = "[project]\nversion = '1'\n[tool.pytest.ini_options]\naddopts = '-q'\n";
    let makefile = "all:\n\tcc a.c\ntest: all\n\t./run fast slow\n";
    let conftest =
        "def db():\n    return 1\ndef pytest_collection_modifyitems(items):\n    items.sort()\n";
    for (path, old, harmless, steering) in [
        ("package.json", package, r#""1""#, "*.js"),
        ("a/Cargo.toml", cargo, "'1'", "'b'"),
        ("pyproject.toml", pyproject, "'1'", "'-q'"),
        ("Makefile", makefile, "a.c", "slow"),
        ("tests/conftest.py", conftest, "1", "sort"),
        ("setup.cfg", "[flake8]\nx = 1\n[tool:pytest]\ntestpaths = all\n", "1", "all"),
        ("tox.ini", "[testenv]\ndeps = black\ncommands =\n  pytest all\n", "black", "all"),
        ("pytest.ini", "# why\n[pytest]\ntestpaths = all\n", "why", "all"),
        ("vite.config.ts", "{ test: { include: [all] }, base: one }", "one", "all"),
        ("jest.config.js", "// why\nmodule.exports = all\n", "why", "all"),
    ] {
        let changed = |word: &str| {
            let new = old.replace(word, &word.replace(char::is_alphanumeric, "z"));
            is_runner_change(path, Some(old), Some(&new))
        };
        assert!(!changed(harmless) && changed(steering), "{path}");
        assert!(is_runner_change(path, Some(old), None), "{path}");
        let resaved = format!("\u{feff}{}", old.replace('\n', "\r\n"));
        assert!(!is_runner_change(path, Some(old), Some(&resaved)), "{path}");
    }
    assert!(!is_runner_change("src/test.rs", None, Some("fn a() {}")));
}

#[test]
fn a_check_runs_a_script_but_not_a_file_handed_to_a_runner() {
    for check in [
        "sh ci/t.sh",
        "./ci/t.sh -v",
        "make && A=1 bash -e 'ci/t.sh'",
        "cd ci; . ./t.sh",
        "sh -c 'ci/t.sh x'",
    ] {
        assert!(runs_file(check, "ci/t.sh"), "{check}");
    }
    for check in [
        "bats ci/t.sh",
        "sh other.sh ci/t.sh",
        "node --test ci/t.sh",
        "python3 -m pytest ci/t.sh",
        "sh t.sh",
    ] {
        assert!(!runs_file(check, "ci/t.sh"), "{check}");
    }
}
