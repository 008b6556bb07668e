//! The gate's verbs, and the entry point of its hook.

use super::{Call, Run, input::Reason, reading::Rows};
use crate::{
    board::ids::Oid,
    ops::{
        Context,
        gate::{self, Attempt, fsck, hooks},
    },
    view::Reply,
};
use anyhow::Result;

/// Install, remove or inspect the hook that guards the target
#[derive(Debug, clap::Args)]
pub struct Hooks {
    #[command(subcommand)]
    action: Action,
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
}

impl Run for Hooks {
    fn run(&self, call: &Call) -> Result<Reply> {
        match &self.action {
            Action::Install => call.read(hooks::install),
            Action::Uninstall => call.read(hooks::uninstall),
            Action::Status => call.read(|cx| Ok(hooks::status(cx))),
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

/// Let a commit, with its history, through the gate unverified; the owner's alone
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
