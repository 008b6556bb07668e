//! The verb `goal`, with which the owner says what the crew should achieve.

use super::{
    call::Call,
    help::{Example, Group, Listing},
    input::free_text,
    verb::Verb,
};
use crate::{board::limits, ops::goal, view::Reply};
use anyhow::Result;
use std::path::PathBuf;

/// Say what you want, for the coordinator to cut into tasks (owner)
///
/// Whenever no task can go on, the coordinator adds more, escalates, or says that the goal is met.
/// Then `next` gives every session `done`, and the keepers stop. With no argument, this shows the goal.
#[derive(Debug, clap::Args)]
#[group(multiple = false)]
pub struct Goal {
    /// The goal, in place of any earlier one; - reads it from stdin
    #[arg(allow_hyphen_values = true, value_parser = free_text)]
    text: Option<String>,
    /// Read the goal from a file
    #[arg(long, value_name = "FILE")]
    body_file: Option<PathBuf>,
    /// Say that the goal is met, and how you know (coordinator); - reads that from stdin
    #[arg(long, value_name = "WHY", allow_hyphen_values = true)]
    met: Option<String>,
    /// Go on with no goal
    #[arg(long)]
    clear: bool,
}

impl Verb for Goal {
    const GROUP: Group = Group::Owner;
    const LISTING: Listing = Listing::Summary;
    const EXAMPLES: &[Example] = &[
        ("Set the goal", "git artel goal 'Orders of 50 or more ship free, and the cart says so'"),
        ("Take it from a file", "git artel goal --body-file tonight.md"),
        ("End the night", "git artel goal --met 'Tasks 1 to 4 landed, and cover the cart too'"),
    ];

    fn run(&self, call: &Call) -> Result<Reply> {
        let text = call.text(self.text.as_ref(), self.body_file.as_ref(), limits::GOAL)?;
        match call.text(self.met.as_ref(), None, limits::TEXT)? {
            Some(why) => call.with(|cx| goal::meet(cx, &why)),
            None if text.is_some() || self.clear => call.with(|cx| goal::set(cx, text.as_deref())),
            None => call.read(goal::show),
        }
    }
}
