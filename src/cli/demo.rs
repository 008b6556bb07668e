//! The verb `demo` prints each step of a scripted crew as it happens. It needs no repository.

use super::{
    call::Call,
    help::{Example, Group, Listing},
    verb::Verb,
};
use crate::{
    ops::demo,
    view::{Format, Reply},
};
use anyhow::Result;

/// Watch a scripted crew work on a sample project in a temporary folder
///
/// The scripts run the real commands on a small Rust project. The demo needs git, sh and rustc. It
/// touches no repository of yours, and keeps its own for you to explore.
#[derive(Debug, clap::Args)]
pub struct Demo {}

impl Verb for Demo {
    const GROUP: Group = Group::Newcomer;
    const LISTING: Listing = Listing::Summary;
    const EXAMPLES: &[Example] = &[("See tasks go from add to merge", "git artel demo")];

    fn run(&self, call: &Call) -> Result<Reply> {
        let show = |entry: &demo::TranscriptEntry| {
            if call.format == Format::Text {
                Reply::from(entry.clone()).print(Format::Text).emit();
            }
        };
        demo::demo(&show).map(Into::into)
    }
}
