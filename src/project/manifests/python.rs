//! The commands of a Python project: its test runner, and the environment to run that in.

use super::folder::{Attempt, Folder, Proposal, quoted};
use crate::board::pattern::pattern;
use serde_json::Value;

const MANIFESTS: [&str; 7] = [
    "pyproject.toml",
    "setup.cfg",
    "setup.py",
    "tox.ini",
    "pytest.ini",
    "requirements.txt",
    "requirements-dev.txt",
];
/// What projects call the extra, the group or the file with their tests' packages, likeliest first.
const TEST_NAMES: [&str; 4] = ["test", "tests", "testing", "dev"];

pub(super) fn python(folder: &Folder) -> Option<Proposal> {
    // A `pyproject.toml` may hold only a linter's settings for the packages below it.
    let is_only_above = folder.has_any(pattern!(r"/pyproject\.toml$"))
        && !["setup.py", "setup.cfg", "pytest.ini", "tox.ini", "uv.lock"]
            .iter()
            .any(|it| folder.has(it))
        && !pattern!(r"(?m)^\[(project|build-system|tool\.(pytest|poetry))")
            .is_match(&folder.text("pyproject.toml"));
    let is_package = MANIFESTS.iter().any(|name| folder.has(name)) && !is_only_above;
    let has_test_folder = folder.has_any(pattern!(r"^(tests?/)?(test[^/]*|[^/]*_test)\.py$"));
    let is_other =
        ["Cargo.toml", "package.json", "go.mod", "pom.xml", "CMakeLists.txt", "meson.build"];
    let is_script = has_test_folder && !is_other.iter().any(|name| folder.has(name));
    (is_package || is_script).then(|| commands(folder))?
}

/// For a repository in which nothing else was found.
pub(super) fn without_manifest(root: &Folder) -> Option<Proposal> {
    let is_other =
        ["Cargo.toml", "package.json", "go.mod", "pom.xml"].iter().any(|it| root.has(it));
    commands(root).filter(|_| !is_other)
}

fn commands(folder: &Folder) -> Option<Proposal> {
    let tests = Vec::from_iter(folder.matching(pattern!(r"(^|/)(test[^/]*|[^/]*_test)\.py$")));
    let names_pytest = folder.has("pytest.ini")
        || MANIFESTS.iter().any(|name| folder.text(name).contains("pytest"));
    if !names_pytest && tests.is_empty() {
        return None;
    }
    let samples = Vec::from_iter(tests.iter().take(20).map(|test| folder.text(test)));
    let uses_pytest = names_pytest
        || folder.has_any(pattern!(r"(^|/)conftest\.py$"))
        || samples.iter().any(|test| pattern!(r"(?m)^(import|from) pytest\b").is_match(test))
        || !samples.iter().any(|test| test.contains("TestCase"));
    let runner = if uses_pytest {
        "-m pytest".to_owned()
    } else if folder.has("manage.py") {
        "manage.py test".to_owned()
    } else {
        // Discovery does not enter a folder that is not a package.
        let is_plain = |name: &&str| {
            tests.iter().any(|test| test.starts_with(&format!("{name}/")))
                && !folder.has(&format!("{name}/__init__.py"))
        };
        match ["tests", "test"].into_iter().find(is_plain) {
            Some(name) => format!("-m unittest discover -s {name}"),
            None => "-m unittest".to_owned(),
        }
    };
    let (python, setup) = environment(folder, uses_pytest);
    Some(Proposal { setup, ..Proposal::of(format!("{python} {runner}")) })
}

/// The command that runs Python, and the one that installs its packages.
fn environment(folder: &Folder, uses_pytest: bool) -> (String, Option<String>) {
    let manifest: Value = toml::from_str(&folder.text("pyproject.toml")).unwrap_or_default();
    let named_in = |table: &Value| TEST_NAMES.into_iter().find(|name| !table[name].is_null());
    let group = named_in(&manifest["dependency-groups"]);
    let in_setup = |name: &&str| {
        let text = folder.text("setup.py") + &folder.text("setup.cfg");
        let is_key = |form: &str| text.contains(&form.replace('N', name));
        text.contains("extras_require") && ["'N':", "\"N\":", "\nN ="].into_iter().any(is_key)
    };
    let extra = named_in(&manifest["project"]["optional-dependencies"])
        .or_else(|| TEST_NAMES.into_iter().find(in_setup));
    let option =
        |flag: &str, name: Option<&str>| name.map(|it| format!(" {flag} {it}")).unwrap_or_default();
    if folder.has("uv.lock") {
        let members =
            if manifest["tool"]["uv"]["workspace"].is_null() { "" } else { " --all-packages" };
        let (group, extra) =
            (option("--group", group.filter(|it| *it != "dev")), option("--extra", extra));
        return (
            "uv run --frozen python".into(),
            Some(format!("uv sync --frozen{members}{group}{extra}")),
        );
    }
    if folder.has("poetry.lock") {
        return ("poetry run python".into(), Some("poetry install".into()));
    }
    if folder.attempt == Attempt::First {
        // With no environment of the tree's own, a `src` layout would import an installed copy.
        let is_in_src = !folder.has("src/__init__.py") && folder.has_any(pattern!(r"^src/.*\.py$"));
        return (if is_in_src { "PYTHONPATH=src python3" } else { "python3" }.into(), None);
    }
    let mut wanted = Vec::new();
    let is_installable = folder.has("setup.py")
        || ["project", "build-system"].iter().any(|it| !manifest[it].is_null());
    wanted.extend(
        is_installable.then(|| extra.map_or("-e .".into(), |extra| format!("-e '.[{extra}]'"))),
    );
    wanted.extend(group.map(|group| format!("--group {group}")));
    let lists = Vec::from_iter(folder.matching(pattern!(
        r"^((requirements|tests?)/)?[\w.-]*requirements[\w.-]*\.txt$|^requirements/[\w.-]+\.txt$"
    )));
    let for_tests =
        ["test", "dev"].iter().find_map(|word| lists.iter().find(|it| it.contains(word)));
    let lists = lists.iter().filter(|it| **it == "requirements.txt").chain(for_tests);
    wanted.extend(lists.map(|list| format!("-r {}", quoted(list))));
    wanted.extend(uses_pytest.then(|| "pytest".into()));
    // Groups need pip 25.1.
    let pip = if group.is_some() { " && .venv/bin/pip install -qU pip" } else { "" };
    let install =
        (!wanted.is_empty()).then(|| format!(" && .venv/bin/pip install -q {}", wanted.join(" ")));
    let setup = format!(
        "python3 -m venv .venv && echo '*' >.venv/.gitignore{pip}{}",
        install.unwrap_or_default()
    );
    (".venv/bin/python".into(), Some(setup))
}
