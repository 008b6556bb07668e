//! Words the facts of a report, so that its text and its web page agree. Other views use the
//! helpers for times and counts too.

use crate::{
    board::{
        card::State,
        ids::{listed, one_line},
        span::Span,
    },
    night::{Account, Cause},
    ops::{
        report::{Catch, NeedsOwner, Report, Takeover},
        target::Standing,
    },
    ring::{
        pacing::Response,
        question::{self, Question},
    },
};
use jiff::{Timestamp, tz::TimeZone};
use std::{cmp::Reverse, collections::BTreeMap, time::Duration};
use unicode_truncate::UnicodeTruncateStr;

/// Makes `text` one line with no control characters, and cuts it to this many columns.
pub fn clipped(text: &str, columns: usize) -> String {
    let line = one_line(text);
    match line.unicode_truncate(columns).0.len() == line.len() {
        true => line,
        false => format!("{}…", line.unicode_truncate(columns.saturating_sub(1)).0),
    }
}

pub fn local(at: Timestamp, format: &str) -> String {
    TimeZone::system().to_datetime(at).strftime(format).to_string()
}

pub fn clock(at: Timestamp) -> String {
    local(at, "%H:%M")
}

/// A duration, rounded to whole minutes if it is a minute or more.
pub fn length(span: Span) -> String {
    let seconds = span.0.as_secs();
    let rounded = if seconds < 60 { seconds } else { (seconds + 30) / 60 * 60 };
    Span(Duration::from_secs(rounded)).to_string()
}

pub fn period(report: &Report) -> String {
    let is_long = Span::between(report.since, report.until) >= Span::minutes(24 * 60);
    let format = "%a %-d %b %H:%M";
    let end = if is_long { local(report.until, format) } else { clock(report.until) };
    format!("{} to {end}", local(report.since, format))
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

pub struct Need {
    pub what: String,
    pub command: String,
}

/// Lists what waits for the owner. Trouble with the target comes first, since it can stop every
/// merge.
pub fn needs(needs: &NeedsOwner) -> Vec<Need> {
    let need = |what: String, command: String| Need { what, command };
    let target = &needs.target;
    let trouble = match target.standing {
        Standing::Rewound => Some(("was rewound, and nothing merges", "retarget")),
        _ if target.unpushed => {
            Some(("has unpushed commits, which are left out", "sync --publish"))
        }
        Standing::Lagging => Some(("lags what landed; move your edits out of the way", "merge")),
        Standing::Diverged => Some(("lags what landed, and has commits of yours", "merge")),
        Standing::Current => None,
    };
    let trouble = trouble
        .map(|(what, verb)| need(format!("{} {what}", target.branch), format!("git artel {verb}")));
    let stuck = needs.stuck.iter().map(|it| {
        let (session, runs) = (&it.session, counted(it.runs as usize, "run"));
        let (log, job) = (it.log.to_string_lossy(), &it.job);
        let read = format!("tail {}", shlex::try_quote(&log).unwrap_or_default());
        let cause = it.cause.as_ref().map(|cause| format!(" ({cause})")).unwrap_or_default();
        match it.keeper {
            Response::Retrying => {
                need(format!("{session} has no progress in {runs} on {job}{cause}"), read)
            }
            Response::Capped => {
                need(format!("{session} reached the cap of {runs} an hour on {job}"), read)
            }
            Response::Stopped => need(
                format!("{session} stopped after {runs} with no progress on {job}{cause}"),
                read,
            ),
        }
    });
    let items = needs.items.iter().map(|item| match &item.discussion {
        Some(slug) => need(
            item.text.lines().next().unwrap_or_default().into(),
            format!("git artel discuss show {slug}"),
        ),
        None => {
            let task = item.task.map(|id| format!(" on task {id}")).unwrap_or_default();
            let text = item.text.split_whitespace().collect::<Vec<_>>().join(" ");
            need(
                format!("{} asks{task}: {text}", item.by),
                format!("git artel answer {} TEXT", item.id),
            )
        }
    });
    let parked = needs.parked.iter().map(|it| {
        let why = it.reason.as_ref().map(|why| format!(" ({why})")).unwrap_or_default();
        let what = format!("task {} is parked: {}{why}", it.task, it.title);
        need(what, format!("git artel show {}", it.task))
    });
    let more = (needs.parked_omitted > 0).then(|| {
        let what = format!("{} more are parked", needs.parked_omitted);
        need(what, "git artel list --state parked --all".into())
    });
    trouble.into_iter().chain(stuck).chain(items).chain(parked).chain(more).collect()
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
    let silence = takeover.silent_for.map(|seconds| length(Span(Duration::from_secs(seconds))));
    let silence = silence.map(|length| format!(", silent for {length}")).unwrap_or_default();
    let what = takeover.task.map_or("the coordinator's role".into(), |id| format!("task {id}"));
    match &takeover.to {
        Some(heir) => format!("{heir} took {what} from {}{silence}", takeover.from),
        None => format!("{what} was freed from {}{silence}", takeover.from),
    }
}

pub fn cause(cause: Cause) -> &'static str {
    match cause {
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
