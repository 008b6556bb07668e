//! Checks that a board commit from elsewhere is one that the rules would have made for its signer.
//! A fetching clone, the server's hook and `fsck` all ask this of every commit on a signed board.
//!
//! There is no second copy of the rules here. Each operation guesses its own arguments from the
//! commit, is applied to the commit's parent, and must give the same records. What no receiver can
//! see is the signer's word: that a break was caught, that a session was silent, what time it was,
//! and what a sealed file held.

#[cfg(test)]
mod tests;
mod wording;

use crate::{
    board::{
        Board,
        claiming::{Assign, Claim, Release, WidenScope},
        difference::Difference,
        format::Format,
        gate::Allow,
        goal::{MeetGoal, SetGoal},
        ids::{Name, listed},
        importing::Import,
        judging::{EndLease, RecordVerdict, Reject, TakeLease, Waive},
        landing::{Land, Retarget, SendBack},
        membership::{Join, Leave},
        numbering::IssueNumber,
        operation::{Attempt, Operation, Replay},
        planning::{AddRemark, AddTask, DropTask, EditTask},
        pull_requests::RecordPullRequests,
        refusal::Kind,
        reimporting::Reimport,
        reopening::{Reopen, Undo},
        review::EndReview,
        settings::{Configure, SetSigners, Upgrade},
        sharing::{MoveName, Offer, Share, Withhold},
        submitting::Submit,
        wanting::WantFiles,
    },
    discussion::{
        deciding::{Close, Decide},
        reauditing::Reaudit,
        steering::{OpenDiscussion, Respec, Revise},
        taking_part::{HandIn, Reserve, Vacate},
    },
    ring::{
        health::{EndOutage, RecordFlakes, RecordKnownFailures, RecordOutage},
        mail::{Letter, is_letter},
        owner::{self, Answer, Escalate},
        takeover::{HandOver, Rescue, Resume},
        voting::{Ask, CloseOverdue, DismissPanel, Vote},
    },
};
use anyhow::Result;
use jiff::Timestamp;
use std::collections::BTreeSet;

/// Every operation. When a commit is refused, the first one that recognised it gives the reason.
const OPERATIONS: &[fn(&Difference, &mut Replay) -> Result<()>] = &[
    Upgrade::recognise,
    Configure::recognise,
    SetSigners::recognise,
    Undo::recognise,
    Reopen::recognise,
    RecordPullRequests::recognise,
    Retarget::recognise,
    Allow::recognise,
    Share::recognise,
    Withhold::recognise,
    Offer::recognise,
    Join::recognise,
    Leave::recognise,
    MoveName::recognise,
    Resume::recognise,
    HandOver::recognise,
    Escalate::recognise,
    Answer::recognise,
    SetGoal::recognise,
    MeetGoal::recognise,
    RecordKnownFailures::recognise,
    RecordOutage::recognise,
    EndOutage::recognise,
    RecordFlakes::recognise,
    AddTask::recognise,
    Import::recognise,
    IssueNumber::recognise,
    AddRemark::recognise,
    DropTask::recognise,
    Land::recognise,
    WidenScope::recognise,
    WantFiles::recognise,
    EditTask::recognise,
    Claim::recognise,
    Assign::recognise,
    Submit::recognise,
    Reject::recognise,
    Release::recognise,
    Rescue::recognise,
    SendBack::recognise,
    TakeLease::recognise,
    RecordVerdict::recognise,
    Waive::recognise,
    EndReview::recognise,
    EndLease::recognise,
    Ask::recognise,
    Vote::recognise,
    DismissPanel::recognise,
    CloseOverdue::recognise,
    Decide::recognise,
    Close::recognise,
    OpenDiscussion::recognise,
    Respec::recognise,
    Revise::recognise,
    Reaudit::recognise,
    Reserve::recognise,
    HandIn::recognise,
    Vacate::recognise,
    Reimport::recognise,
];

/// How many files a refusal names.
const PATHS_SHOWN: usize = 3;

/// Refuses unless one operation, run by `signer` on `old`, gives `new`. `paths` must hold every file
/// in which the boards differ, and may hold more.
pub fn check(old: &Board, new: &Board, signer: &Name, paths: &[String]) -> Result<()> {
    // Any write raises the format first, and then follows the rules of the new format.
    new.format()?.require_at_least(old.format()?)?;
    let mut old = old.clone();
    if new.format()? > old.format()? {
        old.records_mut().put(Format::FILE, new.format()?);
    }
    let paths = disagreements(&old, new, paths.iter().cloned())?;
    if paths.is_empty() {
        return Ok(());
    }
    let diff = Difference::of(&old, new, signer, &paths)?;
    let mut replay = Replay::new(&old, signer, time_of(&diff)?);
    let mut objection = None;
    for recognise in OPERATIONS {
        recognise(&diff, &mut replay)?;
        for attempt in std::mem::take(&mut replay.attempts) {
            let Some(reason) = objection_to(&diff, attempt)? else { return Ok(()) };
            objection.get_or_insert(reason);
        }
    }
    let objection =
        objection.unwrap_or_else(|| format!("change {}: no command does that", some_of(&paths)));
    let role = old.crew()?.member(signer).map(|member| format!(" ({})", member.role));
    Err(Kind::Refused.because(
        format!("{signer}{} may not {objection}", role.unwrap_or_default()),
        "change the board only through git artel's commands, as a session whose role allows it",
    ))
}

/// Why an attempt does not account for the commit; `None` if it does.
fn objection_to(diff: &Difference, Attempt { what, result }: Attempt) -> Result<Option<String>> {
    let mut replayed = match result {
        Ok(board) => board,
        Err(refusal) => return Ok(Some(format!("{what}: {refusal:#}"))),
    };
    wording::adopt(&mut replayed, diff)?;
    let touched = replayed.changed_since(diff.old).into_iter().chain(diff.paths.iter().cloned());
    let wrong = disagreements(&replayed, diff.new, touched)?;
    let objection = || format!("{what} in this way: {} would be different", some_of(&wrong));
    Ok((!wrong.is_empty()).then(objection))
}

/// Those of `paths` at which the two boards hold different records.
fn disagreements(
    ours: &Board,
    theirs: &Board,
    paths: impl Iterator<Item = String>,
) -> Result<Vec<String>> {
    let mut different = Vec::new();
    for path in BTreeSet::from_iter(paths) {
        if !ours.agrees_with(theirs, &path)? {
            different.push(path);
        }
    }
    Ok(different)
}

/// The time on the signer's clock, as a letter or an item for the owner in the commit gives it.
fn time_of(diff: &Difference) -> Result<Option<Timestamp>> {
    let letter = diff.records::<Letter>(is_letter)?.pop().map(|letter| letter.new.at);
    Ok(letter.or(owner::added_item(diff)?.map(|item| item.at)))
}

fn some_of(paths: &[String]) -> String {
    let more = if paths.len() > PATHS_SHOWN { " and more" } else { "" };
    listed(paths.iter().take(PATHS_SHOWN)) + more
}
