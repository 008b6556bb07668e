//! `init` tries the commands that it proposes, in a fresh lab, and says what is missing if they fail.

use super::{Context, failed_check::excerpt};
use crate::{
    board::{
        config::Config,
        ids::{Oid, listed},
        pattern::pattern,
        span::Span,
    },
    git::Git,
    mutation::runs::{checked::Checked, checker::Checker},
    worktree::sandbox::SandboxMode,
};
use anyhow::Result;
use serde::Serialize;
use std::{collections::BTreeSet, fs};

/// The longest that `setup`, `build` or the check may take in this run.
const STEP_TIME: Span = Span::minutes(10);
const NAMES_SHOWN: usize = 5;

/// What came of trying the commands. The best comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    Green,
    /// The tests ran, and some failed.
    Red,
    Unfinished,
    /// No test is known to have run.
    CannotRun,
}

#[derive(Debug, Serialize)]
pub struct FirstRun {
    pub ending: Ending,
    /// The run's summary, and unless it is green, the end of its output.
    pub output: String,
    /// Each thing that seems to be missing, with its cure.
    pub missing: Vec<String>,
}

pub(super) fn try_commands(
    cx: &Context,
    config: &Config,
    check: &str,
    commit: &Oid,
) -> Result<FirstRun> {
    let config = Config { check_timeout: STEP_TIME, ..config.clone() };
    let labs = cx.worktrees().labs(&config, Some(1))?;
    let folder = &labs.folders[0];
    // The gate runs unbroken tests unconfined too, and `doctor` tries the sandbox.
    let tried = Checker::open(&labs, folder, commit, SandboxMode::Off).and_then(|mut lab| {
        let checked = lab.check_afresh(commit, check)?;
        Ok((checked, lab.changed_files()?))
    });
    labs.pool.remove_lab(folder)?;
    let (checked, left_behind) = tried?;
    let ending = match checked.green {
        true => Ending::Green,
        false if checked.stop.is_some() => Ending::Unfinished,
        false if checked.results.total().passed > 0 => Ending::Red,
        false => Ending::CannotRun,
    };
    let mut missing = if checked.green { Vec::new() } else { lacking(cx, &checked) };
    if !left_behind.is_empty() {
        let files = listed(left_behind.iter().take(NAMES_SHOWN));
        missing.push(format!(
            "the commands change or leave {files}, and `submit` wants a clean tree: commit a .gitignore for what is generated"
        ));
    }
    let output = if checked.green { checked.run.summary.clone() } else { excerpt(&checked) };
    Ok(FirstRun { ending, output, missing })
}

/// What a failed run's output, and the owner's checkout, suggest that a fresh checkout lacks.
fn lacking(cx: &Context, checked: &Checked) -> Vec<String> {
    let log = String::from_utf8_lossy(&fs::read(&checked.log).unwrap_or_default()).into_owned();
    let names = |pattern: &regex::Regex| {
        let found = pattern.captures_iter(&log).filter_map(|it| it.iter().skip(1).flatten().next());
        listed(BTreeSet::from_iter(found.map(|name| name.as_str())).into_iter().take(NAMES_SHOWN))
    };
    let programs = names(pattern!(r"(?m): ([\w./+-]+): (?:command )?not found$"));
    let packages = names(pattern!(
        r"No module named '?([\w.]+)|Cannot find (?:module|package) '([^'./][^']*)'|cannot load such file -- (\S+)|Could not find gem '([\w-]+)|Could NOT find (\w+)|fatal error: (\S+\.h(?:pp)?): No such"
    ));
    let mut ignored = Git::at(cx.store.repo.home()).ignored().unwrap_or_default();
    ignored.retain(|path| pattern!(r"(^|/)\.env(\.\w+)?$").is_match(path));
    let ignored =
        Vec::from_iter(ignored.iter().filter_map(|it| shlex::try_quote(it).ok())).join(" ");
    let no_host = pattern!(
        r"(?i)(could not|couldn't|unable to) resolve host|Name or service not known|failure in name resolution|\b(ENOTFOUND|EAI_AGAIN)\b|: no such host"
    );
    let causes = [
        (
            !programs.is_empty(),
            format!("{programs} was not found: install it, or put it on the PATH"),
        ),
        (
            !packages.is_empty(),
            format!(
                "{packages} is not installed in a fresh checkout: git artel config setup 'COMMAND'"
            ),
        ),
        (
            !ignored.is_empty(),
            format!(
                "a fresh checkout has no {ignored}; if the tests need it: git artel config copy {ignored}"
            ),
        ),
        (
            no_host.is_match(&log),
            "a host was not found: the commands need a network that reaches it".into(),
        ),
        (
            pattern!(r"ECONNREFUSED|[Cc]onnection refused").is_match(&log),
            "a connection was refused: start the service that the tests need, such as a database"
                .into(),
        ),
    ];
    causes.into_iter().filter_map(|(is_seen, text)| is_seen.then_some(text)).collect()
}
