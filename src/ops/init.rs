//! `init` creates the board and installs the gate, and `config` reads and changes the board's
//! settings.

use super::{
    Context,
    first_run::{Ending, FirstRun, try_commands},
    gate::hooks::{self, Gate},
    retarget::{UnseenWork, retarget},
    signers,
    task_branches::require_room_for_branches,
    verdict_notes,
};
use crate::{
    board::{Board, config::Config, ids::Oid, refusal::Refusal, settings::Configure},
    discussion::{
        language::Language,
        spec::{Angle, angle_name},
    },
    git::Git,
    mutation::change::is_file_of_tests,
    project::manifests::{self, Attempt, Proposal},
    refuse,
};
use anyhow::Result;
use serde::Serialize;

const MANIFEST_BYTES: usize = 4 << 20;

/// The settings that were given as options of `init`.
#[derive(Debug, Default)]
pub struct Choices {
    pub target: Option<String>,
    pub check: Option<String>,
    pub gate: Option<String>,
    /// Whether to leave the proposed commands untried.
    pub no_run: bool,
}

#[derive(Debug, Serialize)]
pub struct Initialised {
    /// False if the board was there already.
    pub created: bool,
    pub config: Config,
    pub gate: Gate,
    /// Whether the target seems to have any tests yet.
    pub has_tests: bool,
    /// The run of the proposed commands, if there was one.
    pub first_run: Option<FirstRun>,
    /// What keeps any task from starting, with its cure.
    pub obstacle: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Setting {
    pub key: String,
    pub value: serde_json::Value,
    #[serde(skip)]
    pub words: Vec<String>,
}

/// Creates the board. If there is one already, it only applies `choices` and repairs this clone's
/// setup.
pub fn init(cx: &Context, choices: &Choices) -> Result<Initialised> {
    cx.require_owner("init")?;
    let commands = [("check", &choices.check), ("gate", &choices.gate)];
    let commands =
        commands.into_iter().filter_map(|(key, command)| Some((key, [command.clone()?])));
    let (mut created, mut first_run) = (false, None);
    if !cx.store.has_board()? {
        let mut config = propose(cx, choices, Attempt::First)?;
        if choices.check.is_none() && !choices.no_run && has_tests(cx, &config)? {
            (config, first_run) = best_of_two(cx, config, propose(cx, choices, Attempt::Second)?)?;
        }
        commands.clone().try_for_each(|(key, words)| config.set(key, &words))?;
        created = cx.store.create(&cx.me, &config)?;
    }
    if let Some(branch) = &choices.target {
        configure(cx, "target", std::slice::from_ref(branch))?;
    }
    commands.into_iter().try_for_each(|(key, words)| configure(cx, key, &words).map(drop))?;
    let config = Config::clone(&*cx.store.board()?.config()?);
    let has_tests = has_tests(cx, &config)?;
    cx.worktrees().reconnect()?;
    let obstacle = require_room_for_branches(cx, None).err().map(|error| Refusal::of(&error));
    let obstacle = obstacle.map(|Refusal { message, hint, .. }| format!("{message}; {hint}"));
    Ok(Initialised { created, config, gate: set_up(cx)?, has_tests, first_run, obstacle })
}

/// Tries the first proposal, and the second if that is not green. Returns the one that did better.
fn best_of_two(cx: &Context, first: Config, second: Config) -> Result<(Config, Option<FirstRun>)> {
    let tip = cx.target().tip_of(&first.target)?;
    let run = |config: &Config| {
        let tried = config.check.as_ref().map(|check| try_commands(cx, config, check, &tip));
        // The board is of use even where no lab can be made, as in a client's sandbox.
        tried?.inspect_err(|error| tracing::warn!("the check was not tried: {error:#}")).ok()
    };
    let Some(of_first) = run(&first) else { return Ok((first, None)) };
    let has_failed = matches!(of_first.ending, Ending::Red | Ending::CannotRun);
    let of_second = (has_failed && second != first).then(|| run(&second)).flatten();
    Ok(match of_second.filter(|it| it.ending < of_first.ending) {
        Some(of_second) => (second, Some(of_second)),
        None => (first, Some(of_first)),
    })
}

/// Whether the target has a file of tests, or a Rust file with tests of its own.
pub(super) fn has_tests(cx: &Context, config: &Config) -> Result<bool> {
    let Ok(tip) = cx.target().tip_of(&config.target) else { return Ok(true) };
    let (git, paths) = (cx.git(), config.paths()?);
    let files = git.files(&tip, "")?;
    if files.iter().any(|(path, _)| is_file_of_tests(path, &paths)) {
        return Ok(true);
    }
    let rust = files.iter().filter(|(path, _)| path.ends_with(".rs")).map(|(_, entry)| &entry.id);
    let has_test = |bytes: &Vec<u8>| String::from_utf8_lossy(bytes).contains("test]");
    Ok(git.small_blobs(rust, MANIFEST_BYTES)?.values().any(has_test))
}

/// Does the setup that each clone needs: it shows verdicts in `git log`, and installs the
/// gate.
pub(super) fn set_up(cx: &Context) -> Result<Gate> {
    verdict_notes::show_in_log(cx)?;
    verdict_notes::refresh(cx);
    hooks::install(cx)
}

fn propose(cx: &Context, choices: &Choices, attempt: Attempt) -> Result<Config> {
    let Some(target) = choices.target.clone().or(cx.git().branch()?) else {
        refuse!(
            Usage,
            "no branch is checked out, so the target is unknown",
            "name it: git artel init --target BRANCH"
        );
    };
    let found = propose_commands(&cx.git(), &cx.target().tip_of(&target)?, attempt)?;
    // The other proposed commands go with the proposed check, and may not fit a different one.
    let fits = choices.check.is_none() || choices.check == found.check;
    Ok(Config {
        target,
        check: found.check,
        quick_check: found.quick_check.filter(|_| fits),
        build: found.build.filter(|_| fits),
        setup: found.setup.filter(|_| fits),
        check_slots: found.has_containers.into(),
        ..Config::default()
    })
}

/// The test and build commands that the manifests in `commit` suggest.
pub(super) fn propose_commands(git: &Git, commit: &Oid, attempt: Attempt) -> Result<Proposal> {
    let files = git.files(commit, "")?;
    let read = |path: &str| {
        let blob: &Oid = files.iter().find(|(file, _)| file == path).map(|(_, entry)| &entry.id)?;
        let bytes = git.small_blobs([blob], MANIFEST_BYTES).ok()?.remove(blob)?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    };
    Ok(manifests::propose(
        &read,
        &Vec::from_iter(files.iter().map(|(file, _)| file.clone())),
        attempt,
    ))
}

/// The words of the setting `guarded`, with each glob read as a scope is, and each angle checked.
fn guards(cx: &Context, words: &[String]) -> Result<Vec<String>> {
    let mut guards = Vec::new();
    for word in words {
        let Some((globs, angles)) = word.rsplit_once('=') else {
            guards.push(word.clone());
            continue;
        };
        let name =
            |word| Ok(Angle::built_in(angle_name(word)?, Language::English)?.name.to_string());
        let angles = angles.split(',').map(name).collect::<Result<Vec<_>>>()?.join(",");
        let globs = cx.typed_globs().parse(&[globs.into()])?;
        guards.extend(globs.iter().map(|glob| format!("{glob}={angles}")));
    }
    Ok(guards)
}

/// Changes a setting. Empty `words` restore its default.
pub fn configure(cx: &Context, key: &str, words: &[String]) -> Result<Setting> {
    match (key, words) {
        ("target", [branch]) if *branch == cx.store.board()?.config()?.target => {}
        ("target", [branch]) => drop(retarget(cx, Some(branch), UnseenWork::Carry)?),
        ("target", _) => {
            refuse!(Usage, "the target is one branch", "name it: git artel config target BRANCH")
        }
        ("tests" | "docs" | "registries", _) => {
            let globs: Vec<String> =
                cx.typed_globs().parse(words)?.iter().map(ToString::to_string).collect();
            cx.act(Configure { key, words: &globs })?;
        }
        ("copy" | "generated", _) => {
            cx.act(Configure { key, words: &cx.typed_globs().split(words) })?
        }
        ("guarded", _) => cx.act(Configure { key, words: &guards(cx, words)? })?,
        ("signers", _) => signers::set(cx, |_| Ok(words.to_vec()))?,
        _ => cx.act(Configure { key, words })?,
    }
    setting(&cx.store.board()?, key)
}

pub fn setting(board: &Board, key: &str) -> Result<Setting> {
    let config = board.config()?;
    Ok(Setting {
        key: key.into(),
        words: config.get(key)?,
        value: serde_json::to_value(&*config)?[key].take(),
    })
}
