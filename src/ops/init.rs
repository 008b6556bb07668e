//! `init` creates the board and installs the gate, and `config` reads and changes the board's
//! settings.

use super::{
    Context,
    gate::hooks::{self, Gate},
    retarget::{UnseenWork, retarget},
    signers,
};
use crate::{
    board::{Board, config::Config, ids::Oid, settings::Configure},
    git::Git,
    mutation::change::is_file_of_tests,
    project::manifest::{self, Proposal},
    refuse,
    store::NOTES_GLOB,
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
}

#[derive(Debug, Serialize)]
pub struct Initialised {
    /// False if the board was there already.
    pub created: bool,
    pub config: Config,
    pub gate: Gate,
    /// Whether the target seems to have any tests yet.
    pub has_tests: bool,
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
    let mut created = false;
    if !cx.store.has_board()? {
        let mut config = propose(cx, choices)?;
        commands.clone().try_for_each(|(key, words)| config.set(key, &words))?;
        created = cx.store.create(&cx.me, &config)?;
    }
    if let Some(branch) = &choices.target {
        configure(cx, "target", std::slice::from_ref(branch))?;
    }
    commands.into_iter().try_for_each(|(key, words)| configure(cx, key, &words).map(drop))?;
    let config = Config::clone(&*cx.store.board()?.config()?);
    let has_tests = has_tests(cx, &config)?;
    Ok(Initialised { created, config, gate: set_up(cx)?, has_tests })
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

/// Does the setup that each clone needs: it shows evidence notes in `git log`, and installs the
/// gate.
pub(super) fn set_up(cx: &Context) -> Result<Gate> {
    cx.git().add_setting("notes.displayRef", NOTES_GLOB)?;
    hooks::install(cx)
}

fn propose(cx: &Context, choices: &Choices) -> Result<Config> {
    let Some(target) = choices.target.clone().or(cx.git().branch()?) else {
        refuse!(
            Usage,
            "no branch is checked out, so the target is unknown",
            "name it: git artel init --target BRANCH"
        );
    };
    let found = propose_commands(&cx.git(), &cx.target().tip_of(&target)?)?;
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
pub(super) fn propose_commands(git: &Git, commit: &Oid) -> Result<Proposal> {
    let files = git.files(commit, "")?;
    let read = |path: &str| {
        let blob: &Oid = files.iter().find(|(file, _)| file == path).map(|(_, entry)| &entry.id)?;
        let bytes = git.small_blobs([blob], MANIFEST_BYTES).ok()?.remove(blob)?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    };
    Ok(manifest::propose(&read, &files.iter().map(|(file, _)| file.clone()).collect::<Vec<_>>()))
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
