//! The trait that each verb implements on the struct of its arguments. It requires a group and
//! examples beside the verb's code, so a verb that is missing from the help does not compile.

use super::{
    call::Call,
    help::{Example, Group, Listing},
};
use crate::view::Reply;
use anyhow::Result;

/// The struct's doc comment is the verb's help, and its first line is the verb's MCP description.
/// All but its two methods is used only when help or a man page is printed.
pub trait Verb: clap::Args {
    const GROUP: Group;
    const LISTING: Listing = Listing::NameOnly;
    /// At least one for the verb, and one for each of its sub-verbs.
    const EXAMPLES: &[Example];

    /// Reference text that the help prints before the examples, with its line breaks kept.
    fn notes() -> Option<String> {
        None
    }

    /// Whether a keeper may run this for its agent, outside the client's sandbox. That is for verbs
    /// which run only the owner's commands, and never one of the caller's choice.
    fn may_be_served(&self) -> bool {
        false
    }

    fn run(&self, call: &Call) -> Result<Reply>;
}
