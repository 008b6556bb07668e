//! The commands that are proposed for each kind of project.

use super::*;

fn proposed(files: &[(&str, &str)]) -> Proposal {
    in_attempt(Attempt::First, files)
}

fn in_attempt(attempt: Attempt, files: &[(&str, &str)]) -> Proposal {
    let names: Vec<String> = files.iter().map(|file| file.0.to_owned()).collect();
    propose(
        &|path| files.iter().find(|file| file.0 == path).map(|file| file.1.to_owned()),
        &names,
        attempt,
    )
}

#[test]
fn each_manifest_gives_its_check() {
    let projects: [(&[(&str, &str)], &str); 16] = [
        (&[("Cargo.toml", "[workspace]\nmembers = ['a']")], "cargo test --workspace"),
        (&[("package.json", r#"{"scripts":{"test":"tape t"}}"#), ("yarn.lock", "")], "yarn test"),
        (
            &[("pyproject.toml", "[tool.pytest]"), ("src/a.py", "")],
            "PYTHONPATH=src python3 -m pytest",
        ),
        (&[("tests/test_a.py", "class A(TestCase)")], "python3 -m unittest discover -s tests"),
        (&[("go.mod", ""), ("Cargo.toml", "")], "cargo test && go test ./..."),
        (&[("pom.xml", ""), ("mvnw", "")], "./mvnw -B test"),
        (&[("build.gradle.kts", "")], "gradle test"),
        (&[("package.json", "{,}")], "npm test"),
        (&[("Makefile", "test:=1\nlint check: all\n")], "make check"),
        (&[("Gemfile", ""), ("spec/a_spec.rb", "")], "bundle exec rspec"),
        (&[("composer.json", "{}"), ("phpunit.xml.dist", "")], "vendor/bin/phpunit"),
        (&[("My Shop.sln", ""), ("My Shop.Tools.sln", "")], "dotnet test 'My Shop.sln'"),
        (&[("meson.build", ""), ("build/a.sh", "")], "meson test -C build-tests --print-errorlogs"),
        (&[("configure.ac", ""), ("Makefile.am", "")], "make check"),
        (&[("test/a.bats", ""), ("test/helper/lib/b.bats", "")], "bats test"),
        (
            &[(
                "CMakeLists.txt",
                "option(A_BUILD_TESTS \"\" OFF)\noption(NO_TESTS x)\nenable_testing()",
            )],
            "cmake -B build -DA_BUILD_TESTS=ON && cmake --build build -j 4 && ctest --test-dir build --output-on-failure --no-tests=error",
        ),
    ];
    for (files, check) in projects {
        let proposal = proposed(files);
        assert_eq!((proposal.check.as_deref(), proposal.quick_check), (Some(check), None));
    }
}

#[test]
fn the_placeholder_of_npm_is_no_check() {
    let package = r#"{"scripts":{"test":"echo \"Error: no test specified\" && exit 1"}}"#;
    assert_eq!(proposed(&[("package.json", package)]), Proposal::default());
}

#[test]
fn a_script_that_is_only_jest_or_vitest_gets_a_quick_check() {
    let with = |script| {
        let package =
            format!(r#"{{"scripts":{{"test":"{script}"}},"devDependencies":{{"a":"1"}}}}"#);
        proposed(&[("package.json", &package), ("db/compose.yaml", "")])
    };
    let jest = with("jest --ci --coverage");
    assert_eq!(
        jest.quick_check.unwrap(),
        "npx jest --ci --passWithNoTests --findRelatedTests {files}"
    );
    assert_eq!(jest.setup.unwrap(), "npm install --no-package-lock");
    assert!(jest.has_containers);
    assert_eq!(
        with("vitest run").quick_check.unwrap(),
        "npx vitest related --run --passWithNoTests {files}"
    );
    assert_eq!(with("tsc && jest").quick_check, None);
}

const TESTED: &str = r#"{"scripts":{"test":"jest"},"devDependencies":{"jest":"1"}}"#;

#[test]
fn a_monorepo_gets_the_check_of_each_package_and_of_no_example() {
    let proposal = proposed(&[
        ("services/my api/pyproject.toml", "[tool.pytest]"),
        ("services/my api/tests/test_a.py", ""),
        ("web/package.json", TESTED),
        ("web/widget/package.json", TESTED),
        ("examples/one/package.json", TESTED),
        ("go.mod", ""),
        ("a.go", ""),
        ("cli/go.mod", ""),
    ]);
    assert_eq!(
        proposal.check.unwrap(),
        "go test ./... && (cd ./cli && go test ./...) && (cd './services/my api' && python3 -m pytest) && (cd ./web && npm test)"
    );
    assert_eq!(proposal.setup.unwrap(), "(cd ./web && npm install --no-package-lock)");
    assert_eq!(proposal.quick_check, None);
}

#[test]
fn a_workspace_with_no_test_script_of_its_own_runs_those_of_its_packages() {
    let check = |root, marker| {
        proposed(&[("package.json", root), (marker, ""), ("a/package.json", TESTED)]).check
    };
    assert_eq!(check("{}", "pnpm-workspace.yaml").unwrap(), "pnpm -r test");
    assert_eq!(
        check(r#"{"workspaces":["a"]}"#, "x").unwrap(),
        "npm test --workspaces --if-present"
    );
}

#[test]
fn the_second_attempt_installs_what_python_tests_need_and_builds_javascript() {
    let manifest = "[project]\nname = 'a'\n[project.optional-dependencies]\ntests = ['pytest']";
    let python =
        in_attempt(Attempt::Second, &[("pyproject.toml", manifest), ("requirements/test.txt", "")]);
    assert_eq!(python.check.unwrap(), ".venv/bin/python -m pytest");
    assert!(python.setup.unwrap().ends_with("-e '.[tests]' -r requirements/test.txt pytest"));
    let built = [("package.json", r#"{"scripts":{"test":"jest","build":"tsc"}}"#)];
    assert_eq!(in_attempt(Attempt::Second, &built).check.unwrap(), "npm run build && npm test");
}
