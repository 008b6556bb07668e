//! The instructions for a job on one task, such as working on it or verifying it.

use super::rework;
use crate::{
    board::{
        Board, card::Card, checks::check_for, evidence::Row, ids::listed, verdict::Shortfall,
        wanting::awaited,
    },
    ops::{Context, judge, task_branches::is_branch_of},
    ring::next::Action,
};
use anyhow::Result;

/// A review is told of this many breaks, so that it need not repeat them.
const BREAKS_LISTED: usize = 40;

/// The facts and the command for a job on one task.
pub(super) fn instructions_for_task(
    cx: &Context,
    board: &Board,
    action: Action,
    card: &Card,
) -> Result<(Vec<String>, String)> {
    let id = card.id;
    let survivors = listed(
        card.verdict
            .iter()
            .flat_map(|verdict| verdict.survivors())
            .map(|row| format!("{} at {}:{}", row.id, row.file, row.line)),
    );
    let mut facts = Vec::from_iter(card.reason.as_ref().map(|reason| format!("reason: {reason}")));
    match action {
        Action::Verify | Action::Judge => {
            facts.extend(judge::background(board, card)?);
            let (base, commit) = (card.submitted()?.base.short(), card.submitted()?.commit.short());
            facts.push(format!(
                "read `git artel show {id}`, and its change: git diff {base} {commit}"
            ));
            facts.extend(review(card));
        }
        _ => facts.extend(judge::decisions(board, card, &facts)?),
    }
    let others = rework::waiting_for(board, &cx.me)?;
    facts.extend(others.iter().filter(|other| other.id != id).map(rework::notice));
    if card.state.is_in_hand() {
        facts.extend(wanted_files(cx, board, card)?);
        facts.extend(known_failures(board, card)?);
    }
    facts.extend(
        (!survivors.is_empty())
            .then(|| format!("survivors (`git artel show {id}` has the diffs): {survivors}")),
    );
    let command = match (action, card.verdict.as_ref().and_then(|verdict| card.shortfall(verdict)))
    {
        (Action::Verify, _) => format!("verify {id}"),
        (Action::Judge, Some(Shortfall::NoCatch)) => {
            facts.push(format!("no break was caught; try your own, or send it back with `git artel reject {id} --reason TEXT`"));
            format!("verify {id} --replace FILE OLD NEW")
        }
        (Action::Judge, _) if card.verdict.as_ref().is_some_and(|verdict| verdict.untried > 0) => {
            facts.push(
                "the last run ended before it had tried every break; this one goes on from there"
                    .into(),
            );
            format!("verify {id}")
        }
        (Action::Judge, Some(Shortfall::Unexamined(_))) => {
            facts.extend(card.verdict.as_ref().map(|verdict| verdict.objections()));
            facts.push(format!("break those lines yourself; if that cannot be done, `git artel show {id}` has the ids for `git artel waive {id} ID --reason TEXT`"));
            format!("verify {id} --replace FILE OLD NEW")
        }
        (Action::Judge, _) => {
            facts.push(format!("send it back; if no test could tell a survivor apart, run `git artel waive {id} BREAK_ID --reason TEXT`"));
            format!("reject {id} --reason TEXT")
        }
        (Action::Work, _) if is_branch_of(card, cx.worktrees().own()?.branch()?.as_deref()) => {
            facts.extend(
                (!card.scope.is_empty()).then(|| format!("scope: {}", listed(&card.scope))),
            );
            facts.extend(check_for(board, card).ok().map(|check| format!("check: {check}")));
            facts.extend(card.extra_check.iter().map(|check| format!("to land, also: {check}")));
            facts.push(format!(
                "commit in {}, then submit; the task's text: git artel show {id}",
                cx.worktrees().own()?.dir().display()
            ));
            "submit --guards TEXT".into()
        }
        // With no id, an executor that loses the race for this task gets the next.
        (Action::Claim, _) => "claim".into(),
        _ => format!("claim {id}"),
    };
    Ok((facts, command))
}

/// For a task in review: what the automatic breaks have shown, and what is left for the model to do.
fn review(card: &Card) -> Vec<String> {
    let Some(verdict) = card.verdict.as_ref().filter(|_| card.is_in_review()) else {
        return Vec::new();
    };
    let id = card.id;
    let mut facts = vec![
        format!(
            "review it: add the break that its author would fear most, with `git artel verify {id} --replace FILE OLD NEW`; if it misses its task, `git artel reject {id} --reason TEXT`; then end your turn"
        ),
        format!("the automatic breaks have run: {}", verdict.tally()),
    ];
    facts.extend(verdict.lines.iter().map(|account| format!("lines: {}", account.tally())));
    facts.extend(verdict.caveats.iter().map(|caveat| format!("caveat: {caveat}")));
    let mut rows = Vec::from_iter(&verdict.breaks);
    rows.sort_by_key(|row| !row.survived());
    facts.extend(rows.iter().take(BREAKS_LISTED).map(
        |Row { outcome, file, line, what, .. }| format!("  {outcome} {file}:{line} ({what})"),
    ));
    facts.extend(
        (rows.len() > BREAKS_LISTED).then(|| format!("  and {} more", rows.len() - BREAKS_LISTED)),
    );
    facts
}

/// Whether the files that the task was refused are free by now, and if so, how to get them.
fn wanted_files(cx: &Context, board: &Board, card: &Card) -> Result<Option<String>> {
    if card.wants.is_empty() {
        return Ok(None);
    }
    let holders = listed(awaited(board, card)?.iter().map(|other| other.id));
    if !holders.is_empty() {
        return Ok(Some(format!("it waits for {}, held by task {holders}", listed(&card.wants))));
    }
    let options = shlex::try_join(card.wants.iter().flat_map(|glob| ["--add", glob.as_str()]))?;
    Ok(Some(format!(
        "the files that it waited for are free: run `git artel scope {} {options}`, and on its branch `git rebase {}` to get what has landed meanwhile",
        card.id,
        cx.target().status(board)?.base()?.short()
    )))
}

fn known_failures(board: &Board, card: &Card) -> Result<Option<String>> {
    Ok(board.health()?.red.as_ref().map(|red| {
        let (mend, tests) = (red.mend, listed(&red.tests));
        match mend == card.id {
            true => format!("these tests fail on the base, and this task is to mend them: {tests}"),
            false => format!(
                "these tests already fail on the base, so leave them to task {mend}: {tests}"
            ),
        }
    }))
}
