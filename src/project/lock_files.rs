//! Says how to settle a conflict in the lock file of a package manager: take the base's version, and
//! have the tool add what the task needs. `board::lock_files` says which files those are.

use super::file_name;
use crate::board::lock_files::is_lock_file;

/// Stands for a package's name in a command that upgrades everything unless it is given one.
const PACKAGE: &str = "PACKAGE";

/// Whether there are files, and each is a lock file.
pub fn are_all_lock_files(files: &[String]) -> bool {
    !files.is_empty() && files.iter().all(|file| is_lock_file(file))
}

/// What to do about the lock files among these when a rebase stops at them, if there are any.
pub fn advice_among(files: &[String]) -> Option<String> {
    let locks = Vec::from_iter(files.iter().filter(|file| is_lock_file(file)));
    let paths = shlex::try_join(locks.iter().map(|file| file.as_str())).ok()?;
    let mut steps: Vec<String> = Vec::new();
    for step in locks.iter().map(|file| step_for(file)) {
        steps.extend((!steps.contains(&step)).then_some(step));
    }
    let steps = Some(steps.join(", and ")).filter(|steps| !steps.is_empty())?;
    let first = if are_all_lock_files(files) { "" } else { "resolve the other files first, " };
    // In a rebase, "ours" is the side that is being rebased onto.
    Some(format!(
        "merge no lock file by hand: when the rebase stops, {first}take the base's version with `git checkout --ours -- {paths}`, {steps}; then run `git add -- {paths}` and `git rebase --continue`"
    ))
}

fn step_for(path: &str) -> String {
    let name = file_name(path);
    let Some(command) = command_for(name) else {
        return format!(
            "generate {path} again with the tool that wrote it, upgrading nothing else"
        );
    };
    let folder = path[..path.len() - name.len()].trim_end_matches('/');
    let place = if folder.is_empty() { String::new() } else { format!(" in {folder}") };
    let remark = match name {
        _ if command.contains(PACKAGE) => " for each package that the task adds or changes",
        "poetry.lock" => " (before Poetry 2, with `--no-update`)",
        _ => "",
    };
    format!("run `{command}`{place}{remark}")
}

/// The command that brings a lock file in line with its manifest, and keeps the other versions.
fn command_for(name: &str) -> Option<&'static str> {
    Some(match name {
        "package-lock.json" | "npm-shrinkwrap.json" => "npm install --package-lock-only",
        "yarn.lock" => "yarn install",
        "pnpm-lock.yaml" => "pnpm install --lockfile-only",
        "bun.lock" | "bun.lockb" => "bun install",
        "deno.lock" => "deno install",
        "Cargo.lock" => "cargo update --workspace",
        "go.sum" => "go mod tidy",
        "poetry.lock" => "poetry lock",
        "uv.lock" => "uv lock",
        "pdm.lock" => "pdm lock --update-reuse",
        "Pipfile.lock" => "pipenv upgrade PACKAGE",
        "Gemfile.lock" => "bundle lock",
        "composer.lock" => "composer update PACKAGE",
        "gradle.lockfile" => "gradle dependencies --update-locks GROUP:PACKAGE",
        "packages.lock.json" => "dotnet restore",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::board::tests::words;

    #[test]
    fn each_lock_file_is_generated_by_its_own_tool_in_its_own_folder() {
        let files = words(&["Cargo.lock", "my app/composer.lock", "odd.lock"]);
        assert_eq!(
            advice_among(&files).unwrap(),
            "merge no lock file by hand: when the rebase stops, take the base's version with \
             `git checkout --ours -- Cargo.lock 'my app/composer.lock' odd.lock`, \
             run `cargo update --workspace`, and run `composer update PACKAGE` in my app for each \
             package that the task adds or changes, and generate odd.lock again with the tool that \
             wrote it, upgrading nothing else; then run \
             `git add -- Cargo.lock 'my app/composer.lock' odd.lock` and `git rebase --continue`"
        );
    }

    #[test]
    fn a_mixed_conflict_gets_advice_on_its_lock_files_alone() {
        let mixed = words(&["go.mod", "go.sum"]);
        assert!(!are_all_lock_files(&mixed));
        let advice = advice_among(&mixed).unwrap();
        assert!(advice.contains("other files first") && advice.contains("--ours -- go.sum`"));
        assert_eq!(advice_among(&words(&["go.mod", "screen-lock.json"])), None);
        assert!(!are_all_lock_files(&[]));
    }
}
