//! The gate outside a clone: a remote's `pre-receive` hook, and `gate RANGE` in CI. Neither knows
//! who is pushing, so both decide from the board alone and apply the strict rule.

use super::{
    Passed, describe_move,
    hooks::{self, Gate},
};
use crate::{
    board::{
        Board, gate,
        gate::{Arrival, Move, Policy},
        ids::{Name, Oid},
        journal,
        ref_names::{ref_key, ref_name},
    },
    git::{Repo, hooks::Hook, refs::branch_ref},
    ops::Context,
    process::file::replace_with_mode,
    refuse,
    store::{BOARD_REF, NOTES_GLOB, OWNER_KEY, Store},
};
use anyhow::{Context as _, Result};
use serde::Serialize;
use std::{collections::BTreeSet, fs};

const ARTEL_REFS: &str = "refs/artel/";

/// One line of `pre-receive`'s input. Git moves the ref only if it still is at `old`.
pub struct Update {
    old: Option<Oid>,
    new: Option<Oid>,
    name: String,
}

impl std::str::FromStr for Update {
    type Err = anyhow::Error;
    fn from_str(line: &str) -> Result<Update> {
        let id = |text: &str| anyhow::Ok(Some(text.parse::<Oid>()?).filter(|id| !id.is_zero()));
        match line.splitn(3, ' ').collect::<Vec<_>>()[..] {
            [old, new, name] => Ok(Update { old: id(old)?, new: id(new)?, name: name.into() }),
            _ => anyhow::bail!("{line:?} is not OLD NEW REF"),
        }
    }
}

/// A board's ref on the server, and its tip.
struct HostedBoard {
    name: String,
    tip: Oid,
}

impl HostedBoard {
    /// The board that the ref `name` holds, if it holds one. With the setting `namespace`, a board
    /// is a branch, and is recognised by its name, its settings file, and the trailer that artel
    /// puts in every commit.
    fn recognise(repo: &Repo, name: &str, tip: &Oid) -> Result<Option<HostedBoard>> {
        let mut is_board = name == BOARD_REF;
        if name.starts_with("refs/heads/") && name.ends_with("/board") {
            is_board = !journal::trailers(&repo.commit(tip)?.message).nonce.is_empty()
                && repo.is_folder(tip, Board::CONFIG)?.is_some();
        }
        Ok(is_board.then(|| HostedBoard { name: name.into(), tip: tip.clone() }))
    }

    fn find(repo: &Repo) -> Result<Option<HostedBoard>> {
        let tips = repo.tips(BOARD_REF)?.into_iter().chain(repo.tips("refs/heads/**/board")?);
        let mut boards =
            tips.filter_map(|(name, tip)| HostedBoard::recognise(repo, &name, &tip).transpose());
        boards.next().transpose()
    }

    fn folder(&self) -> &str {
        self.name.trim_end_matches("board")
    }
}

/// The name that this ref of the server has in a clone, if it is one of artel's.
fn artel_ref(hosted: Option<&HostedBoard>, name: &str) -> Option<String> {
    let namespace = hosted.map(|hosted| hosted.folder().trim_end_matches('/'));
    Some(ref_name(None, &ref_key(None, name).or_else(|| ref_key(Some(namespace?), name))?))
}

/// Accepts or refuses a whole push. After an error that is not a refusal, the hook's shell script
/// decides, from the list that `remember_guarded` writes.
pub fn receive(server: &Store, updates: &[Update]) -> Result<Passed> {
    let (repo, _scratch) = server.repo.with_quarantine(&[OWNER_KEY])?;
    let store = &Store::on(repo);
    let mut hosted = HostedBoard::find(&server.repo)?;
    for Update { old, new, name } in updates {
        let Some(new) = new else { continue };
        match &mut hosted {
            Some(HostedBoard { name: known, tip }) if known == name => {
                require_fast_forward(store, name, old.as_ref(), Some(new))?;
                store.validator().check_pushed_records(BOARD_REF, old.as_ref(), new)?;
                store.validator().check_board(old.as_ref(), new)?;
                if HostedBoard::recognise(&store.repo, name, new)?.is_none() {
                    refuse!(
                        Refused,
                        "after this push {name} would not be known for a board",
                        "change the board only through git artel's commands"
                    );
                }
                // If `old` is stale, git will reject this update, so the rest of the push must not
                // be judged by the new board.
                if old.as_ref() == Some(tip) {
                    *tip = new.clone();
                }
            }
            _ => match (HostedBoard::recognise(&store.repo, name, new)?, &hosted) {
                (Some(_), Some(HostedBoard { name: known, .. })) => refuse!(
                    Refused,
                    "this remote has its board at {known}, and takes no second one at {name}",
                    "adopt that board: git artel sync"
                ),
                (Some(first), None) => {
                    store.validator().check_pushed_records(BOARD_REF, None, new)?;
                    store.validator().check_board(None, new)?;
                    hosted = Some(first);
                }
                (None, _) => {}
            },
        }
    }
    let board = hosted.as_ref().map(|hosted| store.board_at(Some(&hosted.tip))).transpose()?;
    let target = board.as_ref().map(target_ref).transpose()?;
    for Update { old, new, name } in updates {
        let is_board = hosted.as_ref().is_some_and(|hosted| hosted.name == *name);
        if let Some(own) = artel_ref(hosted.as_ref(), name) {
            let new = require_fast_forward(store, name, old.as_ref(), new.as_ref())?;
            if let Some(board) = board.as_ref().filter(|_| !is_board) {
                store.validator().check_session_ref(board, &own, new)?;
                store.validator().check_pushed_records(&own, old.as_ref(), new)?;
            }
        } else if let Some(board) = board.as_ref().filter(|_| target.as_ref() == Some(name)) {
            admit(store, board, old.as_ref(), new.as_ref())?;
        }
    }
    remember_guarded(server, hosted.as_ref(), target)?;
    Ok(Passed {})
}

