//! Brings onto the board what has happened to the pull requests: merges, closings, and requests for
//! changes. A reviewer's words reach an agent, so only those of people with write access are taken.

use super::{
    host::Host,
    outcome::{Heard, Outcome},
    pieces::Unpublished,
};
use crate::{
    board::{
        ids::{TaskId, listed},
        limits,
        planning::{AddRemark, AddTask, Draft},
        pull_requests::{Published, PullRequests, RecordPullRequests},
        reopening::Reopen,
    },
    forge::{ChangeRequest, Comment, PullRequest, RequestState},
    ops::{Context, judge},
    ring::{
        mail::Letter,
        owner::{self, Escalate},
    },
};
use anyhow::Result;
use std::collections::BTreeMap;

/// How much of a review stands in a task's `reason`. The task's notes have it all.
const REASON_CHARS: usize = 300;

pub fn hear(
    cx: &Context,
    host: &mut Host,
    record: &mut PullRequests,
    work: &Unpublished,
) -> Result<()> {
    for (branch, request) in host.requests.clone() {
        let published = record.branches.entry(branch.clone()).or_default();
        let (number, tasks) = (request.number, published.tasks.clone());
        published.number = Some(number);
        let is_settled = match request.state {
            RequestState::Open => {
                published.closed = None;
                host.report(&branch, &tasks, Outcome::Unchanged);
                for asked in host.forge.change_requests(number)? {
                    host.heard.extend(pass_on(cx, published, &request, &asked, work)?);
                }
                false
            }
            // One that was merged into another's branch is settled when that one is.
            RequestState::Merged => {
                host.report(&branch, &tasks, Outcome::Merged);
                request.base == host.target || !work.has_any_of(published)
            }
            RequestState::Closed => {
                let is_settled = !work.has_any_of(published) || ask_owner(cx, published, &request)?;
                if !is_settled {
                    host.report(&branch, &tasks, Outcome::Closed);
                }
                is_settled
            }
        };
        if is_settled {
            host.requests.remove(&branch);
            // The branch may be used again, and is still ours to overwrite.
            *published = Published { tips: published.tips.clone(), ..Published::default() };
        }
        cx.act(RecordPullRequests { record, what: &format!("news of pull request {number}") })?;
    }
    Ok(())
}

/// Puts a closed pull request in the owner's queue. Returns whether the owner has answered.
fn ask_owner(cx: &Context, published: &mut Published, request: &PullRequest) -> Result<bool> {
    if let Some(item) = published.closed {
        return Ok(owner::waiting(&cx.store.board()?)?.iter().all(|it| it.id != item));
    }
    let work = match listed(&published.tasks).as_str() {
        "" => "its work".into(),
        tasks => format!("task {tasks}"),
    };
    let text = &format!(
        "{} was closed without a merge, and {work} is still on the target here. Take out what is not wanted with `git artel undo ID --reason TEXT`. Once you answer this, `git artel publish` opens a new pull request for the rest.",
        request.url
    );
    published.closed = Some(cx.act(Escalate { text, task: None, work: None })?.id);
    Ok(false)
}

/// Gives a new request for changes to the tasks that it is about.
fn pass_on(
    cx: &Context,
    published: &mut Published,
    request: &PullRequest,
    asked: &ChangeRequest,
    work: &Unpublished,
) -> Result<Option<Heard>> {
    if !published.heard.insert(asked.id.clone()) {
        return Ok(None);
    }
    let mut heard = Heard { number: request.number, by: asked.author.clone(), tasks: Vec::new() };
    if !asked.may_write {
        return Ok(Some(heard));
    }
    let is_new =
        |it: &&Comment| !it.text.trim().is_empty() && published.heard.insert(it.id.clone());
    let comments = Vec::from_iter(asked.comments.iter().filter(is_new));
    let mut by_task: BTreeMap<TaskId, Vec<&Comment>> = BTreeMap::new();
    let mut general = Vec::new();
    for comment in comments {
        let writer = |file| work.last_to_write(file, &published.tasks);
        match comment.file.as_deref().and_then(writer) {
            Some(task) => by_task.entry(task).or_default().push(comment),
            None => general.push(comment),
        }
    }
    if let [only] = published.tasks[..] {
        by_task.entry(only).or_default();
    }
    let heading = format!("{} requested changes on {}", asked.author, request.url);
    for (&task, own) in &by_task {
        send_back(cx, task, &heading, &quoted(general.iter().chain(own)))?;
    }
    heard.tasks.extend(by_task.into_keys());
    if heard.tasks.is_empty() {
        heard.tasks.push(add_task(cx, request, &heading, &quoted(&general))?);
    }
    Ok(Some(heard))
}

/// The comments, each with its place, cut to what a task's note can hold.
fn quoted<'a>(comments: impl IntoIterator<Item = &'a &'a Comment>) -> String {
    let paragraph = |Comment { file, line, text, .. }: &&Comment| {
        let line = line.map(|line| format!(":{line}")).unwrap_or_default();
        let place = file.as_ref().map(|file| format!("{file}{line}: ")).unwrap_or_default();
        format!("{place}{}", text.trim().replace("\r\n", "\n"))
    };
    let text = Vec::from_iter(comments.into_iter().map(paragraph)).join("\n\n");
    let end = text.floor_char_boundary(limits::TEXT.bytes * 9 / 10);
    match &text[..end] {
        "" => "(with no comment)".into(),
        start if end < text.len() => format!("{start}\n\n(the rest is in the pull request)"),
        _ => text,
    }
}

/// Returns a task for rework with the comments, or adds them to a rework that has begun.
fn send_back(cx: &Context, id: TaskId, heading: &str, comments: &str) -> Result<()> {
    let (card, text) = (cx.store.board()?.card(id)?, &format!("{heading}:\n{comments}"));
    let words = Vec::from_iter(comments.split_whitespace()).join(" ");
    let reason = &match words.char_indices().nth(REASON_CHARS) {
        Some((end, _)) => format!("{heading}: {}… (see the task's notes)", &words[..end]),
        None => format!("{heading}: {words}"),
    };
    if card.remarks.last().is_none_or(|last| last.text != *text) {
        cx.act(AddRemark { id, text })?;
    }
    if card.has_landed() {
        cx.act(Reopen { id, reason })?;
    } else if card.state.is_handed_in() {
        judge::reject(cx, id, reason)?;
    } else if let Some(holder) = card.holder.filter(|_| card.reason.as_ref() != Some(reason)) {
        let body = format!("About task {id}: {text}");
        cx.mailbox()
            .post(&[holder], &Letter { from: cx.me.clone(), at: cx.store.clock.now(), body })?;
    }
    Ok(())
}

/// A task for a review that names no file of any task in the pull request.
fn add_task(cx: &Context, request: &PullRequest, heading: &str, comments: &str) -> Result<TaskId> {
    let title = format!("Make the changes requested on pull request {}", request.number);
    let (board, body) = (cx.store.board()?, format!("{heading}:\n{comments}"));
    for id in board.index().titled(&title)? {
        if board.card(id).is_ok_and(|card| card.body == body && !card.state.is_finished()) {
            return Ok(id);
        }
    }
    let draft = &Draft {
        title: Some(title),
        body: Some(body),
        priority: Some(1),
        again: true,
        ..Draft::default()
    };
    Ok(cx.act(AddTask { draft, numbers: &[] })?.id)
}
