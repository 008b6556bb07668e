//! Renders the results of `join`, `leave`, `run`, `status` and `retarget`. The lines on the target
//! branch are shared with `merge` and `sync`.

use super::{
    Page, Render,
    report::{goal_line, outage, red_base, tally},
    spend::spend_line,
};
use crate::{
    board::{crew::Role, ids::listed, span::Span},
    ops::{
        join::{Joined, Left, greeting},
        retarget::Retargeted,
        run::Ran,
        status::{Session, Status},
        target::{Standing, Target},
    },
};
use std::time::Duration;

impl Render for Joined {
    /// Only the path goes to stdout, so that `cd "$(git artel join)"` works.
    fn render(&self, page: &mut Page) {
        page.line(self.worktree.to_string_lossy());
        page.hint(format!(
            "{}; work in that folder, and start with: git artel next",
            greeting(&self.session, self.role)
        ));
    }
}

impl Render for Left {
    fn render(&self, page: &mut Page) {
        page.line(format!("{} has left", self.session));
        if let Some(kept) = &self.kept {
            page.line(format!("kept {}: it holds files that no commit has", kept.display()));
            page.hint(
                "leave it for the owner, who sees those files with `git status --ignored` there",
            );
        }
    }
}

impl Render for Ran {
    fn render(&self, _: &mut Page) {}

    fn exit_code(&self) -> u8 {
        self.exit.try_into().unwrap_or(1)
    }
}

impl Render for Status {
    fn render(&self, page: &mut Page) {
        self.goal.iter().for_each(|goal| page.line(goal_line(goal)));
        target(page, &self.target);
        self.red_base.iter().for_each(|red| page.line(red_base(&self.target.branch, red)));
        self.outage.iter().for_each(|it| page.line(outage(&self.target.branch, it)));
        self.gate.render(page);
        let counts = tally(&self.counts);
        page.line(format!("tasks: {}", if counts.is_empty() { "none" } else { &counts }));
        spend_line(&self.spend).into_iter().for_each(|line| page.line(line));
        for (count, one, many) in [
            (
                self.for_owner,
                "item waits for the owner: git artel owner",
                "items wait for the owner: git artel owner",
            ),
            (
                self.open_questions,
                "question is open: git artel questions",
                "questions are open: git artel questions",
            ),
        ] {
            if count > 0 {
                page.line(format!("{count} {}", if count == 1 { one } else { many }));
            }
        }
        if self.sessions.len() > 1 {
            page.line("ring (each watches the next):");
        }
        let row = |session: &Session| {
            let stands_in = session.role != Role::Coordinator
                && self.coordinator.as_ref() == Some(&session.name);
            [
                format!("{}{}", session.name, if session.name == self.me { " (you)" } else { "" }),
                format!("{}{}", session.role, if stands_in { ", coordinating" } else { "" }),
                session.silent_for.map_or("never seen".into(), |seconds| {
                    format!("silent {}", Span(Duration::from_secs(seconds)))
                }),
                session.task.map(|id| format!("task {id}")).unwrap_or_default(),
            ]
        };
        page.table(&self.sessions.iter().map(row).collect::<Vec<_>>());
        if self.sessions.is_empty() {
            page.hint("nobody has joined; in each agent's window, run: git artel join");
        }
    }
}

impl Render for Retargeted {
    fn render(&self, page: &mut Page) {
        target(page, &self.target);
        if !self.carried.is_empty() {
            page.line(format!("carried over: task {}", listed(&self.carried)));
        }
        if !self.left_out.is_empty() {
            page.warn(format!("task {} stays merged, though the target no longer holds it; to redo one: git artel add TITLE --again", listed(&self.left_out)));
        }
    }
}

pub(super) fn target(page: &mut Page, target: &Target) {
    let (branch, tip) =
        (&target.branch, target.tip.as_ref().map_or("no commit", |tip| tip.short()));
    let landed = target.landed.as_ref().map_or("", |landed| landed.short());
    page.line(match target.standing {
        Standing::Current => format!("target: {branch} at {tip}"),
        Standing::Lagging => format!("target: {branch} at {tip} lags the landed tip {landed}; once the owner has committed or moved the edits that are in the way, run: git artel merge"),
        Standing::Diverged if target.unpushed => format!("target: {branch} at {tip} lags the landed tip {landed}"),
        Standing::Diverged => format!("target: {branch} at {tip} lags the landed tip {landed} and has the owner's commits; take them in with: git artel merge"),
        Standing::Rewound => {
            let place = target.rewound_on.as_ref().map_or(format!("to {tip}"), |remote| format!("on {remote}"));
            format!("target: {branch} was rewound {place}; nothing merges until the owner accepts that, which keeps the landed work that {branch} never held: git artel retarget")
        }
    });
    if target.unpushed {
        page.line(format!("{branch} has unpushed commits, which the crew leaves out until the owner pushes them or runs: git artel sync --publish"));
    }
    target.blocked_by.iter().chain(&target.not_pushed).for_each(|why| page.warn(why));
}
