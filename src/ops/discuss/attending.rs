//! Gives a verified task its second opinion unattended. The auditors run under a detached process,
//! the hidden `discuss attend`, so that no session waits for them.

use super::{held_tasks::catch_up_verified, overview::Overview, run};
use crate::{
    board::{
        Board,
        ids::Name,
        refusal::{Kind, Refusal},
    },
    discussion::{places::Expiry, state::Phase},
    ops::{Context, ring::owner::escalate, spend, up::state},
    process::{job, lock::Lock},
    ring::pacing::{TRIES, back_off},
};
use anyhow::Result;
use std::path::PathBuf;

fn lock_path(cx: &Context, slug: &Name) -> PathBuf {
    run::lock_path(cx, slug).with_extension("attended")
}

/// Whether a process in this clone is having the discussion audited.
pub fn is_attended(cx: &Context, slug: &Name) -> bool {
    let locks = [lock_path(cx, slug), run::lock_path(cx, slug)];
    locks.iter().any(|lock| Lock::is_held(lock).unwrap_or(false))
}

/// Starts the audits that verified tasks wait for, if this clone has a way to launch auditors.
pub fn start_due(cx: &Context, board: &Board) -> Result<()> {
    for card in catch_up_verified(cx, board)? {
        let board = cx.store.board()?;
        for slug in card.opinions.keys() {
            let discussion = board.discussions().get(slug)?;
            let expiry = Expiry::at(&board, cx.store.clock.now())?;
            if discussion.phase == Phase::Audit
                && !is_attended(cx, slug)
                && cx.participants().agent_or_crews()?.is_some()
                && !run::participants_needed(cx, &discussion, expiry)?.is_empty()
                && !is_halted(cx, &board)?
            {
                let args = ["discuss", "attend", slug.as_str(), "--as", cx.me.as_str()];
                job::detach(&cx.store.repo.home(), &args)?;
            }
        }
    }
    Ok(())
}

/// Runs the discussion's round of audits. If that keeps failing, the task goes to the owner.
pub fn attend(cx: &Context, slug: &Name) -> Result<Overview> {
    let Some(_attending) = Lock::try_take(&lock_path(cx, slug))? else {
        return super::overview::show(cx, slug);
    };
    let had_crew = state::is_running(cx)?;
    let mut tries = 0;
    loop {
        let error = match run::run(cx, slug, |_| {}) {
            Err(error) => error,
            done => return done,
        };
        let board = cx.store.board()?;
        let Refusal { kind, message, .. } = Refusal::of(&error);
        if kind == Kind::Held || is_halted(cx, &board)? {
            return Err(error);
        }
        tries += 1;
        if tries == TRIES {
            // Only the first line goes on the board, since later ones may quote a client's output.
            let cause = message.lines().next().unwrap_or_default();
            let text = format!(
                "the auditors of {slug} failed {TRIES} times: {cause} Try: git artel discuss run {slug}"
            );
            escalate(cx, &text, board.discussions().get(slug)?.task())?;
            return Err(error);
        }
        std::thread::sleep(back_off(tries, board.config()?.tick.0));
        if had_crew && !state::is_running(cx)? {
            return Err(error);
        }
    }
}

/// Whether a running crew has spent its budget.
fn is_halted(cx: &Context, board: &Board) -> Result<bool> {
    Ok(state::is_running(cx)? && spend::halt(cx, board)?.is_some())
}
