//! The gate's verbs, and the entry point of its hook.

use super::{Call, Run, input::Reason, reading::Rows};
use crate::{
    board::ids::Oid,
    git::hooks::Hook,
    ops::{
        Context,
        gate::{self, Attempt, fsck, hooks, server},
    },
    store::Store,
    view::Reply,
};
use anyhow::Result;
use std::io::BufRead;

/// Install, remove or inspect the hook that guards the target
#[derive(Debug, clap::Args)]
pub struct Hooks {
    #[command(subcommand)]
    action: Action,
    /// The hook of a bare remote, which judges every push
    #[arg(long, global = true)]
    server: bool,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Turn the gate on in this clone; your own hooks keep running
    Install,
    /// Turn the gate off, and put your own hooks back as they were
    Uninstall,
    /// Say whether git runs the gate here
    Status,
    /// Judge a ref's new value for the hook, or with none the merge that git is starting
    #[command(hide = true)]
    Judge {
        #[arg(value_name = "REF")]
        branch: String,
        new: Option<Oid>,
    },
    /// Judge a push for the server's hook, which passes its input on
    #[command(hide = true)]
    Receive,
}

impl Run for Hooks {
    fn run(&self, call: &Call) -> Result<Reply> {
        let hook = if self.server { Hook::OnServer } else { Hook::InClone };
        match &self.action {
            Action::Install if self.server => call.read(server::install),
            Action::Install => call.read(hooks::install),
            Action::Uninstall => call.read(|cx| hooks::uninstall(cx, hook)),
            Action::Status => call.read(|cx| Ok(hooks::Gate::of(&cx.store.repo, hook))),
            Action::Receive => {
                let input = std::io::stdin().lock().split(b'\n');
                let updates = input.map(|line| String::from_utf8_lossy(&line?).parse());
                let updates: Vec<server::Update> = updates.collect::<Result<_>>()?;
                server::receive(&Store::open(&call.dir)?, &updates).map(Into::into)
            }
            Action::Judge { branch, new } => {
                let attempt = new.clone().map_or_else(|| Attempt::Merge(heads()), Attempt::Update);
                // No beat: in a reftable, it would wait for the lock that git holds.
                let cx = Context::open(&call.dir, &call.caller)?;
                gate::judge(&cx, branch, &attempt).map(Into::into)
            }
        }
    }
}

/// The commits that `git merge` names to its hooks.
fn heads() -> Vec<Oid> {
    let keys = std::env::vars_os().map(|(key, _)| key);
    keys.filter_map(|key| key.to_str()?.strip_prefix("GITHEAD_")?.parse().ok()).collect()
}

/// Let a commit, with its history, through the gate unverified (owner)
#[derive(Debug, clap::Args)]
pub struct Allow {
    /// The commit, as the gate's refusal or fsck names it
    commit: String,
    #[command(flatten)]
    reason: Reason,
}

impl Run for Allow {
    fn run(&self, call: &Call) -> Result<Reply> {
        call.with(|cx| gate::allow(cx, &self.commit, &self.reason.read(call)?))
    }
}

/// Refuse commits that did not come through merge or allow, as a CI step
///
/// First fetch the board: git fetch origin 'refs/artel/*:refs/artel/*'
#[derive(Debug, clap::Args)]
pub struct Gate {
    /// The target's move, as OLD..NEW; OLD...NEW starts at their merge-base
    range: String,
}

impl Run for Gate {
    fn run(&self, call: &Call) -> Result<Reply> {
        call.read(|cx| server::range(cx, &self.range))
    }
}

/// Check the board and its evidence, and list what reached the target around the gate
#[derive(Debug, clap::Args)]
pub struct Fsck {
    #[command(flatten)]
    rows: Rows,
}

impl Run for Fsck {
    fn run(&self, call: &Call) -> Result<Reply> {
        call.read(|cx| fsck::fsck(cx, self.rows.all))
    }
}
