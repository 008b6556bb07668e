//! Words the rows of "Needs you", for the text report, the web page and `watch`.

use super::phrases::{counted, flowing, moment, some, some_tasks};
use crate::{
    board::{
        health::{Outage, RedBase},
        ids::listed,
    },
    ops::{
        report::NeedsOwner,
        setbacks::FailingJob,
        target::{Standing, Target},
        up::StuckJob,
    },
    ring::{
        needs::{Holdup, Needs, Root},
        owner::Item,
        pacing::Response,
    },
};

pub struct Need {
    pub what: String,
    pub command: String,
}

fn need(what: String, command: impl Into<String>) -> Need {
    Need { what, command: command.into() }
}

/// Lists what waits for the owner. What can stop the most work comes first.
pub fn needs(needs: &NeedsOwner) -> Vec<Need> {
    let (board, branch) = (&needs.on_board, &needs.target.branch);
    let mut rows = Vec::from_iter(target(&needs.target));
    rows.extend(needs.budget.iter().map(|halt| need(halt.to_string(), halt.remedy())));
    rows.extend(board.outage.iter().map(|it| need(outage(branch, it), "git artel doctor")));
    rows.extend(needs.stuck.iter().map(stuck));
    rows.extend(needs.failing.iter().map(|FailingJob { session, action, task, times, why }| {
        let what = format!("{session} has failed {times} times to {action} task {task}: {why}");
        need(what, format!("git artel {action} {task} --as {session}"))
    }));
    // Keepers stop once the budget is spent, and a plain `up` would not bring them back.
    let is_explained = |it: &&Holdup| {
        needs.budget.is_some() && matches!(it.root, Root::NoCrew | Root::NoSession { .. })
    };
    rows.extend(board.holdups.iter().filter(|it| !is_explained(it)).filter_map(holdup));
    rows.extend(board.items.iter().map(|it| item(needs, it)));
    rows.extend(needs.parked.iter().map(|it| {
        let why = it.reason.as_ref().map(|why| format!(" ({why})")).unwrap_or_default();
        let behind = behind(board, &Root::Parked { task: it.task });
        let what = format!("task {}{behind} is parked: {}{why}", it.task, it.title);
        let id = it.task;
        match it.undone || it.shelved {
            true => need(
                what,
                format!(
                    "git artel drop {id}, or to have it done{}: git artel edit {id}",
                    if it.undone { " again" } else { "" }
                ),
            ),
            false => need(what, format!("git artel show {id}")),
        }
    }));
    rows.extend((needs.parked_omitted > 0).then(|| {
        let what = format!("{} more are parked", needs.parked_omitted);
        need(what, "git artel list --state parked --all")
    }));
    rows.extend(needs.target.not_pushed.iter().map(|why| need(flowing(why), "git artel sync")));
    let show_mend = |red| need(red_base(branch, red), format!("git artel show {}", red.mend));
    rows.extend(board.red_base.iter().map(show_mend));
    rows.extend((!board.flaky.is_empty()).then(|| {
        let tests = counted(board.flaky.len(), "flaky test");
        let what = format!("{tests}: {}", listed(board.flaky.keys()));
        need(what, "git artel add 'Mend the flaky tests' --kind chore")
    }));
    rows.extend(needs.mail.messages.iter().map(|it| {
        let what = format!("mail from {}: {}", it.letter.from, flowing(&it.letter.body));
        need(what, "git artel inbox")
    }));
    rows.extend((needs.mail.omitted > 0).then(|| {
        need(
            format!("{} more unread", counted(needs.mail.omitted, "message")),
            "git artel inbox --all",
        )
    }));
    rows
}

pub fn red_base(branch: &str, red: &RedBase) -> String {
    format!("{branch} is red (see task {}): {}", red.mend, some(&red.tests))
}

pub fn outage(branch: &str, outage: &Outage) -> String {
    format!("outage on {branch} since {}: {}", moment(outage.since), outage.cause)
}

fn target(target: &Target) -> Option<Need> {
    let (what, verb) = match target.standing {
        Standing::Rewound => ("was rewound, and nothing merges", "retarget"),
        _ if target.unpushed => ("has unpushed commits, which are left out", "sync --publish"),
        Standing::Lagging => ("lags what landed; move your edits out of the way", "merge"),
        Standing::Diverged => ("lags what landed, and has commits of yours", "merge"),
        Standing::Current => return None,
    };
    Some(need(format!("{} {what}", target.branch), format!("git artel {verb}")))
}

fn stuck(stuck: &StuckJob) -> Need {
    let (session, runs, job) = (&stuck.session, counted(stuck.runs as usize, "run"), &stuck.job);
    let cause = stuck.cause.as_ref().map(|cause| format!(" ({cause})")).unwrap_or_default();
    let what = match stuck.keeper {
        Response::Retrying => format!("{session} has no progress in {runs} on {job}{cause}"),
        Response::Capped => format!("{session} reached the cap of {runs} an hour on {job}"),
        Response::Stopped => {
            format!("{session} stopped after {runs} with no progress on {job}{cause}")
        }
    };
    let log = stuck.log.to_string_lossy();
    need(what, format!("tail {}", shlex::try_quote(&log).unwrap_or_default()))
}

/// `None` for a root that has a row of another kind.
fn holdup(Holdup { root, held_up }: &Holdup) -> Option<Need> {
    let work = if held_up.is_empty() { "the goal".into() } else { some_tasks(held_up) };
    Some(match root {
        Root::NoCrew => need(format!("no session is live, which holds up {work}"), "git artel up"),
        Root::NoSession { role } => {
            need(format!("no {role} is live, which holds up {work}"), "git artel up")
        }
        Root::Circle { tasks } => {
            let others = Vec::from_iter(held_up.iter().filter(|task| !tasks.contains(task)));
            let mut what = format!("{} wait for each other", some_tasks(tasks));
            if !others.is_empty() {
                what += &format!(", which holds up {}", some_tasks(others));
            }
            need(what, format!("git artel show {}", tasks.first()?))
        }
        Root::Dropped { task } => {
            need(format!("task {task} was dropped, which holds up {work}"), "git artel ready")
        }
        Root::Opinion { task, discussion } => need(
            format!("nobody is giving the second opinion on task {task}, which holds up {work}"),
            match discussion {
                Some(slug) => format!("git artel discuss run {slug}"),
                None => format!("git artel merge {task}"),
            },
        ),
        Root::Rewound | Root::Outage | Root::Answer { .. } | Root::Parked { .. } => return None,
    })
}

fn item(needs: &NeedsOwner, item: &Item) -> Need {
    if let Some(slug) = &item.discussion {
        let what = item.text.lines().next().unwrap_or_default().into();
        return need(what, format!("git artel discuss show {slug}"));
    }
    let on = |task| format!(" on task {task}{}", behind(&needs.on_board, &Root::Answer { task }));
    let (task, text) = (item.task.map(on).unwrap_or_default(), flowing(&item.text));
    let resumes = item.task.is_some_and(|task| needs.resuming.contains(&task));
    let caution = if resumes { "    # lets it land; --rework sends it back" } else { "" };
    need(
        format!("{} asks{task}: {text}", item.by),
        format!("git artel answer {} TEXT{caution}", item.id),
    )
}

/// Says how many other tasks wait behind a parked one, if any do.
fn behind(needs: &Needs, root: &Root) -> String {
    let holdup = needs.holdups.iter().find(|holdup| holdup.root == *root);
    match holdup.map_or(0, |holdup| holdup.held_up.len() - 1) {
        0 => String::new(),
        others => format!(" (with {others} behind it)"),
    }
}
