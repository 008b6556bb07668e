//! Reads a project's manifests, such as `Cargo.toml` and `package.json`, to propose the commands
//! that `init` puts into the settings.

use serde_json::Value;

use crate::board::pattern::pattern;

/// What the manifests suggest. `None` is left for the owner to set.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Proposal {
    pub check: Option<String>,
    /// Runs only the tests related to `{files}`, the changed files.
    pub quick_check: Option<String>,
    pub build: Option<String>,
    /// Prepares a new worktree, and changes no tracked file.
    pub setup: Option<String>,
    pub has_containers: bool,
}

struct Project<'a> {
    read: &'a dyn Fn(&str) -> Option<String>,
    files: &'a [String],
}

impl Project<'_> {
    fn has(&self, path: &str) -> bool {
        self.files.iter().any(|file| file == path)
    }

    fn text(&self, path: &str) -> String {
        let text = (self.read)(path).unwrap_or_default();
        text.trim_start_matches('\u{feff}').to_owned()
    }

    fn matching(&self, pattern: &regex::Regex) -> impl Iterator<Item = &str> {
        self.files.iter().map(String::as_str).filter(|file| pattern.is_match(file))
    }
}

/// Proposes commands for the project whose tracked `files` can be `read`, by path from its root.
///
/// A project in several languages gets all their checks. A Makefile's test target is the fallback.
pub fn propose(read: &dyn Fn(&str) -> Option<String>, files: &[String]) -> Proposal {
    let project = Project { read, files };
    let mut found: Vec<Proposal> =
        [cargo, node, python, go, java].iter().filter_map(|kind| kind(&project)).collect();
    if found.iter().all(|one| one.check.is_none()) {
        found.extend(make(&project));
    }
    let all = |command: fn(&Proposal) -> Option<&str>| {
        let commands: Vec<&str> = found.iter().filter_map(command).collect();
        (!commands.is_empty()).then(|| commands.join(" && "))
    };
    let checks = found.iter().filter(|one| one.check.is_some()).count();
    let containers = pattern!(
        r"(?i)(^|/)((docker-)?compose(\.[\w.-]+)?\.ya?ml|([\w-]+\.)?(docker|container)file(\.[\w-]+)?)$"
    );
    Proposal {
        check: all(|one| one.check.as_deref()),
        // One language's related tests say nothing of a change in another.
        quick_check: all(|one| one.quick_check.as_deref()).filter(|_| checks == 1),
        build: all(|one| one.build.as_deref()),
        setup: all(|one| one.setup.as_deref()),
        has_containers: project.matching(containers).next().is_some(),
    }
}

/// Whether a file is one that commands can be proposed from.
pub fn is_manifest(path: &str) -> bool {
    pattern!(
        r"(?x) (^|/) ( Cargo\.toml | package\.json | pyproject\.toml | setup\.(py|cfg) | go\.mod | pom\.xml
        | build\.gradle(\.kts)? | (GNUm|m|M)akefile )$"
    )
    .is_match(path)
}

fn commands(check: &str, build: Option<&str>) -> Proposal {
    Proposal {
        check: Some(check.to_owned()),
        build: build.map(str::to_owned),
        ..Proposal::default()
    }
}

fn cargo(project: &Project) -> Option<Proposal> {
    project.has("Cargo.toml").then(|| {
        let manifest: Value = toml::from_str(&project.text("Cargo.toml")).unwrap_or_default();
        let has_members = manifest.pointer("/workspace/members").is_some();
        let whole = has_members && manifest.pointer("/workspace/default-members").is_none();
        let check = if whole { "cargo test --workspace" } else { "cargo test" };
        commands(check, Some(&format!("{check} --no-run")))
    })
}

fn node(project: &Project) -> Option<Proposal> {
    let manifest: Value = serde_json::from_str(&project.text("package.json")).ok()?;
    let named = manifest["packageManager"].as_str().unwrap_or_default();
    let (tool, exec, install) = if project.has("pnpm-lock.yaml") {
        ("pnpm", "pnpm exec", "pnpm install --frozen-lockfile")
    } else if project.has("yarn.lock") {
        let modern = project.has(".yarnrc.yml")
            || (named.starts_with("yarn@") && !named.starts_with("yarn@1."));
        (
            "yarn",
            "yarn",
            if modern { "yarn install --immutable" } else { "yarn install --frozen-lockfile" },
        )
    } else if project.has("bun.lock") || project.has("bun.lockb") {
        ("bun run", "bun run", "bun install --frozen-lockfile")
    } else if project.has("package-lock.json") || project.has("npm-shrinkwrap.json") {
        ("npm", "npx", "npm ci")
    } else {
        ("npm", "npx", "npm install --no-package-lock")
    };
    let has_entries =
        |key: &&str| manifest[*key].as_object().is_some_and(|entries| !entries.is_empty());
    let needs_install = ["dependencies", "devDependencies"].iter().any(has_entries)
        || !manifest["workspaces"].is_null();
    let script = manifest["scripts"]["test"].as_str().map(str::trim);
    let script =
        script.filter(|script| !script.is_empty() && !script.contains("no test specified"));
    // Propose a quick check only if the test script is nothing but the runner. Any other step or
    // setting in it would be lost.
    let related = script.filter(|_| manifest["scripts"]["pretest"].is_null()).and_then(|script| {
        let found = pattern!(
            r"^(jest|vitest)(?: run)?((?: --?[\w-]+(?:=[\w./-]+)?| (?:-c|--config) [\w./-]+)*)$"
        )
        .captures(script)?;
        let flags =
            pattern!(r" --(coverage|run|watch\w*|passWithNoTests)\b\S*").replace_all(&found[2], "");
        Some(match &found[1] {
            "jest" => format!("{exec} jest{flags} --passWithNoTests --findRelatedTests {{files}}"),
            _ => format!("{exec} vitest related{flags} --run --passWithNoTests {{files}}"),
        })
    });
    Some(Proposal {
        check: script.map(|_| format!("{tool} test")),
        quick_check: related,
        setup: needs_install.then(|| install.to_owned()),
        ..Proposal::default()
    })
}

