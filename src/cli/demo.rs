//! The demo, which needs no repository.

use super::{Call, Run};
use crate::{
    ops::demo,
    view::{Format, Reply},
};
use anyhow::Result;

/// Watch scripted workers play a short shift in a temporary folder
///
/// They use the real commands on a small Rust project. It needs git, sh and rustc, touches no
/// repository of yours, and keeps its own for you to explore.
#[derive(Debug, clap::Args)]
pub struct Demo {}

impl Run for Demo {
    fn run(&self, call: &Call) -> Result<Reply> {
        let show = |cue: &demo::Cue| {
            if call.format == Format::Text {
                Reply::from(cue.clone()).print(Format::Text).emit();
            }
        };
        demo::demo(&show).map(Into::into)
    }
}
