//! A lenient run of a check goes on past failing tests, so that they can hide no other failure.
//!
//! Where a hook reaches the test runner, it turns off the options that stop at a failure, and makes
//! the runner exit with 0 if tests have failed. Whatever started the runner then goes on by itself.
//! For other runners, a chain such as `tests && lint` is taken past the step that fails.

use super::adapter::Hooks;
use crate::{
    board::pattern::pattern,
    project::words,
    worktree::reports::{Report, Request},
};
use anyhow::Result;
use std::{fs, os::unix::fs::PermissionsExt, path::Path};

/// The report in which hooks and steps note what they went past.
const NOTES: &str = "lenient";

/// Makes the hooks of a run lenient.
pub(super) fn hook_up(request: &mut Request) -> Result<()> {
    let mut hooks = Hooks(request);
    let bin = hooks.write(&[("lenient.cjs", include_str!("hooks/lenient.cjs"))])?.join("bin");
    fs::create_dir(&bin)?;
    for (program, manifest) in [("cargo", "Cargo.toml"), ("go", "go.mod")] {
        if hooks.has_files(&[manifest]) {
            fs::write(bin.join(program), include_str!("hooks/lenient.sh"))?;
            fs::set_permissions(bin.join(program), fs::Permissions::from_mode(0o755))?;
        }
    }
    hooks.prepend("PATH", bin, ":");
    hooks.prepend("MAVEN_OPTS", "-Dmaven.test.failure.ignore=true", " ");
    hooks.prepend("SPEC_OPTS", "--no-fail-fast", " ");
    Ok(())
}

/// The steps of a plain chain such as `lint && tests`. Any other command is one step.
pub fn steps(command: &str) -> Vec<&str> {
    let token = pattern!(r#"(?s)\\.|'[^']*'|"(?:\\.|[^"\\])*"|&&|\|\||[;\n(){}`#]"#);
    let (mut steps, mut start, mut depth) = (Vec::new(), 0, 0);
    for found in token.find_iter(command.trim_end()) {
        match found.as_str() {
            "(" | "{" => depth += 1,
            ")" | "}" => depth -= 1,
            "&&" if depth == 0 => {
                steps.push(&command[start..found.start()]);
                start = found.end();
            }
            "||" | ";" | "\n" | "`" | "#" if depth <= 0 => return vec![command],
            _ => {}
        }
    }
    steps.push(&command[start..]);
    steps
}

/// The script that runs `command`, notes which step fails, and goes on only after step `past`.
pub fn script(command: &str, past: Option<usize>) -> String {
    let steps = steps(command);
    let line = |(nth, step): (usize, &&str)| {
        // A step may set what later ones need, but the last may call `exit`.
        let (open, close) = if nth + 1 == steps.len() { ("(", ")") } else { ("{", "}") };
        let then = if past == Some(nth) { ":" } else { "exit $artel_code" };
        format!(
            "{open} :; {step}\n{close} || {{ artel_code=$?; echo {nth} $artel_code >>\"$ARTEL_RESULTS/{NOTES}\"; {then}; }}\n"
        )
    };
    steps.iter().enumerate().map(line).collect()
}

/// The command whose lenient run reports Cargo's tests as passed, without running them.
pub fn only_listing(command: &str) -> String {
    format!("export ARTEL_ONLY_LIST=1\n{command}")
}

/// What a lenient run went past, or stopped at.
pub struct Notes {
    /// Whether a runner exited with 0 although its tests failed.
    pub has_excused: bool,
    /// The index and the exit code of each step that failed.
    pub failed_steps: Vec<(usize, i32)>,
}

impl Notes {
    pub fn of(reports: &[Report]) -> Notes {
        let notes = reports.iter().filter(|it| it.name == NOTES).flat_map(|it| it.text.lines());
        let step = |line: &str| {
            let (nth, code) = line.split_once(' ')?;
            nth.parse().ok().zip(code.parse().ok())
        };
        Notes {
            has_excused: notes.clone().any(|line| line == "excused"),
            failed_steps: notes.filter_map(step).collect(),
        }
    }
}

/// Whether a step that failed with its tests may have left something undone. It may, unless it is
/// the test runner itself, or a shell script in `tree` that starts nothing else.
pub fn may_have_stopped_early(step: &str, tree: &Path) -> bool {
    let script = |word: &str| {
        let text = fs::read_to_string(tree.join(word)).ok()?;
        (word.ends_with(".sh")
            || pattern!(r"^#!.*\b(ba|da|z)?sh\b").is_match(&text)
            || pattern!(r"^\s*(ba|da|z)?sh ").is_match(step))
        .then_some(text)
    };
    let starts_others = pattern!(
        r"(?x) (^|[\s/]) (make|npm|pnpm|yarn|bun|turbo|nx|tox|nox|just|task|rake|composer|gradlew?|mvnw?|cargo) (\s|$)
        | fail-?fast | --bail | --stop-on | --maxfail"
    );
    let may_stop = |text: &str| {
        let is_command =
            |line: &&str| !pattern!(r"^\s*(#|$|set |export |cd [^&;]*$)").is_match(line);
        let lines = Vec::from_iter(text.lines().filter(is_command));
        // A script that reports its own tests is the runner. Only what follows them is in doubt.
        let report = pattern!(r#"not ok|['"]not ['"]|<failure|\b1\.\.[\d$%"]"#);
        let closing =
            pattern!(r"^[\s;)}]*((fi|done|esac|else|exit|echo|printf|test|return)\b|\[ |\w+=|$)");
        match lines.iter().rposition(|line| report.is_match(line)) {
            Some(at) => lines[at + 1..].iter().any(|line| !closing.is_match(line)),
            None => lines.len() > 1 || text.contains(';') || text.contains("&&"),
        }
    };
    let scripts = Vec::from_iter(words(step).filter_map(script));
    let mut texts = scripts.iter().map(String::as_str).chain([step]);
    texts.any(|text| starts_others.is_match(text) || may_stop(text))
}
