//! Renders the result of `report` as text. Unless `--all` is given, the sections share the lines of
//! one screen. `html.rs` renders the same result as a web page.

mod html;
mod marked_diff;
mod needs;
mod phrases;
mod task_history;
mod timeline;

pub use html::{SIGNATURE, html};
pub(super) use needs::{needs, outage, red_base};
pub(super) use phrases::{
    clipped, clock, counted, counts, day_and_time, flowing, goal_line, local, seconds, some_tasks,
    tally,
};

use super::{
    Page, Render,
    spend::{in_runs, shares},
    waits::awaited,
};
use crate::ops::report::{Report, Trouble, Unfinished};
use serde::Serialize;
use std::{
    collections::{HashMap, HashSet},
    mem::discriminant,
};

const COLUMNS: usize = 80;
/// On one screen, a landed task's title gets this much of the line that it shares with its account.
const TITLE_COLUMNS: usize = 52;
/// This leaves room for a hint and the prompt on a screen of 24 lines.
const LINES: usize = 22;
/// What waits for the owner gets this many rows before any other section gets one.
const OWNERS_ROWS: usize = 2;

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
    /// How many rows it is given before the sections take turns.
    first_claim: usize,
    shown: usize,
}

impl Section {
    fn new(title: &str, summary: String, rows: impl Iterator<Item = Vec<String>>) -> Section {
        let rows: Vec<_> = rows.collect();
        let summary = if rows.is_empty() { "none" } else { &summary };
        Section { heading: format!("{title}: {summary}"), rows, first_claim: 0, shown: 0 }
    }

    /// A section whose heading counts its rows.
    fn counting(title: &str, rows: impl ExactSizeIterator<Item = Vec<String>>) -> Section {
        Section::new(title, rows.len().to_string(), rows)
    }

    fn claiming(self, first_claim: usize) -> Section {
        Section { first_claim, ..self }
    }

    fn unless_empty(self) -> Option<Section> {
        (!self.rows.is_empty()).then_some(self)
    }

    /// Shows one more row, if it fits.
    fn show_one_more(&mut self, room: &mut usize) -> bool {
        let next = self.rows.get(self.shown).filter(|row| row.len() <= *room);
        next.map(|row| (*room, self.shown) = (*room - row.len(), self.shown + 1)).is_some()
    }
}

impl Render for TextReport {
    fn render(&self, page: &mut Page) {
        let (report, width) = (&self.report, self.width());
        let mut lines = Vec::new();
        if let Some(goal) = &report.goal {
            lines.push(format!("Goal: {}", flowing(&goal.text)));
            lines.push(format!("  {}", phrases::whether_met(goal)));
        }
        lines.push(format!("{}; now {}", phrases::period(report), counts(&report.counts)));
        let verifying = phrases::time_verifying(report).map(|time| format!("Verifying: {time}"));
        let mut sections = self.sections();
        let fixed =
            lines.len() + sections.len() + verifying.iter().len() + report.page.iter().len();
        let mut room = if self.all { usize::MAX } else { LINES - fixed };
        for section in &mut sections {
            while section.shown < section.first_claim && section.show_one_more(&mut room) {}
        }
        while sections.iter_mut().map(|it| usize::from(it.show_one_more(&mut room))).sum::<usize>()
            > 0
        {}

        let mut omits_something = false;
        for Section { heading, rows, shown, .. } in sections {
            let is_cut = shown < rows.len();
            omits_something |= is_cut;
            lines.push(if is_cut { format!("{heading} ({shown} shown)") } else { heading });
            lines.extend(rows[..shown].iter().flatten().map(|line| format!("  {line}")));
        }
        for line in lines.iter().chain(&verifying) {
            let line = clipped(line, width);
            omits_something |= line.ends_with('…') && !self.all;
            page.line(line);
        }
        match &report.page {
            Some(file) => page.line(format!("Page: {}", file.display())),
            None if omits_something => page.hint("for the rest, add --all, or --html FILE"),
            None => {}
        }
    }
}

impl TextReport {
    fn width(&self) -> usize {
        if self.all { usize::MAX } else { COLUMNS }
    }

