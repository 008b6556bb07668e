//! Renders one task for the report's web page: its history, its evidence, its change, and each break as a diff.

use super::{
    marked_diff::marked_diff,
    phrases::{clock, counted},
};
use crate::{
    board::{account::Status, evidence::Outcome, ids::one_line},
    ops::report::{BreakHistory, Report, TaskHistory},
};
use maud::{Markup, html};

const DIFF_LINES: usize = 40;

pub fn task_section(history: &TaskHistory, report: &Report) -> Markup {
    let card = history.card;
    let landing = report.events.landed.iter().find(|it| it.task == card.id);
    let is_unguarded = card.verdict.as_ref().is_some_and(|it| card.shortfall(it).is_some());
    html! {
        details.task open[is_unguarded] {
            summary {
                span.quiet { (card.id) }
                span { (one_line(&card.title)) }
                span.quiet { @if let Some(evidence) = &card.verdict { (evidence.tally()) } }
                span class={ "state " (card.state) } {
                    (card.state) @if let Some(landing) = landing { " " (clock(landing.at)) }
                }
            }
            // A link to something inside a closed `details` opens it.
            div id={ "task-" (card.id) } {
                p.quiet { @for (nth, entry) in history.journal.iter().enumerate() {
                    @if nth > 0 { " · " }
                    span.step title=(one_line(&entry.subject)) {
                        (clock(entry.at)) " " (one_line(&entry.operation)) " by " (one_line(&entry.by))
                    }
                } }
                @if let Some(reason) = &card.reason { p { (one_line(reason)) } }
                @if let Some(guards) = card.submission.as_ref().and_then(|it| it.guards.as_ref()) {
                    p { "Its tests guard: " (one_line(guards)) }
                }
                @if let Some(evidence) = card.evidence() {
                    p { "Checked by " (evidence.by) ": " code { (one_line(&evidence.summary)) } }
                    @if let Some(confinement) = evidence.confinement { p { "Sandbox: " (confinement) } }
                    @if let Some(account) = &evidence.lines { p { "Lines: " (account.tally()) } }
                    @for caveat in &evidence.caveats { p { "Caveat: " (one_line(caveat)) } }
                    @for lines in evidence.lines().filter(|it| it.status == Status::Unexamined) {
                        p { "Not examined: " code { (one_line(&lines.place())) } ", since " (one_line(&lines.why)) }
                    }
                }
                @for remark in &card.remarks {
                    p { "Note by " (remark.by) ": " @for line in remark.text.lines() { (one_line(line)) br; } }
                }
                @if let Some(diff) = &history.diff { (marked_diff(diff)) }
                @if !history.breaks.is_empty() {
                    details.breaks open[history.breaks.iter().any(|it| it.ever_survived)] {
                        summary.quiet { (counted(history.breaks.len(), "break")) }
                        @for tried in &history.breaks { (figure(tried)) }
                    }
                }
            }
        }
    }
}

fn figure(tried: &BreakHistory) -> Markup {
    let trial = &tried.trial;
    let (class, verdict) = match trial.outcome {
        Outcome::Survived if !tried.is_current => ("waived", "survived an earlier round"),
        Outcome::Survived if tried.waiver.is_some() => ("waived", "waived"),
        Outcome::Caught if tried.ever_survived => ("caught", "survived, then caught"),
        outcome => (outcome.into_str(), outcome.into_str()),
    };
    let lines = trial.patch.lines().skip_while(|line| !line.starts_with("@@")).skip(1);
    let more = lines.clone().count().saturating_sub(DIFF_LINES);
    html! {
        figure {
            figcaption {
                b class=(class) { (verdict) } " "
                code { (one_line(&trial.file)) ":" (trial.line) } " "
                span.quiet { (trial.kind) ": " (one_line(&trial.what)) }
            }
            @if lines.clone().next().is_some() {
                pre { code {
                    @for line in lines.take(DIFF_LINES) { (diff_line(line)) }
                    @if more > 0 { span.quiet { "… and " (more) " more lines" } }
                } }
            }
            @if let Some(waiver) = tried.waiver {
                p { "Waived by " (waiver.by) ": " (one_line(&waiver.reason)) }
            } @else if let Some(run) = &trial.run {
                p.quiet { (one_line(&run.brief())) }
            }
        }
    }
}

fn diff_line(line: &str) -> Markup {
    let text = one_line(&line.replace('\t', "    "));
    html! {
        @match line.chars().next() {
            Some('+') => ins { (text) },
            Some('-') => del { (text) },
            Some(' ') => span { (text) },
            _ => span.quiet { (text) },
        }
    }
}