fn target_ref(board: &Board) -> Result<String> {
    Ok(branch_ref(&board.config()?.target))
}

/// Refuses to delete or rewind one of artel's refs. Returns the new tip.
fn require_fast_forward<'a>(
    store: &Store,
    name: &str,
    old: Option<&Oid>,
    new: Option<&'a Oid>,
) -> Result<&'a Oid> {
    let Some(new) = new else {
        refuse!(
            Refused,
            "{name} is artel's, and may not be deleted",
            "push branches by name; --mirror and --prune would delete the board"
        );
    };
    store.repo.commit(new)?;
    if !old.map_or(Ok(true), |old| store.repo.contains(new, old))? {
        refuse!(
            Refused,
            "{name} moves only forward, and this push would rewind it",
            "take in what the remote has: git artel sync"
        );
    }
    Ok(new)
}

/// Applies the strict rule, which does not need to know whose work the arriving commits are.
fn admit(store: &Store, board: &Board, old: Option<&Oid>, new: Option<&Oid>) -> Result<()> {
    let untraced = |commits: Vec<Oid>, _: &[Oid]| {
        Ok(commits.into_iter().map(|commit| Arrival { commit, trace: None }).collect())
    };
    let change = new.map(|new| describe_move(store, board, old, new, Vec::new(), untraced));
    gate::admit(board, &Name::owner(), &change.unwrap_or(Ok(Move::Delete))?, Policy::Strict)
}

/// Writes the list of refs that the hook's shell script protects when this program gives no answer.
/// Lines are only ever added, since a push can still fail after its hook has run.
fn remember_guarded(
    server: &Store,
    hosted: Option<&HostedBoard>,
    target: Option<String>,
) -> Result<()> {
    let file = server.local().join("guarded");
    let known = fs::read_to_string(&file).unwrap_or_default();
    let mut lines: BTreeSet<&str> = known.lines().collect();
    lines.extend([ARTEL_REFS, NOTES_GLOB.trim_end_matches('*')]);
    lines.extend(hosted.map(HostedBoard::folder).into_iter().chain(target.as_deref()));
    let text: String = lines.into_iter().map(|line| format!("{line}\n")).collect();
    if text == known { Ok(()) } else { replace_with_mode(&file, text, 0o644) }
}

/// Installs the hook in a bare repository. It needs no board, so it can precede the first `sync`.
pub fn install(cx: &Context) -> Result<Gate> {
    let store = &cx.store;
    if store.repo.work_dir().is_some() {
        refuse!(
            Usage,
            "--server is for a bare repository, and this one has a checkout",
            "on the server, run: git artel -C PATH/TO/REMOTE.git hooks install --server"
        );
    }
    let _lock = hooks::lock(cx)?;
    let hosted = HostedBoard::find(&store.repo)?;
    let target = hosted.as_ref().map(|hosted| target_ref(&store.board_at(Some(&hosted.tip))?));
    remember_guarded(store, hosted.as_ref(), target.transpose()?)?;
    store.repo.install_gate(Hook::OnServer, &std::env::current_exe()?, "")?;
    Ok(Gate::of(&Repo::discover(&cx.dir)?, Hook::OnServer))
}

#[derive(Debug, Serialize)]
pub struct Admitted {
    pub target: String,
    pub from: Option<Oid>,
    pub to: Oid,
}

/// Judges a move of the target from `OLD..NEW`, or from their merge-base with `OLD...NEW`. An `OLD`
/// that is empty or zeros, as CI gives it for a new branch, asks about the whole history.
pub fn range(cx: &Context, range: &str) -> Result<Admitted> {
    let (store, git) = (&cx.store, cx.git());
    let Some(tip) = store.repo.tip(BOARD_REF)? else {
        refuse!(
            Usage,
            "this clone has no board, since git clone leaves artel's refs out",
            "fetch them: git fetch origin 'refs/artel/*:refs/artel/*'"
        );
    };
    if store.repo.is_shallow() {
        refuse!(
            Usage,
            "this clone is shallow, so the gate cannot tell what is new",
            "fetch the history: git fetch --unshallow"
        );
    }
    let Some((old, new)) = range.split_once("...").or(range.split_once("..")) else {
        refuse!(Usage, "{range:?} is not a range", "give OLD..NEW, such as origin/main..HEAD");
    };
    let to = git.commit(if new.is_empty() { "HEAD" } else { new })?;
    let is_none = old.bytes().all(|digit| digit == b'0');
    let mut from = (!is_none).then(|| git.commit(old)).transpose()?;
    if let Some(old) = from.as_ref().filter(|_| range.contains("...")) {
        from = git.merge_base(old, &to)?;
    }
    store.validator().check_board(None, &tip)?;
    let board = store.board_at(Some(&tip)).context("cannot read the board")?;
    admit(store, &board, from.as_ref(), Some(&to))?;
    Ok(Admitted { target: board.config()?.target.clone(), from, to })
}
