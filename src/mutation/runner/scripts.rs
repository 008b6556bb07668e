//! The scripts that a check's command executes.

use super::pattern;

/// Whether the shell command `check` executes the script at `path`, as `sh run-tests.sh` and
/// `./check` do, as against handing the file to a runner.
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

/// The file that one simple command executes.
fn script(words: &[&str]) -> Option<String> {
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
            "-m" | "--test" => return None,
            "-c" | "-ec" | "-lc" => {
                return script(&arguments.next()?.split_whitespace().collect::<Vec<_>>());
            }
            "-o" | "-eo" | "-euo" | "-r" | "--require" | "--import" | "-W" | "-X" => {
                arguments.next();
            }
            flag if flag.starts_with('-') => {}
            file => return Some(file.to_owned()),
        }
    }
    None
}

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
