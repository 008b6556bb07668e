//! Tests of which files and scripts count as a test runner's configuration.

use super::{is_runner_change, runs_file};

#[test]
fn only_the_part_of_a_file_that_steers_the_runner_is_a_runner_change() {
    let package =
        r#"{"version":"1","scripts":{"test":"npm run unit","unit":"tape t/*.js","docs":"a"}}"#;
    let cargo = "[package]\nversion = '1'\n[workspace]\nmembers = ['a', 'b']\n";
    let pyproject = "[project]\nversion = '1'\n[tool.pytest.ini_options]\naddopts = '-q'\n";
    let makefile = "all:\n\tcc a.c\ntest: all\n\t./run fast slow\n";
    let conftest =
        "def db():\n    return 1\ndef pytest_collection_modifyitems(items):\n    items.sort()\n";
    for (path, old, comments_only, runner_changes) in [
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
        assert!(!changed(comments_only) && changed(runner_changes), "{path}");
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
