//! Handles the end of an agent's turn. It waits for the session's next job and gives it to the
//! agent, unless the agent keeps stopping without progress.

use super::outcome::Outcome;
use crate::{
    board::{ids::sha256, journal::Verb, span::Span},
    harness::{STOP_WAIT, STOP_WAIT_VARIABLE},
    ops::{
        Context,
        ring::next::{Next, Wait, next},
        setbacks,
        window::Window,
    },
};
use anyhow::Result;

/// How often the same job is given without any progress. After that the agent is allowed to stop,
/// and the ring deals with its silence.
const MAX_REPEATS: usize = 3;
/// How many past stops are compared, so that a cycle of several jobs also counts as repeating.
const STOPS_REMEMBERED: usize = 64;

pub(super) fn stop(cx: &Context, window: &Window) -> Result<Option<Outcome>> {
    let asked = std::env::var(STOP_WAIT_VARIABLE).ok().and_then(|text| text.parse::<Span>().ok());
    cx.heartbeat().beat();
    let job = next(cx, Wait::For(asked.map_or(STOP_WAIT, |span| span.0.min(STOP_WAIT))))?;
    // Another window may have taken the name during the wait.
    let Some(mut state) = window.load().filter(|_| job.action.is_job()) else {
        return Ok(None);
    };
    // Under a keeper every stop counts as a repeat, progress or not. The agent then exits after a
    // few turns, and the keeper can count and pace its launches.
    let situation = if cx.caller.is_under_keeper() { String::new() } else { situation(cx, &job) };
    let stops = 1 + state.situations.iter().filter(|earlier| **earlier == situation).count();
    state.situations.push(situation);
    state.situations.drain(..state.situations.len().saturating_sub(STOPS_REMEMBERED));
    window.save(&state)?;
    if stops == MAX_REPEATS + 1 && !cx.caller.is_under_keeper() {
        let line = format!("stopped after {MAX_REPEATS} turns with no progress on {}", job.job);
        cx.store.sessions().journal(&cx.me, Verb::Stall, job.task, &line)?;
        // The job now rests, so any other that it was hiding comes up.
        setbacks::record(cx, job.key, &line);
        return stop(cx, window);
    }
    Ok((stops <= MAX_REPEATS).then_some(Outcome::Job(job)))
}

/// A digest that changes when there is progress: another job, a new commit for the task, or an edit
/// in the session's worktree.
fn situation(cx: &Context, job: &Next) -> String {
    let work = cx.worktrees().own().and_then(|tree| {
        let mut paths = tree.differing(&tree.commit("HEAD")?)?;
        paths.extend(tree.untracked()?);
        let stamp = |path| tree.dir().join(path).symlink_metadata().and_then(|it| it.modified());
        let stamps: Vec<_> = paths.iter().map(|path| (path.clone(), stamp(path).ok())).collect();
        Ok((tree.commit("HEAD")?, stamps))
    });
    let handed_in =
        job.task.and_then(|id| Some(cx.store.board().ok()?.card(id).ok()?.work?.commit));
    sha256(format!("{:?}", (job.action, &job.job, &job.facts, handed_in, work.ok())))
}
