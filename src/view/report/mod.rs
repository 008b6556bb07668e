//! Renders the result of `report` as text. Unless `--all` is given, the sections share the lines of
//! one screen. `html.rs` renders the same result as a web page.

mod html;
mod phrases;
mod task_history;
mod timeline;

pub use html::{SIGNATURE, html};
pub(super) use phrases::{clipped, clock, counted, counts, length, local, needs, tally};

use super::{Page, Render};
use crate::ops::report::Report;
use serde::Serialize;

const COLUMNS: usize = 80;
/// This leaves room for a hint and the prompt on a screen of 24 lines.
const LINES: usize = 22;
/// What waits for the owner gets this many lines before any other section gets one.
const OWNERS_LINES: usize = 6;

#[derive(Serialize)]
pub struct TextReport {
    #[serde(flatten)]
    pub report: Report,
    /// Whether to print every row at its full length, as `--all` asks.
    #[serde(skip)]
    pub all: bool,
}

struct Section {
    heading: String,
    /// The most important row comes first. Each has one or two lines.
    rows: Vec<Vec<String>>,
    shown: usize,
}

impl Section {
    fn new(title: &str, summary: String, rows: impl Iterator<Item = Vec<String>>) -> Section {
        let rows: Vec<_> = rows.collect();
        let summary = if rows.is_empty() { "none" } else { &summary };
        Section { heading: format!("{title}: {summary}"), rows, shown: 0 }
    }

    /// Shows one more row, if it fits.
    fn show_one_more(&mut self, room: &mut usize) -> bool {
        let next = self.rows.get(self.shown).filter(|row| row.len() <= *room);
        next.map(|row| (*room, self.shown) = (*room - row.len(), self.shown + 1)).is_some()
    }
}

impl Render for TextReport {
    fn render(&self, page: &mut Page) {
        let report = &self.report;
        let width = if self.all { usize::MAX } else { COLUMNS };
        let mut sections = sections(report, width);
        let fixed = 1 + sections.len() + usize::from(report.page.is_some());
        let mut owners = OWNERS_LINES;
        while sections[0].show_one_more(&mut owners) {}
        let mut room = if self.all { usize::MAX } else { LINES - fixed - OWNERS_LINES + owners };
        // The causes of lost minutes get their lines next: they are few, and should add up to the
        // total in their heading.
        let [.., losses] = &mut sections;
        while losses.show_one_more(&mut room) {}
        while sections.iter_mut().map(|it| usize::from(it.show_one_more(&mut room))).sum::<usize>()
            > 0
        {}

        let head = format!("{}; now {}", phrases::period(report), counts(&report.counts));
        page.line(clipped(&head, width));
        let mut omits_something = false;
        for Section { heading, rows, shown } in &sections {
            let is_cut = *shown < rows.len();
            omits_something |= is_cut;
            page.line(if is_cut { format!("{heading} ({shown} shown)") } else { heading.clone() });
            for line in rows[..*shown].iter().flatten() {
                let line = clipped(&format!("  {line}"), width);
                omits_something |= line.ends_with('…') && !self.all;
                page.line(line);
            }
        }
        match &report.page {
            Some(file) => page.line(format!("Page: {}", file.display())),
            None if omits_something => page.hint("for the rest, add --all, or --html FILE"),
            None => {}
        }
    }
}

fn sections(report: &Report, width: usize) -> [Section; 6] {
    let (happened, account) = (&report.events, &report.account);
    let needs = needs(&report.needs_owner);
    let waiting = needs.len().to_string();
    let needs = needs.into_iter().map(|need| vec![need.what, format!("  {}", need.command)]);
    let landed = happened.landed.iter().rev().map(|it| {
        let lines = it.lines.as_ref().map(|lines| format!("  lines: {lines}"));
        [format!("{} task {}: {}", clock(it.at), it.task, it.title)]
            .into_iter()
            .chain(lines)
            .collect()
    });
    let caught = phrases::by_concern(&happened.caught).into_iter().map(|it| {
        let head = format!("task {} (now {}): {}", it.task, it.state, it.title);
        vec![head, format!("  {}", phrases::catch(it))]
    });
    let decisions = report.decisions.iter().map(|it| {
        let choice = clipped(it.decision.as_deref().unwrap_or_default(), width / 3);
        let (how, cost) = (phrases::how_decided(it), &it.asked.undo_cost);
        let head = format!("question {}: {}", it.id, it.asked.text);
        vec![head, format!("  {choice}, {how}; to undo: {cost}")]
    });
    let takeovers = happened.takeovers.iter().rev();
    let takeovers = takeovers.map(|it| vec![format!("{} {}", clock(it.at), phrases::takeover(it))]);
    let losses = phrases::losses(account);
    let losses = losses.into_iter().map(|(minutes, why)| vec![format!("{minutes} {why}")]);
    let breaks = counted(happened.landed.iter().map(|it| it.caught).sum(), "break");
    let tasks = counted(happened.landed.len(), "task");
    [
        Section::new("Needs you", waiting, needs),
        Section::new("Landed", format!("{tasks}, whose tests caught {breaks}"), landed),
        Section::new("Caught", counted(happened.caught.len(), "task"), caught),
        Section::new("Decisions", report.decisions.len().to_string(), decisions),
        Section::new("Takeovers", happened.takeovers.len().to_string(), takeovers),
        Section::new("Minutes lost", account.total_lost().to_string(), losses),
    ]
}
