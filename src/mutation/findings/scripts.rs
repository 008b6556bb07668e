//! Works out which of the project's scripts a check (the test command) runs. Such a script counts
//! as the test runner's configuration, and not as code to put faults into.

use crate::{
    board::{ids::Oid, pattern::pattern},
    git::Git,
    mutation::supplied::text_at,
};
use anyhow::Result;
use serde_json::Value;

/// Returns a predicate on paths: whether `check` runs that file as a script, directly or through a
/// test script of `package.json`. `package.json` is read once, at `commit`.
pub(in crate::mutation) fn script_predicate(
    git: &Git,
    commit: &Oid,
    check: &str,
) -> Result<impl Fn(&str) -> bool + use<>> {
    let package = text_at(git, commit, "package.json")?.unwrap_or_default();
    let package: Value =
        serde_json::from_str(package.trim_start_matches('\u{feff}')).unwrap_or_default();
    let scripts = package["scripts"].as_object().into_iter().flatten();
    let tests = scripts.filter(|(name, _)| pattern!(r"^(pre)?test").is_match(name));
    let commands: Vec<String> =
        tests.filter_map(|it| it.1.as_str()).chain([check]).map(Into::into).collect();
    Ok(move |path: &str| commands.iter().any(|command| runs_file(command, path)))
}

/// Whether the shell command `check` runs the file at `path` as a script, as `sh run-tests.sh` and
/// `./check` do. `pytest x.py` does not: it only hands `x.py` to a test runner.
pub fn runs_file(check: &str, path: &str) -> bool {
    let mut folder = String::new();
    check.split(['\n', ';', '&', '|', '(', ')']).any(|command| {
        let words = shlex::split(command).unwrap_or_else(|| {
            let words = command.split_whitespace();
            words.map(|word| word.trim_matches(['"', '\'']).to_owned()).collect()
        });
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        if let ["cd", to] = words[..] {
            folder = joined(&folder, to);
        }
        script(&words).is_some_and(|script| joined(&folder, &script) == path)
    })
}

/// The file that one simple command runs as a script.
fn script(words: &[&str]) -> Option<String> {
    // Words that may stand before the program: assignments, wrappers such as `timeout 60` or `uv
    // run` with their options, and the shell's keywords.
    let wrapper = pattern!(
        r"^(\w+=.*|-.*|\d+[smh]?|env|exec|time|nice|timeout|command|npx|uv|poetry|run|if|then|do|!|\{)$"
    );
    let interpreter =
        pattern!(r"^(\S*/)?((ba|da|z|k)?sh|source|\.|python[\d.]*|node|tsx|ts-node|ruby|perl)$");
    let start = words.iter().position(|word| !wrapper.is_match(word))?;
    let (program, arguments) = (words[start], &words[start + 1..]);
    if !interpreter.is_match(program) {
        return program.contains('/').then(|| program.to_owned());
    }
    let mut arguments = arguments.iter();
    while let Some(argument) = arguments.next() {
        match *argument {
            // The files that follow go to a module or a test runner: `python -m`, `node --test`.
            "-m" | "--test" => return None,
            // The next word is itself a command, as in `sh -c`.
            "-c" | "-ec" | "-lc" => {
                return script(&arguments.next()?.split_whitespace().collect::<Vec<_>>());
            }
            // These take a value, which is not the script, as in `bash -o pipefail`.
            "-o" | "-eo" | "-euo" | "-r" | "--require" | "--import" | "-W" | "-X" => {
                arguments.next();
            }
            flag if flag.starts_with('-') => {}
            file => return Some(file.to_owned()),
        }
    }
    None
}

/// Joins two paths and resolves `.` and `..`, without touching the file system.
fn joined(folder: &str, path: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => {
                parts.truncate(parts.len() - 1)
            }
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
