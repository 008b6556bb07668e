//! Renders the web page of `report --html`. It is one file, with no scripts and nothing to fetch,
//! and the template escapes all text.

use super::{
    needs::needs,
    phrases::{self, clock},
    task_history::task_section,
    timeline::timeline,
};
use crate::{
    board::ids::{TaskId, one_line},
    ops::report::{Report, TaskHistory},
    view::{
        spend::{in_runs, shares},
        waits::awaited,
    },
};
use maud::{Markup, PreEscaped, html};

/// The start of every page. `--html` overwrites a file only if it begins with this.
pub const SIGNATURE: &str = "<!DOCTYPE html>\n<!-- git artel report -->\n";
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'";

pub fn html(report: &Report, histories: &[TaskHistory]) -> String {
    let (happened, period) = (&report.events, phrases::period(report));
    let needs = needs(&report.needs_owner);
    let figures = [
        (needs.len() as u64, "for you"),
        (happened.landed.len() as u64, "landed"),
        (happened.caught.len() as u64, "caught"),
        (report.account.total_lost(), "minutes lost"),
    ];
    let page = html! {
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                // Without an icon of its own, a browser asks the server for one.
                link rel="icon" href="data:,";
                title { "The night of " (period) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header {
                    div {
                        h1 { "The night on " (one_line(&report.needs_owner.target.branch)) }
                        p.quiet { (period) " · " span.step { "now " (phrases::counts(&report.counts)) } }
                    }
                    ul.figures { @for (figure, label) in figures { li { b { (figure) } (label) } } }
                }
                @if let Some(goal) = &report.goal {
                    section {
                        h2 { "Goal" }
                        p { @for line in goal.text.lines() { (one_line(line)) br; } }
                        p class=(if goal.met.is_some() { "merged" } else { "parked" }) {
                            (one_line(&phrases::whether_met(goal)))
                        }
                    }
                }
                @if !needs.is_empty() {
                    section.needs {
                        h2 { "Needs you" }
                        ul { @for need in &needs {
                            li { span { (one_line(&need.what)) } code { (one_line(&need.command)) } }
                        } }
                    }
                }
                section { h2 { "Timeline" } (timeline(report)) }
                div.columns { (findings(report)) }
                section {
                    h2 { "Tasks, their changes and their breaks" }
                    @if histories.is_empty() { p.quiet { "No task was worked on." } }
                    @for it in histories { (task_section(it, report)) }
                }
            }
        }
    };
    format!("{SIGNATURE}{}\n", page.into_string())
}

fn task_link(id: TaskId, title: &str) -> Markup {
    html! { a href={ "#task-" (id) } { span.quiet { (id) } " " (one_line(title)) } }
}

fn findings(report: &Report) -> Markup {
    let happened = &report.events;
    let caught = phrases::by_concern(&happened.caught).into_iter().map(|it| {
        html! {
            (task_link(it.task, &it.title)) " " small class=(it.state) { (it.state) }
            p.quiet { (one_line(&phrases::catch(it))) }
        }
    });
    let decisions = report.decisions.iter().map(|it| {
        html! {
            (one_line(&it.asked.text)) " "
            b { (one_line(it.decision.as_deref().unwrap_or_default())) }
            p.quiet { (phrases::how_decided(it)) "; to undo: " (one_line(&it.asked.undo_cost)) }
            @for (voter, ballot) in &it.ballots {
                p.quiet { (voter) ", for " (one_line(&ballot.option)) ": " (one_line(&ballot.reason)) }
            }
        }
    });
    let takeovers = happened.takeovers.iter();
    let takeovers =
        takeovers.map(|it| html! { time { (clock(it.at)) } " " (phrases::takeover(it)) });
    let losses = phrases::losses(&report.account);
    let losses = losses.iter().map(|(minutes, why)| html! { b { (minutes) } " " (why) });
    let unfinished = report.unfinished.iter().map(|it| {
        html! {
            @if report.cards.contains_key(&it.task) { (task_link(it.task, &it.title)) }
            @else { span.quiet { (it.task) } " " (one_line(&it.title)) }
            " " small class=(it.state) { (it.state) }
            p.quiet { "waits for " (awaited(&it.wait)) ", " (phrases::since(it.since, report)) }
        }
    });
    let troubles = report.troubles.0.iter().map(|it| {
        let trouble = phrases::trouble(it, &report.needs_owner.target.branch);
        html! { time { (clock(it.at)) } " " (one_line(&trouble)) }
    });
    let waivers = happened.waivers.iter().map(|it| {
        html! { (task_link(it.task, &it.title)) p.quiet { (one_line(&phrases::waiver(it))) } }
    });
    let verifying = phrases::time_verifying(report).map(|time| html! { (time) });
    let total = Some(&report.spend.total).filter(|total| total.runs > 0);
    let spend = total.map(|total| html! { b { (in_runs(total)) } }).into_iter();
    let spend = spend.chain(shares(&report.spend).into_iter().map(|row| html! { (row) }));
    html! {
        (list("Unfinished", unfinished.collect()))
        (list("Troubles", troubles.collect()))
        (list("Caught", caught.collect()))
        (list("Waivers", waivers.collect()))
        (list("Decisions", decisions.collect()))
        (list("Takeovers", takeovers.collect()))
        (list("Minutes lost", losses.collect()))
        (list("Verifying", verifying.into_iter().collect()))
        @if total.is_some() { (list("Spend", spend.collect())) }
    }
}

/// A section with a list. Rows after the fourth are collapsed.
fn list(heading: &str, rows: Vec<Markup>) -> Markup {
    let (first, rest) = rows.split_at(rows.len().min(4));
    html! {
        section {
            h2 { (heading) }
            @if rows.is_empty() { p.quiet { "None." } }
            ul { @for row in first { li { (row) } } }
            @if !rest.is_empty() {
                details {
                    summary.quiet { (rest.len()) " more" }
                    ul { @for row in rest { li { (row) } } }
                }
            }
        }
    }
}
