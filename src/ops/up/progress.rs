//! Tells a keeper (a session's supervisor process) whether its agent made progress. It reads marks
//! from the board and the session's worktree: values, such as a task's stage or a commit's tree,
//! that are new only if work was done.

use crate::{
    board::{
        Board,
        card::{Card, State},
        ids::{Oid, TaskId},
    },
    ops::{Context, ring::next::Next},
    ring::{
        next::Action,
        pacing::{Mark, Stage, Subject},
    },
    store::BOARD_REF,
};
use anyhow::Result;
use std::collections::BTreeSet;

/// What a session has written to the board since some commit of it.
pub struct Writes {
    pub any: bool,
    pub tasks: BTreeSet<TaskId>,
}

impl Writes {
    pub fn since(cx: &Context, tip: Option<&Oid>) -> Result<Writes> {
        let history = cx.store.history(BOARD_REF)?.map_while(Result::ok);
        let since = history.take_while(|entry| Some(&entry.commit) != tip);
        let own: Vec<_> = since.filter(|entry| entry.by == cx.me.as_str()).collect();
        Ok(Writes {
            any: !own.is_empty(),
            tasks: own.into_iter().flat_map(|it| it.tasks).collect(),
        })
    }

    /// The marks of the tasks that these writes changed. Adding a task or commenting on one does
    /// not count.
    pub fn marks(&self, cx: &Context, tip: Option<&Oid>) -> Result<Vec<Mark>> {
        let (before, board) = (cx.store.board_at(tip)?, cx.store.board()?);
        let (base, mut marks) = (cx.target().status(&board)?.base, Vec::new());
        for (old, id) in self.tasks.iter().filter_map(|id| Some((before.card(*id).ok()?, *id))) {
            let [was, is] = [old, board.card(id)?].map(|card| of_task(cx, base.as_ref(), &card));
            marks.extend((was != is).then_some(is));
        }
        Ok(marks)
    }
}

/// The marks of the session's `HEAD`, of the job's task, and for a planning job of the number of
/// tasks.
pub fn marks(cx: &Context, job: &Next) -> Result<Vec<Mark>> {
    let board = cx.store.board()?;
    let base = cx.target().status(&board)?.base;
    let head = cx.worktrees().own()?.commit("HEAD").ok();
    let tree = head.and_then(|head| unlanded_tree(cx, base.as_ref(), &head));
    let mut marks = Vec::from_iter(tree.map(Mark::Commit));
    if let Subject::Task(id) = job.subject {
        marks.push(of_task(cx, base.as_ref(), &board.card(id)?));
    }
    if job.action == Action::Plan {
        marks.push(planned(&board)?);
    }
    Ok(marks)
}

fn of_task(cx: &Context, base: Option<&Oid>, card: &Card) -> Mark {
    let tree = card.work.as_ref().and_then(|work| unlanded_tree(cx, base, &work.commit));
    Mark::Task(Stage::of(card), tree)
}

fn planned(board: &Board) -> Result<Mark> {
    Ok(Mark::Planned(board.ledger()?.last_id.saturating_sub(board.count_of(State::Dropped)?)))
}

/// A commit's tree, or `None` if the base contains the commit. Checking out what others have landed
/// is not progress.
fn unlanded_tree(cx: &Context, base: Option<&Oid>, commit: &Oid) -> Option<Oid> {
    let repo = &cx.store.repo;
    let has_landed = base.is_some_and(|base| repo.contains(base, commit).unwrap_or(false));
    repo.commit(commit).ok().filter(|_| !has_landed).map(|commit| commit.tree)
}
