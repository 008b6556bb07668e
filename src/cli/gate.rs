//! The verbs of the gate, which keeps unverified commits off the target branch: `hooks`, `allow`,
//! `gate` and `fsck`. The installed git hooks call the hidden sub-verbs of `hooks`.

use super::{
    call::Call,
    help::{Example, Group},
    input::Reason,
    reading::Rows,
    verb::Verb,
};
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

/// Install, remove or inspect the gate: the git hook that guards the target branch
#[derive(Debug, clap::Args)]
pub struct Hooks {
    #[command(subcommand)]
    action: Action,
    /// Act on the hook of a bare remote, which checks every push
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
    /// Check a ref's new value for the hook; without one, check the merge that git is starting
    #[command(hide = true)]
    Judge {
        #[arg(value_name = "REF")]
        branch: String,
        new: Option<Oid>,
    },
    /// Check a push for the server's hook, which passes its stdin on
    #[command(hide = true)]
    Receive,
}

impl Verb for Hooks {
    const GROUP: Group = Group::Tooling;
    const EXAMPLES: &[Example] = &[
        ("See whether the gate is on", "git artel hooks status"),
        ("Turn the gate on in this clone", "git artel hooks install"),
        ("Check every push, when run in a bare remote", "git artel hooks install --server"),
        ("Turn the gate off in this clone", "git artel hooks uninstall"),
    ];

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
                // Not through `call`, which records a heartbeat. With the reftable format, that
                // write would wait for the lock that git holds while it runs this hook.
                let cx = Context::open(&call.dir, &call.caller)?;
                gate::judge(&cx, branch, &attempt).map(Into::into)
            }
        }
    }
}

/// The commits being merged, which `git merge` passes to its hooks as `GITHEAD_<id>` variables.
fn heads() -> Vec<Oid> {
    let keys = std::env::vars_os().map(|(key, _)| key);
    keys.filter_map(|key| key.to_str()?.strip_prefix("GITHEAD_")?.parse().ok()).collect()
}

/// Let an unverified commit and its ancestors onto the target branch (owner)
#[derive(Debug, clap::Args)]
pub struct Allow {
    /// The commit, as the gate's refusal or fsck names it
    commit: String,
    #[command(flatten)]
    reason: Reason,
}

impl Verb for Allow {
    const GROUP: Group = Group::Owner;
    const EXAMPLES: &[Example] = &[(
        "Accept a fix that no observer verified",
        "git artel allow 4f2a91c --reason 'Urgent fix for the outage'",
    )];

    fn run(&self, call: &Call) -> Result<Reply> {
        call.with(|cx| gate::allow(cx, &self.commit, &self.reason.read(call)?))
    }
}

/// Fail if commits reached the target branch without merge or allow; for CI
///
/// First fetch the board: git fetch origin 'refs/artel/*:refs/artel/*'
#[derive(Debug, clap::Args)]
pub struct Gate {
    /// The target's old and new commits, as OLD..NEW; OLD...NEW starts at their merge-base
    range: String,
}

impl Verb for Gate {
    const GROUP: Group = Group::Tooling;
    const EXAMPLES: &[Example] = &[(
        "Check the commits of a push to the target branch",
        r#"git artel gate "$BEFORE..$AFTER""#,
    )];

    fn run(&self, call: &Call) -> Result<Reply> {
        call.read(|cx| server::range(cx, &self.range))
    }
}

/// Check the board and its evidence, and list commits that bypassed the gate
#[derive(Debug, clap::Args)]
pub struct Fsck {
    #[command(flatten)]
    rows: Rows,
}

impl Verb for Fsck {
    const GROUP: Group = Group::Tooling;
    const EXAMPLES: &[Example] =
        &[("Check the board, and list every fault", "git artel fsck --all")];

    fn run(&self, call: &Call) -> Result<Reply> {
        call.read(|cx| fsck::fsck(cx, self.rows.limit()))
    }
}
