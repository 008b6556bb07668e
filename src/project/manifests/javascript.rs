//! The commands of a JavaScript or TypeScript project, from its `package.json`.

use super::folder::{Attempt, Folder, Proposal};
use crate::board::pattern::pattern;
use serde_json::Value;

/// How a package manager is told each thing.
struct Manager {
    test: &'static str,
    run: &'static str,
    exec: &'static str,
    install: &'static str,
    /// Runs the script `test` of each package of a workspace.
    test_all: &'static str,
}

pub(super) fn node(folder: &Folder) -> Option<Proposal> {
    let Ok(manifest) = serde_json::from_str::<Value>(&folder.text("package.json")) else {
        // The first run then shows npm's own account of what is wrong with the file.
        let is_the_projects = folder.prefix.is_empty() && folder.has("package.json");
        return is_the_projects.then(|| Proposal::of("npm test"));
    };
    let Manager { test, run, exec, install, test_all } = manager(folder, &manifest);
    let is_workspace = !manifest["workspaces"].is_null() || folder.has("pnpm-workspace.yaml");
    let has_entries =
        |key: &&str| manifest[*key].as_object().is_some_and(|entries| !entries.is_empty());
    let needs_install = is_workspace || ["dependencies", "devDependencies"].iter().any(has_entries);
    let a_package_has_tests = || {
        let packages = folder.matching(pattern!(r"/package\.json$"));
        let mut packages = packages.filter_map(|it| serde_json::from_str(&folder.text(it)).ok());
        packages.any(|package: Value| script(&package, "test").is_some())
    };
    let other_name = ["test:unit", "test-unit", "unit", "tests"]
        .into_iter()
        .find(|it| script(&manifest, it).is_some());
    let check = match script(&manifest, "test") {
        // These watch for changes until they are told that nobody is there.
        Some(it) if pattern!(r"\b(react-scripts|craco|react-app-rewired) test").is_match(it) => {
            Some(format!("CI=true {test}"))
        }
        Some(_) => Some(test.into()),
        None if is_workspace && a_package_has_tests() => Some(test_all.into()),
        None => other_name.map(|name| format!("{run} {name}")),
    };
    let builds_first = folder.attempt == Attempt::Second && script(&manifest, "build").is_some();
    Some(Proposal {
        quick_check: quick_check(&manifest, exec).filter(|_| !builds_first),
        check: check
            .map(|check| if builds_first { format!("{run} build && {check}") } else { check }),
        setup: needs_install.then(|| install.to_owned()),
        ..Proposal::default()
    })
}

fn script<'a>(manifest: &'a Value, name: &str) -> Option<&'a str> {
    let script = manifest["scripts"][name].as_str().map(str::trim);
    script.filter(|script| !script.is_empty() && !script.contains("no test specified"))
}

fn manager(folder: &Folder, manifest: &Value) -> Manager {
    let named = manifest["packageManager"].as_str().unwrap_or_default();
    let is_locked = folder.has("pnpm-lock.yaml");
    if is_locked || folder.has("pnpm-workspace.yaml") || named.starts_with("pnpm@") {
        let install =
            if is_locked { "pnpm install --frozen-lockfile" } else { "pnpm install --no-lockfile" };
        Manager {
            test: "pnpm test",
            run: "pnpm run",
            exec: "pnpm exec",
            install,
            test_all: "pnpm -r test",
        }
    } else if folder.has("yarn.lock") {
        let is_modern = folder.has(".yarnrc.yml")
            || (named.starts_with("yarn@") && !named.starts_with("yarn@1."));
        let (install, test_all) = match is_modern {
            true => ("yarn install --immutable", "yarn workspaces foreach --all run test"),
            // Yarn 1 stops at a package that has no such script, and npm reads the same workspace.
            false => ("yarn install --frozen-lockfile", NPM_TEST_ALL),
        };
        Manager { test: "yarn test", run: "yarn run", exec: "yarn", install, test_all }
    } else if folder.has("bun.lock") || folder.has("bun.lockb") {
        let (install, test_all) = ("bun install --frozen-lockfile", "bun run --filter '*' test");
        Manager { test: "bun run test", run: "bun run", exec: "bun run", install, test_all }
    } else {
        let is_locked = folder.has("package-lock.json") || folder.has("npm-shrinkwrap.json");
        let install = if is_locked { "npm ci" } else { "npm install --no-package-lock" };
        Manager { test: "npm test", run: "npm run", exec: "npx", install, test_all: NPM_TEST_ALL }
    }
}

const NPM_TEST_ALL: &str = "npm test --workspaces --if-present";

/// Only for a test script that is nothing but the runner. Any other step or setting in it would be
/// lost.
fn quick_check(manifest: &Value, exec: &str) -> Option<String> {
    let script = script(manifest, "test").filter(|_| manifest["scripts"]["pretest"].is_null())?;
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
}
