//! Every language under its real toolchain and test runners. Each project in `fixtures/projects` records
//! a failed attempt in a statement that no test guards, above a limit that the test `limit` does guard.

use crate::{
    probe::{UNTESTED, lines},
    world::{Place, World},
};
use assert_cmd::prelude::*;
use serde_json::Value;

/// A repository whose last commit adds the file `code` to the project.
fn project(name: &str, code: &str) -> (World, Place) {
    let world = World::empty();
    let owner = world.place("a project");
    let files = format!("{}/fixtures/projects/{name}/.", env!("CARGO_MANIFEST_DIR"));
    owner.command("cp", &["-R", &files, "."]).assert().success();
    // Under its own name, Cargo would leave the folder out of our package.
    std::fs::rename(owner.dir.join("Cargo.toml.in"), owner.dir.join("Cargo.toml")).ok();
    let text = owner.read(code);
    owner.git(&["init", "-q"]);
    owner.write(".git/info/exclude", "__pycache__\n.*_cache\n.tox\n.venv\nnode_modules\n");
    owner.commit(&[(code, "")]);
    owner.commit(&[(code, &text)]);
    (world, owner)
}

/// Asserts that only the statement is unguarded, and that the limit's guard is known by its name.
#[track_caller]
fn finds_the_statement(owner: &Place, code: &str, check: &str) {
    let evidence = owner.json_exits(6, &["probe", "--refactor", "--check", check]);
    let text = owner.read(code);
    let limit = text.lines().position(|line| line.contains(" 3")).unwrap() as u64 + 1;
    assert!(evidence["lines"].is_array() && evidence["caveats"].is_null(), "{evidence:#}");
    assert_eq!(lines(&evidence, "survived"), [limit - 1], "{evidence:#}");
    let rows = evidence["lines"].as_array().unwrap();
    let row = |line: u64| -> &Value { rows.iter().find(|row| row["line"] == line).unwrap() };
    let why = row(limit)["why"].as_str().unwrap().to_lowercase();
    assert!(why.starts_with("caught by") && why.contains("limit"), "{evidence:#}");
    assert_eq!(row(limit - 1)["status"], "unguarded");
    let is_quick = ["cargo", "go ", "mvn", "gradle", "npm", "vitest", "tox", "PYTHONPATH", ".venv"];
    if is_quick.iter().any(|start| check.starts_with(start)) {
        assert!(!evidence["method"].as_str().unwrap().starts_with("cold"), "{evidence:#}");
    }
    assert!(rows.iter().all(|row| row["status"] != "unexamined"), "{evidence:#}");
}

/// A test for each runner: its name, what it needs, the project, the file of code, and the check.
macro_rules! runners {
    ($($test:ident, $needs:literal, $project:literal, $code:literal, $check:literal;)*) => {$(
        #[test]
        #[ignore = $needs]
        fn $test() {
            let (_world, owner) = project($project, $code);
            finds_the_statement(&owner, $code, $check);
        }
    )*};
}

runners! {
    nextest, "needs cargo-nextest", "cargo", "src/lib.rs", "cargo nextest run --offline";
    pytest_with_a_path_of_its_own, "needs pytest", "python", "src/login/__init__.py", "PYTHONPATH=src pytest -q --tb=no -rN";
    unittest_under_tox, "needs tox", "python", "src/login/__init__.py", "tox -q";
    jest_behind_a_linter, "needs jest", "javascript", "login.js", "npm run jest";
    mocha_behind_a_linter, "needs mocha", "javascript", "login.js", "npm run mocha -- --reporter=min";
    node_test_behind_a_linter, "needs node", "javascript", "login.js", "npm run node";
    vitest, "needs vitest", "typescript", "login.ts", "vitest run --globals";
    go_test, "needs go", "go", "login.go", "go vet && go test ./...";
    maven, "needs maven", "java", "src/main/java/Login.java", "mvn -q -o -s /etc/maven/settings-debian.xml test";
    gradle, "needs gradle", "java", "src/main/java/Login.java", "gradle --offline test";
    c_with_tap_under_make, "needs cc", "c", "login.c", "make test";
    cpp_with_junit_xml, "needs c++", "cpp", "login.hpp", "c++ tests/login.cpp -o $TMPDIR/t && $TMPDIR/t >\"$ARTEL_RESULTS/a.xml\"";
    rspec, "needs rspec", "ruby", "lib/login.rb", "rspec";
    minitest, "needs ruby", "ruby", "lib/login.rb", "ruby -Ilib test/login_test.rb";
    phpunit, "needs phpunit", "php", "login.php", "phpunit tests";
    csharp_with_tap, "needs dotnet", "csharp", "Login.cs", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 dotnet run";
    kotlin_with_tap, "needs kotlinc", "kotlin", "Login.kt", "kotlinc *.kt tests -d $TMPDIR && kotlin -cp $TMPDIR MainKt";
    bats, "needs bats", "shell", "login.sh", "bats tests";
}

#[test]
fn cargo_tests_the_labs_code_though_its_cache_is_warm_and_its_build_directory_shared() {
    let (world, owner) = project("cargo", "src/lib.rs");
    let owner = owner.with_env("CARGO_TARGET_DIR", world.path("shared"));
    finds_the_statement(&owner, "src/lib.rs", "cargo test --offline");
    assert!(!world.path("shared").exists());
}

#[test]
#[ignore = "needs python3"]
fn unittest_runs_the_labs_code_though_another_tree_is_installed_as_editable() {
    let (_world, owner) = project("python", "src/login/__init__.py");
    let install = "python3 -m venv --without-pip .venv && for site in .venv/lib/*/site-packages; do echo \"$PWD/src\" >$site/login.pth; done";
    owner.command("sh", &["-c", install]).assert().success();
    finds_the_statement(
        &owner,
        "src/login/__init__.py",
        ".venv/bin/python -m unittest discover tests",
    );
}

#[test]
#[ignore = "needs pytest"]
fn a_check_that_our_hooks_turn_red_runs_without_them() {
    let (_world, owner) = project("python", "src/login/__init__.py");
    let check = "test ! -e \"$ARTEL_RESULTS/hooks\" && pytest -q";
    finds_the_statement(&owner, "src/login/__init__.py", check);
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
