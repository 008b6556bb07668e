//! The verbs `report` and `watch` show the owner what the crew did, and what it is doing now.

use super::{
    call::Call,
    help::{Example, Group, Listing},
    verb::Verb,
};
use crate::{
    ops::{Context, report},
    refuse,
    view::{
        Format, Reply,
        report::{SIGNATURE, TextReport, html},
        watch::watch,
    },
};
use anyhow::Result;
use std::path::PathBuf;

/// Sum up the crew's work on one screen, starting with what needs you
///
/// It opens with the goal, if there is one. It also shows what each unfinished task waits for, what
/// was merged, what verification caught, waivers, the crew's decisions with the cost of undoing each,
/// troubles, takeovers, the minutes lost to each cause, and the time spent verifying.
#[derive(Debug, clap::Args)]
pub struct Report {
    /// When the report starts, such as 8h, 22:00, 2026-03-14 or a timestamp [default: the last
    /// night's work]
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Also write a web page with a timeline, the diffs and every break; it overwrites only an earlier report
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Do not cut the text to one screen
    #[arg(long)]
    all: bool,
}

impl Verb for Report {
    const GROUP: Group = Group::Owner;
    const LISTING: Listing = Listing::Summary;
    const EXAMPLES: &[Example] = &[
        ("See what the crew did last night", "git artel report"),
        (
            "Also write the last eight hours as a web page",
            "git artel report --since 8h --html night.html",
        ),
    ];

    fn run(&self, call: &Call) -> Result<Reply> {
        call.read(|cx| {
            let mut report = report::report(cx, self.since.as_deref())?;
            if let Some(file) = self.html.as_ref().map(|file| call.dir.join(file)) {
                report::save(
                    &file,
                    &html(&report, &report::task_histories(cx, &report)?),
                    SIGNATURE,
                )?;
                report.page = Some(file.canonicalize()?);
            }
            Ok(TextReport { report, all: self.all })
        })
    }
}

/// Watch the tasks, the sessions and the journal live, in a terminal
///
/// The arrow keys select a task, Enter opens it, d shows its diff, and q quits. It changes nothing, and does not
/// count as a session's activity.
#[derive(Debug, clap::Args)]
pub struct Watch {}

impl Verb for Watch {
    const GROUP: Group = Group::Reader;
    const EXAMPLES: &[Example] = &[("Follow the crew in a terminal", "git artel watch")];

    fn run(&self, call: &Call) -> Result<Reply> {
        if call.format == Format::Json {
            refuse!(Usage, "watch has no JSON", "run: git artel status --json");
        }
        watch(&Context::open(&call.dir, &call.caller)?).map(Into::into)
    }
}
