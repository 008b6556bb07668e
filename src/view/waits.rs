//! Words what a task waits for.

use super::report::{clock, some_tasks};
use crate::ring::waits::Wait;

/// Completes "waits for …".
pub(super) fn awaited(wait: &Wait) -> String {
    match wait {
        Wait::Earlier { tasks } => format!("{} to merge", some_tasks(tasks)),
        Wait::Dropped { task } => format!("task {task}, which was dropped"),
        Wait::Files { tasks } => format!("files held by {}", some_tasks(tasks)),
        Wait::Number { tasks } => format!("{} to land a lower number", some_tasks(tasks)),
        Wait::Executor => "an executor".into(),
        Wait::Holder { session } => format!("{session} to submit"),
        Wait::SilentHolder { session } => format!("{session}, who is silent"),
        Wait::OtherTask { session, task } => format!("{session} to finish task {task}"),
        Wait::Observer => "an observer".into(),
        Wait::Verdict { session } => format!("the verdict of {session}"),
        Wait::Review => "the review by an observer's model".into(),
        Wait::Judgement => "an observer to waive or reject".into(),
        Wait::Vote { question } => format!("the vote on question {question}"),
        Wait::Opinion { discussion: Some(slug) } => format!("the second opinion {slug}"),
        Wait::Opinion { discussion: None } => "a second opinion on its guarded paths".into(),
        Wait::Decision { discussion } => format!("the owner's decision in {discussion}"),
        Wait::Shelved => "the owner to edit or drop it, since it is held back".into(),
        Wait::Merge => "a merge".into(),
        Wait::Grant => "the coordinator's grant of registry files".into(),
        Wait::Recut => "a new cut by the coordinator".into(),
        Wait::Answer => "the owner's answer".into(),
        Wait::Undone => "the owner, who undid it, to edit or drop it".into(),
        Wait::Outage { retry_at } => format!("an outage's next try, at {}", clock(*retry_at)),
        Wait::Retarget => "the owner to accept the rewound target".into(),
    }
}

/// Whether this is the usual wait of a task's state, so that a list need not spell it out.
pub(super) fn is_usual(wait: &Wait) -> bool {
    matches!(
        wait,
        Wait::Executor | Wait::Holder { .. } | Wait::Observer | Wait::Verdict { .. } | Wait::Merge
    )
}
