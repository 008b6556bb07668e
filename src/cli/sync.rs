//! The verb `sync` shares the board between clones, through a git remote.

use super::{
    call::Call,
    help::{Example, Group},
    input::one_of,
    verb::Verb,
};
use crate::{ops::sync, store::remote::Side, view::Reply};
use anyhow::Result;

/// Share the board through a git remote, or catch up with it
///
/// The owner's first sync pushes the board. From then on, a change counts only once the remote has
/// accepted it. In another clone, the first sync adopts that board. After that, commands fetch and
/// push by themselves.
#[derive(Debug, clap::Args)]
pub struct Sync {
    /// The remote [default: the one in use, else the only one, else origin]
    remote: Option<String>,
    /// Let the crew build on the target's unpushed commits, which sends them to the remote (owner)
    #[arg(long)]
    publish: bool,
    /// Repair a remote board that was deleted, rewound or has diverged (owner). SIDE says whose
    /// board is kept [default: ours]
    #[arg(long, value_name = "SIDE", ignore_case = true, value_parser = one_of::<Side>())]
    recover: Option<Option<Side>>,
}

impl Verb for Sync {
    const GROUP: Group = Group::Owner;
    const EXAMPLES: &[Example] = &[
        (
            "Share the board through origin, or adopt the board that is there",
            "git artel sync origin",
        ),
        ("Restore a remote's damaged board from this clone", "git artel sync --recover ours"),
    ];

    fn run(&self, call: &Call) -> Result<Reply> {
        let request = sync::Request {
            remote: self.remote.clone(),
            publish: self.publish,
            recover: self.recover,
        };
        call.unfetched(|cx| sync::sync(cx, &request))
    }
}