fn python(project: &Project) -> Option<Proposal> {
    let tests: Vec<&str> =
        project.matching(pattern!(r"(^|/)(test[^/]*|[^/]*_test)\.py$")).collect();
    let manifests = [
        "pyproject.toml",
        "setup.cfg",
        "setup.py",
        "tox.ini",
        "requirements.txt",
        "requirements-dev.txt",
    ];
    let names_pytest = project.has("pytest.ini")
        || manifests.iter().any(|name| project.text(name).contains("pytest"));
    let is_python = manifests.iter().any(|name| project.has(name));
    let is_other =
        ["Cargo.toml", "package.json", "go.mod", "pom.xml"].iter().any(|name| project.has(name));
    if !names_pytest && (tests.is_empty() || (is_other && !is_python)) {
        return None;
    }
    let (python, setup) = if project.has("uv.lock") {
        ("uv run --frozen python", Some("uv sync --frozen"))
    } else if project.has("poetry.lock") {
        ("poetry run python", Some("poetry install"))
    } else {
        ("python3", None)
    };
    let uses_unittest = |test: &&str| project.text(test).contains("TestCase");
    let has_conftest = project.matching(pattern!(r"(^|/)conftest\.py$")).next().is_some();
    let runner = if names_pytest || has_conftest || !tests.iter().take(20).any(uses_unittest) {
        "pytest".to_owned()
    } else if project.has("manage.py") {
        return Some(Proposal {
            setup: setup.map(str::to_owned),
            ..commands(&format!("{python} manage.py test"), None)
        });
    } else {
        // Discovery does not enter a folder that is not a package.
        let is_plain = |folder: &&str| {
            tests.iter().any(|test| test.starts_with(&format!("{folder}/")))
                && !project.has(&format!("{folder}/__init__.py"))
        };
        match ["tests", "test"].into_iter().find(is_plain) {
            Some(folder) => format!("unittest discover -s {folder}"),
            None => "unittest".to_owned(),
        }
    };
    // With no environment of the tree's own, a `src` layout would import an installed copy.
    let in_src = setup.is_none()
        && !project.has("src/__init__.py")
        && project.matching(pattern!(r"^src/.*\.py$")).next().is_some();
    let path = if in_src { "PYTHONPATH=src " } else { "" };
    Some(Proposal {
        setup: setup.map(str::to_owned),
        ..commands(&format!("{path}{python} -m {runner}"), None)
    })
}

fn go(project: &Project) -> Option<Proposal> {
    project.has("go.mod").then(|| commands("go test ./...", Some("go build ./...")))
}

fn java(project: &Project) -> Option<Proposal> {
    let wrapped = |wrapper: &str, tool: &str| {
        if project.has(wrapper) { format!("./{wrapper}") } else { tool.to_owned() }
    };
    if project.has("pom.xml") {
        let maven = wrapped("mvnw", "mvn");
        return Some(commands(
            &format!("{maven} -B test"),
            Some(&format!("{maven} -B test-compile")),
        ));
    }
    project.matching(pattern!(r"^(build|settings)\.gradle(\.kts)?$")).next().map(|_| {
        let gradle = wrapped("gradlew", "gradle");
        commands(&format!("{gradle} test"), Some(&format!("{gradle} testClasses")))
    })
}

fn make(project: &Project) -> Option<Proposal> {
    let name =
        ["GNUmakefile", "makefile", "Makefile"].into_iter().find(|name| project.has(name))?;
    let text = project.text(name);
    let rules = pattern!(r"(?m)^(\w[\w -]*):([^=]|$)").captures_iter(&text);
    let targets: Vec<&str> =
        rules.filter_map(|rule| rule.get(1)).flat_map(|names| names.as_str().split(' ')).collect();
    let target = ["test", "tests", "check"].into_iter().find(|target| targets.contains(target))?;
    Some(commands(&format!("make {target}"), None))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proposed(files: &[(&str, &str)]) -> Proposal {
        let names: Vec<String> = files.iter().map(|file| file.0.to_owned()).collect();
        propose(
            &|path| files.iter().find(|file| file.0 == path).map(|file| file.1.to_owned()),
            &names,
        )
    }

    #[test]
    fn each_manifest_gives_its_check() {
        let projects: [(&[(&str, &str)], &str); 8] = [
            (&[("Cargo.toml", "[workspace]\nmembers = ['a']")], "cargo test --workspace"),
            (
                &[("package.json", r#"{"scripts":{"test":"tape t"}}"#), ("yarn.lock", "")],
                "yarn test",
            ),
            (
                &[("pyproject.toml", "[tool.pytest]"), ("src/a.py", "")],
                "PYTHONPATH=src python3 -m pytest",
            ),
            (&[("tests/test_a.py", "class A(TestCase)")], "python3 -m unittest discover -s tests"),
            (&[("go.mod", ""), ("Cargo.toml", "")], "cargo test && go test ./..."),
            (&[("pom.xml", ""), ("mvnw", "")], "./mvnw -B test"),
            (&[("build.gradle.kts", "")], "gradle test"),
            (&[("Makefile", "test:=1\nlint check: all\n")], "make check"),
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
}