    fn sections(&self) -> Vec<Section> {
        let report = &self.report;
        let (happened, account) = (&report.events, &report.account);
        let needs = needs(&report.needs_owner).into_iter();
        let needs = needs.map(|need| vec![need.what, format!("  {}", need.command)]);
        let landed = happened.landed.iter().rev().map(|it| {
            let head = format!("{} task {}: {}", clock(it.at), it.task, it.title);
            match &it.lines {
                Some(lines) if self.all => vec![head, format!("  lines: {lines}")],
                Some(lines) => vec![format!("{}; lines: {lines}", clipped(&head, TITLE_COLUMNS))],
                None => vec![head],
            }
        });
        let caught = phrases::by_concern(&happened.caught).into_iter().map(|it| {
            let head = format!("task {} (now {}): {}", it.task, it.state, it.title);
            vec![head, format!("  {}", phrases::catch(it))]
        });
        let waivers = happened.waivers.iter();
        let waivers = waivers.map(|it| vec![format!("task {}, {}", it.task, phrases::waiver(it))]);
        let decisions = report.decisions.iter().map(|it| {
            let choice = clipped(it.decision.as_deref().unwrap_or_default(), self.width() / 3);
            let (how, cost) = (phrases::how_decided(it), &it.asked.undo_cost);
            let head = format!("question {}: {}", it.id, it.asked.text);
            vec![head, format!("  {choice}, {how}; to undo: {cost}")]
        });
        let takeovers = happened.takeovers.iter().rev();
        let takeovers =
            takeovers.map(|it| vec![format!("{} {}", clock(it.at), phrases::takeover(it))]);
        let losses = phrases::losses(account);
        let losses = losses.into_iter().map(|(minutes, why)| vec![format!("{minutes} {why}")]);
        let breaks = counted(happened.landed.iter().map(|it| it.caught).sum(), "break");
        let tasks = counted(happened.landed.len(), "task");
        let sections = [
            Some(Section::counting("Needs you", needs).claiming(OWNERS_ROWS)),
            self.unfinished().unless_empty(),
            Some(Section::new("Landed", format!("{tasks}, whose tests caught {breaks}"), landed)),
            Section::new("Caught", counted(happened.caught.len(), "task"), caught).unless_empty(),
            Section::counting("Waivers", waivers).unless_empty(),
            Section::counting("Decisions", decisions).unless_empty(),
            self.troubles().unless_empty(),
            Section::counting("Takeovers", takeovers).claiming(1).unless_empty(),
            self.spend(),
            // The causes are few, and should add up to the total in their heading.
            Some(
                Section::new("Minutes lost", account.total_lost().to_string(), losses)
                    .claiming(usize::MAX),
            ),
        ];
        sections.into_iter().flatten().collect()
    }

    /// On one screen, only the sum.
    fn spend(&self) -> Option<Section> {
        let spend = &self.report.spend;
        let rows = shares(spend).into_iter().filter(|_| self.all).map(|row| vec![row]).collect();
        let heading = format!("Spend: {}", in_runs(&spend.total));
        (spend.total.runs > 0).then_some(Section { heading, rows, first_claim: 0, shown: 0 })
    }

    /// On one screen, the tasks that wait for the same thing share a row.
    fn unfinished(&self) -> Section {
        let (mut groups, mut places) = (Vec::<Vec<&Unfinished>>::new(), HashMap::new());
        for task in &self.report.unfinished {
            let shared = *places.entry(&task.wait).or_insert(groups.len());
            match groups.get_mut(shared).filter(|_| !self.all) {
                Some(group) => group.push(task),
                None => groups.push(vec![task]),
            }
        }
        let rows = groups.iter().map(|group| {
            let since =
                phrases::since(group.iter().map(|it| it.since).min().flatten(), &self.report);
            let (tasks, what) =
                (some_tasks(group.iter().map(|it| it.task)), awaited(&group[0].wait));
            vec![match group.as_slice() {
                [one] => format!("{tasks} waits for {what}, {since}: {}", one.title),
                _ => format!("{tasks} wait for {what}, {since}"),
            }]
        });
        Section::new("Unfinished", counted(self.report.unfinished.len(), "task"), rows).claiming(1)
    }

    /// On one screen, the first trouble of each kind comes before any second one.
    fn troubles(&self) -> Section {
        let mut kinds = HashSet::new();
        let (first, later): (Vec<&Trouble>, _) = self
            .report
            .troubles
            .0
            .iter()
            .partition(|it| kinds.insert(discriminant(&it.kind)) || self.all);
        let branch = &self.report.needs_owner.target.branch;
        let row = |it: &Trouble| vec![format!("{} {}", clock(it.at), phrases::trouble(it, branch))];
        Section::counting("Troubles", [first, later].concat().into_iter().map(row))
            .claiming(kinds.len())
    }
}
