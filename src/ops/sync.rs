//! `sync` connects a board to a remote. The first run shares the board, or in another clone adopts
//! the remote's. Later runs fetch and push what is outstanding, and bring the target branch up to
//! date.
//!
//! On a shared board each name, the owner's too, may write from one clone only. That gives each of
//! a session's refs a single writer. `join NAME --take` moves a name to another clone.

use super::{
    Context,
    gate::hooks::Gate,
    init, merge,
    target::{Standing, Target},
};
use crate::{
    board::{
        Board,
        card::State,
        ids::{Oid, listed},
        landing::{Blame, SendBack},
        sharing,
        sharing::{MoveName, Offer, Withhold},
    },
    git::{Git, refs::branch_ref},
    process::lock::Lock,
    refuse,
    store::{
        BOARD_REF, assume_live,
        remote::{Link, Recovered, Side},
    },
};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashSet};
use strum::VariantArray;

#[derive(Debug, Default)]
pub struct Request {
    pub remote: Option<String>,
    /// Whether to share the target's unpushed commits with the crew.
    pub publish: bool,
    /// `Some` for `--recover`, with the side to keep if one was named.
    pub recover: Option<Option<Side>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display, strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Outcome {
    Shared,
    Adopted,
    Recovered,
    Synced,
}

#[derive(Debug, Serialize)]
pub struct Synced {
    pub remote: String,
    pub outcome: Outcome,
    pub board: Option<Oid>,
    /// How many of the sessions' refs had unpushed commits, which were pushed now.
    pub sent: usize,
    pub recovered: Option<Recovered>,
    pub target: Target,
    /// The state of the gate, if this run installed it.
    pub gate: Option<Gate>,
}

pub fn sync(cx: &Context, request: &Request) -> Result<Synced> {
    let (store, saved_link) = (&cx.store, cx.store.remote().link()?);
    if request.publish || request.recover.is_some() {
        cx.require_owner("publish commits or recover the board")?;
    }
    store.remote().use_long_timeout();
    let remote = choose_remote(cx, request.remote.as_deref(), saved_link.as_ref())?;
    let is_shared = store.has_board()? && sharing::of(&store.board()?)?.is_some();
    let link_in_use = saved_link.filter(|_| is_shared);
    let is_new_here = link_in_use.is_none();
    let link = match link_in_use {
        // This clone has synced before. Only the remote's name may have changed.
        Some(link) => Some(Link { remote: remote.clone(), ..link }),
        None => match store.remote().find_board(&remote)? {
            // The remote has only a copy, so this run shares the board.
            Some(found) if !is_shared && store.remote().has_unshared_board(&found)? => {
                take_up_copy(cx, &found, request).map(|()| None)?
            }
            // The remote has a board for this clone to adopt.
            Some(found) => Some(found),
            // The board was shared, but this clone has no link and the remote has no board. Link
            // anew, so that `--recover` can put the board back.
            None if is_shared => Some(new_link(cx, &remote)?),
            // Nothing is shared yet, so this run shares the board.
            None => None,
        },
    };
    let (mut outcome, mut recovered, mut gate) = (Outcome::Shared, None, None);
    match &link {
        None => share(cx, &remote, request)?,
        Some(link) => {
            recovered =
                request.recover.map_or(Ok(None), |side| store.remote().recover(link, side))?;
            gate = store.remote().adopt(link, || is_new_here.then(|| set_up(cx)).transpose())?;
            outcome = match &recovered {
                Some(_) => Outcome::Recovered,
                None if is_new_here => Outcome::Adopted,
                None => Outcome::Synced,
            };
            if request.publish {
                let tip = pin_target(cx)?;
                cx.act(Offer { commit: &tip })?;
            }
        }
    }
    Ok(Synced { outcome, recovered, gate, ..catch_up(cx, remote)? })
}

/// `join owner --take` moves the owner's name to this clone of a shared board.
pub fn take_owner(cx: &Context) -> Result<Synced> {
    cx.require_owner("move the owner's name")?;
    let Some(link) = cx.store.remote().link()? else {
        refuse!(Usage, "the name owner is reserved", "choose another, or leave the name out");
    };
    // Write through the store, since `act` would refuse a name that still belongs to another clone.
    cx.store.write(assume_live, |_| Ok((cx.me.clone(), MoveName { clone: &link.clone })))?;
    cx.store.remote().fetch()?;
    catch_up(cx, link.remote)
}

fn catch_up(cx: &Context, remote: String) -> Result<Synced> {
    let sent = cx.store.remote().flush()?;
    let mut target = match Lock::try_take(&merge::lock_path(cx))? {
        Some(_no_merge_runs) => cx.target().follow()?,
        None => cx.target().status(&cx.store.board()?)?,
    };
    target.not_pushed = cx.target().push();
    let board = cx.store.repo.tip(BOARD_REF)?;
    Ok(Synced {
        remote,
        outcome: Outcome::Synced,
        board,
        sent,
        recovered: None,
        target,
        gate: None,
    })
}

/// Prepares to share a board of which the remote has a copy. A clone with no board takes that copy only
/// on the owner's word, since the clone that made it may still be at work.
fn take_up_copy(cx: &Context, link: &Link, request: &Request) -> Result<()> {
    if cx.store.has_board()? {
        return Ok(());
    }
    let remote = &link.remote;
    if request.recover.is_none() {
        refuse!(
            Refused,
            "the board on {remote} was never shared, and belongs to the clone that made it",
            "the owner runs `git artel sync` there first, with a remote that both clones use; if that clone is gone, run here: git artel sync --recover"
        );
    }
    cx.store.remote().adopt(link, || set_up(cx)).map(drop)
}

fn share(cx: &Context, remote: &str, request: &Request) -> Result<()> {
    if !cx.store.has_board()? {
        refuse!(
            Usage,
            "neither this clone nor {remote} has a board",
            "the owner makes one with `git artel init`, and shares it with `git artel sync`"
        );
    }
    cx.require_owner("share the board")?;
    let board = cx.store.board()?;
    let target = cx.target().status(&board)?;
    if let (Standing::Rewound, Some(_), branch) = (target.standing, &target.tip, &target.branch) {
        refuse!(
            Refused,
            "{branch} was rewound, and sharing the board now would publish what you took off it",
            "first run: git artel retarget"
        );
    }
    if target.replaces_landed {
        let branch = &target.branch;
        refuse!(
            Refused,
            "{branch} was rewritten, and sharing the board now would publish its old commits",
            "first run: git artel merge"
        );
    }
    if let Some(landed) = &target.landed {
        // A board of format 1 may not have pinned the landed tip, and only pinned commits are
        // pushed.
        cx.store.pins().add(&cx.me, landed, None)?;
    }
    let offered = request.publish.then(|| pin_target(cx)).transpose()?;
    let removed = withhold_removed_work(cx, &board, &target)?;
    cx.store.remote().share(&new_link(cx, remote)?, offered.as_ref(), &removed)
}

/// Keeps the commits that the owner has removed from the target, and their descendants, out of the
/// first push. Returns the removed commits. A submitted task that contains any goes back to its
/// holder.
fn withhold_removed_work(cx: &Context, board: &Board, target: &Target) -> Result<HashSet<Oid>> {
    let mut cards = Vec::new();
    for state in State::VARIANTS {
        cards.extend(board.in_state(*state)?);
    }
    // Dropped tasks count too: their work is still pinned, and the first push would publish it.
    let unmerged = cards.iter().filter(|card| card.state != State::Merged);
    let bases = Vec::from_iter(unmerged.filter_map(|card| card.work.as_ref()?.base.as_ref()));
    let removed = cx.removed().find(board, target, &bases)?;
    if removed.is_empty() {
        return Ok(removed);
    }
    let named = cards.iter().flat_map(|card| {
        let submitted = card.submission.as_ref().map(|submission| &submission.commit);
        card.work.iter().map(|work| &work.commit).chain(submitted).chain(&card.landed)
    });
    let mut withheld: BTreeSet<Oid> = named.filter(|id| cx.store.repo.has(id)).cloned().collect();
    let tainted = cx.git().descendants_of(&removed, &withheld)?;
    withheld.retain(|commit| tainted.contains(commit));
    for card in cards.iter().filter(|card| card.state.is_handed_in()) {
        let classified = cx.removed().classify(target, Some(card), &card.submitted()?.commit)?;
        if let Some(reason) = classified.reason_to_rework(card.id) {
            cx.act(SendBack { gated: card, reason: &reason, blame: Blame::Nobody })?;
        }
    }
    cx.act(Withhold { commits: &withheld })?;
    cx.store.pins().withhold(&removed).map(|()| removed)
}

/// Makes a link to `remote` from the `namespace` setting of this clone's board, without saving it.
fn new_link(cx: &Context, remote: &str) -> Result<Link> {
    cx.store.remote().new_link(remote, cx.store.board()?.config()?.namespace.clone())
}

/// Pins the target's tip, so that the next push carries it to the remote. Returns that tip.
fn pin_target(cx: &Context) -> Result<Oid> {
    let tip = cx.target().tip_of(&cx.store.board()?.config()?.target)?;
    cx.store.pins().publish(&cx.me, &tip)?;
    Ok(tip)
}

/// Sets up a clone that adopts a board, as `init` does for the first. It also creates the target
/// branch if the clone lacks it.
fn set_up(cx: &Context) -> Result<Gate> {
    let target = cx.target().status(&cx.store.board()?)?;
    if let (None, Ok(base)) = (&target.tip, target.base()) {
        let git = Git::at(cx.store.repo.home());
        match git.branch()? == Some(target.branch.clone()) && cx.store.repo.work_dir().is_some() {
            true => git.advance(Some(&target.branch), base)?,
            false => git.set_refs(&[(branch_ref(&target.branch), Some(base.clone()))])?,
        }
    }
    init::set_up(cx)
}

/// The remote that was named, else the one in use, else the only one or `origin`.
pub(super) fn choose_remote(
    cx: &Context,
    named: Option<&str>,
    link: Option<&Link>,
) -> Result<String> {
    let (remotes, in_use) = (cx.git().remotes()?, link.map(|link| link.remote.as_str()));
    let is_remote = |name: &str| remotes.iter().any(|remote| remote == name);
    let only = remotes.first().filter(|_| remotes.len() == 1).map(String::as_str);
    let name = named.or(in_use).or(only).unwrap_or("origin");
    if Some(name) == in_use {
        return Ok(name.into());
    }
    let remote = match cx.dir.join(name).canonicalize() {
        _ if is_remote(name) => name.to_owned(),
        Ok(path) if name.contains('/') => path.to_string_lossy().into_owned(),
        _ => refuse!(
            Usage,
            "this clone has no remote {name:?}",
            "name one from `git remote`, or add it: git remote add NAME URL"
        ),
    };
    if let Some(in_use) = in_use.filter(|in_use| is_remote(in_use)) {
        refuse!(
            Refused,
            "{in_use} decides this board, and there can be only one such remote",
            "if it has moved, run this in every clone: git remote set-url {in_use} URL"
        );
    }
    if is_remote(name) && cx.git().push_urls(name)? > 1 {
        let others = listed(&remotes);
        refuse!(
            Usage,
            "{name} pushes to several places, and only one can decide",
            "add a remote with one URL beside {others}, and name that"
        );
    }
    Ok(remote)
}
