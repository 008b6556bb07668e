//! The owner's two views: the night afterwards, and the board as it moves.

use super::{Call, Run};
use crate::{
    ops::{Context, report},
    refuse,
    view::{
        Format, Reply,
        report::{Morning, SIGNATURE, html},
        watch::watch,
    },
};
use anyhow::Result;
use std::path::PathBuf;

/// Show the night in one screen, starting with what needs the owner
///
/// Then come what landed, what was caught, decisions with their cost of undoing, takeovers, and the
/// minutes lost, by cause.
#[derive(Debug, clap::Args)]
pub struct Report {
    /// Such as 8h, 22:00, 2026-03-14 or a timestamp [default: the last night's work]
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Also write a page with a timeline and every break; it replaces only an earlier report
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Do not cut the text to one screen
    #[arg(long)]
    all: bool,
}

impl Run for Report {
    fn run(&self, call: &Call) -> Result<Reply> {
        call.read(|cx| {
            let mut report = report::report(cx, self.since.as_deref())?;
            if let Some(file) = self.html.as_ref().map(|file| call.dir.join(file)) {
                report::save(&file, &html(&report, &report::stories(cx, &report)?), SIGNATURE)?;
                report.page = Some(file.canonicalize()?);
            }
            Ok(Morning { report, all: self.all })
        })
    }
}

/// Watch the board live: tasks, the ring, what needs the owner, the journal
///
/// Arrows choose a task, Enter opens its card, and q quits. It writes nothing, and no beat.
#[derive(Debug, clap::Args)]
pub struct Watch {}

impl Run for Watch {
    fn run(&self, call: &Call) -> Result<Reply> {
        if call.format == Format::Json {
            refuse!(Usage, "watch has no JSON", "run: git artel status --json");
        }
        watch(&Context::open(&call.dir, &call.caller)?).map(Into::into)
    }
}
