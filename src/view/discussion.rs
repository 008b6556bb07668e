//! Renders the results of `discuss` and its sub-verbs, with a hint at the next step.

use super::{Page, Render};
use crate::{
    board::ids::listed,
    discussion::{
        spec::Clause,
        state::{Phase, ROUNDS},
    },
    ops::discuss::{
        Brief, HandedIn, Opened,
        export::Exported,
        overview::{Choice, Discussions, Overview, Summary, Waiting},
    },
};

/// Says whom a discussion waits for, or what was decided.
fn status_phrase(summary: &Summary) -> String {
    if let (Some(chosen), Some(signal)) = (&summary.chosen, &summary.revisit_when) {
        return format!("{chosen}; revisit when: {signal}");
    }
    if let Some(why) = &summary.closed {
        return why.clone();
    }
    let is_anyone = |waiting: &&Waiting| waiting.who.is_none() && waiting.angle.is_none();
    let named =
        summary.waits_on.iter().filter_map(|waiting| match (&waiting.who, &waiting.angle) {
            (Some(who), Some(angle)) => Some(format!("{who} ({angle})")),
            (None, Some(angle)) => Some(format!("an auditor of {angle}")),
            (who, None) => who.as_ref().map(ToString::to_string),
        });
    let anyone = match summary.waits_on.iter().filter(is_anyone).count() {
        0 => None,
        1 => Some("a participant".into()),
        count => Some(format!("{count} participants")),
    };
    let round =
        summary.round.map(|round| format!("round {round} of {ROUNDS}; ")).unwrap_or_default();
    let sealed = if summary.handed_in > 0 {
        format!("{} sealed; ", summary.handed_in)
    } else {
        String::new()
    };
    let holds = summary.holds.map(|task| format!("holds task {task}; ")).unwrap_or_default();
    format!("{holds}{round}{sealed}waits on {}", listed(named.chain(anyone)))
}

fn headline(page: &mut Page, summary: &Summary) {
    page.line(format!("{}: {}; {}", summary.slug, summary.phase, status_phrase(summary)));
    summary.stuck.inspect(|why| page.line(why));
}

fn next_step(page: &mut Page, summary: &Summary) {
    let Summary { slug, command, .. } = summary;
    page.hint(match summary.phase {
        Phase::Closed => return,
        Phase::Revise if summary.holds.is_some() => {
            format!("the task's holder commits the fixes, and runs: {command}")
        }
        Phase::Propose | Phase::Cluster | Phase::Audit => {
            format!("each fresh chat starts with: {command}\nor launch them all: git artel discuss run {slug}")
        }
        Phase::Decide => format!("the owner decides: {command}\nFILE has the headings Decision, Why, Must not break, Revisit when"),
        _ => format!("next: {command}"),
    });
}

/// Whether a list of clauses marks those that forbid something.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Marks {
    Shown,
    Hidden,
}

fn clauses(page: &mut Page, lines: &[Clause], marks: Marks) {
    let row = |line: &Clause| {
        [
            format!("  {}", line.id),
            if marks == Marks::Shown && line.forbids { "forbids" } else { "" }.into(),
            line.text.clone(),
        ]
    };
    page.table(&Vec::from_iter(lines.iter().map(row)));
}

impl Render for Opened {
    fn render(&self, page: &mut Page) {
        headline(page, &self.summary);
        page.line("spec:");
        clauses(page, &self.spec, Marks::Shown);
        for angle in &self.angles {
            page.line(format!("{} (every line forbids):", angle.name));
            clauses(page, &angle.lines, Marks::Hidden);
        }
        next_step(page, &self.summary);
    }
}

impl Render for Brief {
    fn render(&self, page: &mut Page) {
        self.brief.lines().for_each(|line| page.line(line.replace('\t', "    ")));
        let command = &self.command;
        page.hint(match self.reserved_for {
            Some(span) => format!(
                "your place is kept for {span}; hand in your answer, with - for stdin: {command}"
            ),
            None => format!(
                "no place is kept, since you gave no --as NAME; the answer goes to: {command}"
            ),
        });
    }
}

impl Render for HandedIn {
    fn render(&self, page: &mut Page) {
        page.line(if self.sealed { "accepted, and sealed until all are in" } else { "accepted" });
        headline(page, &self.summary);
        if !self.sealed {
            next_step(page, &self.summary);
        }
    }
}

impl Overview {
    /// A table with a row for each option and a column for each angle. It has no total, since a sum
    /// would let a good score from one angle hide a bad one from another.
    fn grid(&self, page: &mut Page) {
        let head = [String::new()].into_iter().chain(self.angles.iter().map(ToString::to_string));
        let mut rows = vec![Vec::from_iter(head)];
        for option in &self.options {
            let cells =
                self.angles.iter().filter_map(|angle| Some(option.audits.get(angle)?.cell()));
            rows.push([option.name.clone()].into_iter().chain(cells).collect());
        }
        let width = |column: usize| {
            rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max()
        };
        page.line("");
        for row in &rows {
            let cells = row
                .iter()
                .enumerate()
                .map(|(column, cell)| format!("{cell:0$}  ", width(column).unwrap_or(0)));
            page.line(cells.collect::<String>());
        }
    }

    fn option(&self, page: &mut Page, option: &Choice) {
        page.line("");
        page.line(format!("{}: {}", option.name, option.title));
        option.group.iter().for_each(|group| page.line(format!("  group: {group}")));
        if let Some(candidate) = &option.candidate {
            page.line(format!("  stops fitting when: {}", candidate.stops_fitting_when.join("; ")));
        }
        option.blocks.iter().for_each(|block| page.line(format!("  hard block by {block}")));
        for (angle, finding) in
            self.angles.iter().filter_map(|angle| Some((angle, option.audits.get(angle)?)))
        {
            page.line(format!("  {angle} {}", finding.score));
            for (mark, entries) in [
                ("-", &finding.reasons),
                ("fix:", &finding.fixes),
                ("missing:", &finding.missing_facts),
            ] {
                entries.iter().for_each(|entry| page.block(&format!("{mark} {entry}")));
            }
        }
    }
}

impl Render for Overview {
    fn render(&self, page: &mut Page) {
        headline(page, &self.summary);
        if self.options.iter().any(|option| !option.audits.is_empty()) {
            self.grid(page);
        }
        self.options.iter().for_each(|option| self.option(page, option));
        if let Some(decision) = &self.decision {
            page.line("");
            page.line(format!("decision: {}", decision.decision));
            for (mark, entries) in [
                ("why", &decision.why),
                ("must not break", &decision.must_not_break),
                ("accepted risk", &decision.accepted_risks),
            ] {
                entries.iter().for_each(|entry| page.line(format!("  {mark}: {entry}")));
            }
        }
        next_step(page, &self.summary);
    }
}

impl Render for Discussions {
    fn render(&self, page: &mut Page) {
        let row = |summary: &Summary| {
            [summary.slug.to_string(), summary.phase.to_string(), status_phrase(summary)]
        };
        page.table(&Vec::from_iter(self.discussions.iter().map(row)));
        page.omitted(self.omitted);
        if self.discussions.is_empty() {
            page.hint("there are none; open one: git artel discuss open SLUG --spec FILE");
        }
    }
}

impl Render for Exported {
    fn render(&self, page: &mut Page) {
        page.line(format!("{}: {}", self.folder.display(), self.files.join(", ")));
    }
}
