//! The verb that shares the board between clones.

use super::{Call, Run, input::one_of};
use crate::{ops::sync, store::remote::Side, view::Reply};
use anyhow::Result;

/// Share the board through a git remote, or catch up with it
///
/// The owner's first sync makes the remote the arbiter: from then on a write counts only once the
/// remote has taken it. In another clone, sync adopts that board. After that, commands reach the
/// remote by themselves.
#[derive(Debug, clap::Args)]
pub struct Sync {
    /// The remote [default: the one in use, else the only one, else origin]
    remote: Option<String>,
    /// Let the board carry the target's unpushed commits to the remote (owner)
    #[arg(long)]
    publish: bool,
    /// Mend a remote board that was deleted, rewound or has diverged (owner). SIDE says whose state
    /// stands [default: ours]
    #[arg(long, value_name = "SIDE", ignore_case = true, value_parser = one_of::<Side>(Side::WORDS))]
    recover: Option<Option<Side>>,
}

impl Run for Sync {
    fn run(&self, call: &Call) -> Result<Reply> {
        let request = sync::Request {
            remote: self.remote.clone(),
            publish: self.publish,
            recover: self.recover,
        };
        call.unfetched(|cx| sync::sync(cx, &request))
    }
}
