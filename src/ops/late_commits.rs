//! Notices commits that were made on a task's branch after it was handed in. They are not verified, and
//! do not land with the task.

use super::{Context, task_branches::is_branch_of};
use crate::{
    board::{
        Board,
        card::{Card, State},
        crew::Role,
        ids::Oid,
        index::IndexGroup,
        planning::AddRemark,
    },
    ring::mail::Letter,
};
use anyhow::Result;

/// The tip of a task's branch in this clone, if that is no longer the commit that was handed in. A
/// branch that has only caught up with the landed work has nothing of its own.
fn late_tip(cx: &Context, board: &Board, card: &Card) -> Result<Option<Oid>> {
    let Some(submission) = &card.submission else {
        return Ok(None);
    };
    let (repo, landed) = (&cx.store.repo, board.ledger()?.landed.clone());
    let Some(tip) = cx.task_tip(card)?.filter(|tip| *tip != submission.commit) else {
        return Ok(None);
    };
    let kept = landed.iter().chain([&submission.commit]).filter(|commit| repo.has(commit));
    Ok((!repo.any_contains(kept, &tip)?).then_some(tip))
}

/// Tells a merged task's holder of late commits, and notes them on the task, unless that has been done.
/// Returns whether it has any.
pub(super) fn report_if_left_behind(cx: &Context, board: &Board, card: &Card) -> Result<bool> {
    let (Some(tip), Some(holder)) = (late_tip(cx, board, card)?, &card.holder) else {
        return Ok(false);
    };
    let Some(branch) = cx.task_branches(card)?.map(|it| it.current()) else { return Ok(false) };
    let text =
        &format!("Commit {} on {branch} was made after submit, and did not land.", tip.short());
    if card.remarks.iter().all(|remark| remark.text != *text) {
        let body = format!(
            "{text} Task {} has merged without it. If it is still needed, ask the coordinator for a task: git artel send coordinator TEXT",
            card.id
        );
        let letter = Letter { from: cx.me.clone(), at: cx.store.clock.now(), body };
        cx.mailbox().post(std::slice::from_ref(holder), &letter)?;
        cx.act(AddRemark { id: card.id, text })?;
    }
    Ok(true)
}

/// Looks at the tasks that this session has handed in, and those of its tasks that merged lately. It
/// reports late commits of the merged ones, and returns the checked-out task if that has some and can
/// still be submitted again.
pub(super) fn check_own(cx: &Context, board: &Board) -> Result<Option<Card>> {
    if board.crew()?.role_of(&cx.me)? == Role::Observer {
        return Ok(None);
    }
    let recent = board.ledger()?.recent.clone().into_iter().map(|id| board.card(id));
    let handed_in = board.cards([State::Submitted, State::Verified].map(IndexGroup::In));
    for card in recent.chain(handed_in) {
        let card = card?;
        if card.holder.as_ref() != Some(&cx.me) {
            continue;
        }
        if card.state == State::Merged {
            report_if_left_behind(cx, board, &card)?;
        } else if late_tip(cx, board, &card)?.is_some()
            && is_branch_of(&card, cx.worktrees().own()?.branch()?.as_deref())
        {
            return Ok(Some(card));
        }
    }
    Ok(None)
}
