//! Words the facts of a report, so that its text and its web page agree. Other views use the
//! helpers for times and counts too.

use crate::{
    board::{
        card::State,
        goal::Goal,
        ids::{listed, one_line},
        journal::Verb,
        span::Span,
    },
    night::{Account, Cause},
    ops::report::{Catch, Report, Takeover, Trouble, TroubleKind, Waived},
    ring::question::{self, Question},
    store::Entry,
};
use jiff::{Timestamp, tz::TimeZone};
use std::{cmp::Reverse, collections::BTreeMap, fmt::Display, time::Duration};
use unicode_truncate::UnicodeTruncateStr;

/// How many items a phrase names before it only counts the rest.
const MOST_NAMED: usize = 5;
const MOST_TASKS_NAMED: usize = 3;
const GOAL_COLUMNS: usize = 80;

/// Makes `text` one line with no control characters, and cuts it to this many columns.
pub fn clipped(text: &str, columns: usize) -> String {
    let line = one_line(text);
    match line.unicode_truncate(columns).0.len() == line.len() {
        true => line,
        false => format!("{}…", line.unicode_truncate(columns.saturating_sub(1)).0),
    }
}

/// Joins the lines of some prose.
pub fn flowing(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Such as `a, b, c, d, e and 7 more`.
pub fn some(items: impl IntoIterator<Item = impl Display>) -> String {
    first_of(items, MOST_NAMED)
}

fn first_of(items: impl IntoIterator<Item = impl Display>, most: usize) -> String {
    let mut items = items.into_iter();
    let named = listed(items.by_ref().take(most));
    match items.count() {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}

/// Such as `task 1`, or `tasks 1, 2`.
pub fn some_tasks(
    ids: impl IntoIterator<Item = impl Display, IntoIter: ExactSizeIterator>,
) -> String {
    let ids = ids.into_iter();
    format!("task{} {}", if ids.len() == 1 { "" } else { "s" }, first_of(ids, MOST_TASKS_NAMED))
}

pub fn local(at: Timestamp, format: &str) -> String {
    TimeZone::system().to_datetime(at).strftime(format).to_string()
}

pub fn clock(at: Timestamp) -> String {
    local(at, "%H:%M")
}

/// A time that may lie days back. Its day is named if the clock alone could mislead.
pub fn moment(at: Timestamp) -> String {
    let is_recent = Span::between(at, Timestamp::now()) < Span::minutes(20 * 60);
    if is_recent { clock(at) } else { local(at, "%-d %b %H:%M") }
}

pub fn seconds(seconds: u64) -> String {
    length(Span(Duration::from_secs(seconds)))
}

/// A duration, rounded to whole minutes if it is a minute or more.
pub fn length(span: Span) -> String {
    let seconds = span.0.as_secs();
    let rounded = if seconds < 60 { seconds } else { (seconds + 30) / 60 * 60 };
    Span(Duration::from_secs(rounded)).to_string()
}

pub fn period(report: &Report) -> String {
    let is_long = Span::between(report.since, report.until) >= Span::minutes(24 * 60);
    let end = if is_long { day_and_time(report.until) } else { clock(report.until) };
    format!("{} to {end}", day_and_time(report.since))
}

/// Such as `Sat 2 Jan 22:30`.
pub fn day_and_time(at: Timestamp) -> String {
    local(at, "%a %-d %b %H:%M")
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// How many tasks are in each state that has any.
pub fn tally(counts: &BTreeMap<State, u32>) -> String {
    let present = counts.iter().filter(|(_, count)| **count > 0);
    listed(present.map(|(state, count)| format!("{count} {state}")))
}

pub fn counts(counts: &BTreeMap<State, u32>) -> String {
    let text = tally(counts);
    if text.is_empty() { "no tasks".into() } else { text }
}

/// The goal in one line, for `status` and `watch`.
pub fn goal_line(goal: &Goal) -> String {
    let state = if goal.met.is_some() { "met" } else { "not met" };
    clipped(&format!("goal ({state}): {}", flowing(&goal.text)), GOAL_COLUMNS)
}

pub fn whether_met(goal: &Goal) -> String {
    match &goal.met {
        Some(met) => format!("met at {}, says {}: {}", moment(met.at), met.by, flowing(&met.why)),
        None => format!("not met; it was set at {}", moment(goal.at)),
    }
}

/// Since when a task has waited. `None` is some time before the report's period.
pub fn since(at: Option<Timestamp>, report: &Report) -> String {
    at.map_or_else(
        || format!("since before {}", moment(report.since)),
        |at| format!("since {}", moment(at)),
    )
}

pub fn trouble(trouble: &Trouble, branch: &str) -> String {
    let end = |until: &Option<Timestamp>| {
        until.map_or("and was not seen to recover".into(), |at| format!("until {}", clock(at)))
    };
    let why =
        |reason: &Option<String>| flowing(reason.as_deref().unwrap_or("no reason is recorded"));
    match &trouble.kind {
        TroubleKind::RedBase { tests, until } => {
            format!("{branch} was red {}: {}", end(until), some(tests))
        }
        TroubleKind::Outage { cause, until } => {
            format!("outage on {branch} {}: {cause}", end(until))
        }
        TroubleKind::Flaky { tests } => format!("flaky: {}", listed(tests)),
        TroubleKind::Circle { task, to } => {
            format!("a circle of scopes: task {task} gave way to {}", some_tasks(to))
        }
        TroubleKind::SentBack { task, reason } => format!("task {task} sent back: {}", why(reason)),
        TroubleKind::Unreviewed { task } => {
            format!("task {task} was not reviewed, since the observer's agent failed")
        }
        TroubleKind::Parked { task, reason } => format!("task {task} parked: {}", why(reason)),
    }
}

pub fn waiver(waived: &Waived) -> String {
    let what = if waived.places.is_empty() { some(&waived.findings) } else { some(&waived.places) };
    format!("by {}: {} ({what})", waived.by, flowing(&waived.reason))
}

/// `None` if nothing was verified or merged.
pub fn time_verifying(report: &Report) -> Option<String> {
    let is_verdict = |entry: &&Entry| entry.verb() == Some(Verb::Verify);
    let (runs, account) = (report.journal.iter().filter(is_verdict).count(), &report.account);
    let (spent, gate) = (account.seconds_verifying, account.seconds_in_gate);
    (runs > 0 || spent + gate > 0).then(|| {
        format!(
            "{} for {}, and {} in the gate",
            seconds(spent),
            counted(runs, "verdict"),
            seconds(gate)
        )
    })
}

/// Unfinished tasks first, then those that landed with a waiver; the newest first among equals.
pub fn by_concern(catches: &[Catch]) -> Vec<&Catch> {
    let mut catches: Vec<&Catch> = catches.iter().rev().collect();
    catches.sort_by_key(|it| (it.state.is_finished(), !it.survivors.iter().any(|row| row.waived)));
    catches
}

pub fn catch(catch: &Catch) -> String {
    let survivors = catch.survivors.first().map(|first| {
        let place = format!("{}:{}", first.file, first.line);
        match catch.survivors.len() {
            1 => format!("a break survived at {place}"),
            count => format!("{count} breaks survived, one at {place}"),
        }
    });
    let waived = catch.survivors.iter().filter(|row| row.waived).count();
    let waived = (waived > 0).then(|| format!("{waived} waived"));
    let back = catch.sent_back.last().map(|reason| match catch.sent_back.len() {
        1 => format!("sent back: {reason}"),
        times => format!("sent back {times} times: {reason}"),
    });
    [survivors, waived, back].into_iter().flatten().collect::<Vec<_>>().join("; ")
}

pub fn how_decided(question: &Question) -> &'static str {
    if question.state == question::Standing::Default { "by default" } else { "by vote" }
}

pub fn takeover(takeover: &Takeover) -> String {
    let silence = takeover.silent_for.map(seconds);
    let silence = silence.map(|length| format!(", silent for {length}")).unwrap_or_default();
    let what = takeover.task.map_or("the coordinator's role".into(), |id| format!("task {id}"));
    match &takeover.to {
        Some(heir) => format!("{heir} took {what} from {}{silence}", takeover.from),
        None => format!("{what} was freed from {}{silence}", takeover.from),
    }
}

pub fn cause(cause: Cause) -> &'static str {
    match cause {
        Cause::Outage => "an outage kept tasks from being tested",
        Cause::Coordinator => "verified work waited for a silent or missing coordinator",
        Cause::Observer => "a submission waited for a silent or missing observer",
        Cause::Executor => "a silent executor held a task",
        Cause::Crew => "tasks were ready, and every executor was silent",
        Cause::Owner => "nothing was under way, and a task waited for you",
    }
}

/// The minutes lost to each cause, the largest first. Causes with none are left out.
pub fn losses(account: &Account) -> Vec<(u64, String)> {
    let costly = account.minutes_lost.iter().filter(|(_, minutes)| **minutes > 0);
    let mut losses: Vec<_> =
        costly.map(|(why, minutes)| (*minutes, format!("while {}", cause(*why)))).collect();
    losses.sort_by_key(|(minutes, _)| Reverse(*minutes));
    losses
}
