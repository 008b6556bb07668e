//! `fsck` checks that the board is consistent, that its evidence and signatures are intact, and
//! that no commit reached the target branch around the gate.

use super::{allowed_commits, drop_allowed_trees, hooks::approved_tips, unlanded::Unlanded};
use crate::{
    board::{
        Board,
        card::Card,
        gate::{Arrival, Policy},
        ids::Oid,
        records::MAX_RECORD_BYTES,
        refusal::Refusal,
        sharing, soundness,
    },
    git::refs::branch_ref,
    ops::{Context, read::RowLimit},
    store::{BOARD_REF, NOTES_GLOB},
};
use anyhow::Result;
use serde::Serialize;
use std::collections::{BTreeMap, HashSet};

#[derive(Debug, Default, Serialize)]
pub struct Checked {
    /// How many cards were read.
    pub tasks: usize,
    pub faults: Vec<String>,
    /// The commits on the target that the gate would have stopped, newest first.
    pub around_gate: Vec<Arrival>,
    /// How many rows the text output shows.
    #[serde(skip)]
    pub limit: RowLimit,
}

/// Runs the checks. Damage that stops them early is reported as a fault, but a missing board or a
/// newer format is a refusal.
pub fn fsck(cx: &Context, limit: RowLimit) -> Result<Checked> {
    let mut checked = Checked { limit, ..Checked::default() };
    match check(cx, &mut checked) {
        Err(error) if error.is::<Refusal>() && checked.faults.is_empty() => return Err(error),
        Err(error) if checked.faults.is_empty() => checked.faults.push(format!("{error:#}")),
        Err(error) => checked.faults.push(format!("the check stopped early: {error:#}")),
        Ok(()) => {}
    }
    Ok(checked)
}

fn check(cx: &Context, checked: &mut Checked) -> Result<()> {
    let tip = cx.store.repo.tip(BOARD_REF)?;
    let board = cx.store.board_at(tip.as_ref())?;
    let mut files = BTreeMap::new();
    for (path, entry) in tip.as_ref().map_or(Ok(Vec::new()), |tip| cx.git().files(tip, ""))? {
        files.insert(path, cx.store.repo.blob(&entry.id, MAX_RECORD_BYTES as u64)?);
    }
    let soundness = soundness::examine(&board, &files)?;
    (checked.tasks, checked.faults) = (soundness.cards.len(), soundness.faults);
    let passed: Vec<&Card> = soundness.cards.values().filter(|card| card.has_passed()).collect();
    checked.faults.extend(evidence_faults(cx, &board, &passed)?);
    checked.faults.extend(signature_faults(cx, &board, tip.as_ref())?);
    checked.around_gate = around_gate(cx, &board, soundness.cards.values())?;
    Ok(())
}

fn signature_faults(cx: &Context, board: &Board, tip: Option<&Oid>) -> Result<Vec<String>> {
    let store = &cx.store;
    let mut results = Vec::from_iter(tip.map(|tip| store.validator().check_board(None, tip)));
    results.extend(
        store
            .sessions()
            .refs()?
            .iter()
            .map(|(name, tip)| store.validator().check_session_ref(board, name, tip)),
    );
    Ok(results.into_iter().filter_map(Result::err).map(|error| format!("{error:#}")).collect())
}

/// Checks that the notes of verified and merged tasks support their cards, and that refs still keep
/// the notes and commits that the cards name.
fn evidence_faults(cx: &Context, board: &Board, cards: &[&Card]) -> Result<Vec<String>> {
    let (git, repo) = (cx.git(), &cx.store.repo);
    let kept_notes = git.reachable_objects(NOTES_GLOB)?;
    let mut faults = Vec::new();
    let mut commits =
        Vec::from_iter(board.ledger()?.landed.clone().map(|c| ("the ledger".into(), c)));
    for card in cards {
        let who = format!("task {} ({})", card.id, card.state);
        let mut fault = |text: &str| faults.push(format!("{who}: {text}"));
        let submitted = card.submission.as_ref().map(|submission| &submission.commit);
        // After a squash or a rebase, the note of the gate run says which commit stands for the task's.
        let mut landed_as = submitted.cloned();
        match cx.tasks().notes_of(card) {
            Ok(notes) => {
                let gated = notes.iter().find(|note| Some(&note.commit) == card.landed.as_ref());
                landed_as = gated.and_then(|it| it.landed_as.get(&card.id)).cloned().or(landed_as);
                card.unsupported_by(&notes).into_iter().for_each(&mut fault);
                for note in &notes {
                    if repo.commit(&note.commit).is_ok_and(|commit| commit.tree != note.tree) {
                        fault(&format!("the note on {} names another tree", note.commit.short()));
                    }
                }
            }
            Err(error) => fault(&format!("{error:#}")),
        }
        for blob in card.notes.iter().filter(|blob| !kept_notes.contains(blob)) {
            fault(&format!("no notes ref keeps its note {}", blob.short()));
        }
        if let Some((landed, commit)) = card.landed.as_ref().zip(landed_as.as_ref())
            && git.contains(landed, commit).is_ok_and(|contains| !contains)
        {
            fault(&format!("{} landed without its commit", landed.short()));
        }
        let named: HashSet<&Oid> = submitted.into_iter().chain(&card.landed).collect();
        commits.extend(named.into_iter().map(|commit| (who.clone(), commit.clone())));
    }
    let withheld = sharing::withheld(board)?;
    commits.retain(|(_, commit)| !withheld.contains(commit));
    let (present, missing): (Vec<(String, Oid)>, Vec<_>) =
        commits.into_iter().partition(|(_, commit)| repo.commit(commit).is_ok());
    faults.extend(missing.iter().map(|(who, commit)| format!("{who}: {commit} is missing")));
    let unreachable_from =
        git.unreachable_from(present.iter().map(|(_, commit)| commit), "refs/artel/*")?;
    let unreachable_from: HashSet<Oid> = unreachable_from.into_iter().collect();
    for (who, commit) in present.iter().filter(|(_, commit)| unreachable_from.contains(commit)) {
        faults.push(format!("{who}: no artel ref keeps its commit {}", commit.short()));
    }
    Ok(faults)
}

/// Finds the commits on the target that the gate would have stopped. Being in the landed tip's
/// history does not clear a task's commit, since `merge` takes in whatever is on the target.
fn around_gate<'a>(
    cx: &Context,
    board: &Board,
    cards: impl Iterator<Item = &'a Card>,
) -> Result<Vec<Arrival>> {
    let (git, config) = (cx.git(), board.config()?);
    let Some(tip) = cx.store.repo.tip(&branch_ref(&config.target))? else { return Ok(Vec::new()) };
    let allowed = allowed_commits(&cx.store, board)?;
    let mut trusted = approved_tips(cx);
    trusted.extend(board.ledger()?.landed.clone());
    let work = Unlanded::find(cx, board, &trusted)?;
    let mut commits = match config.strict && !trusted.is_empty() {
        true => git.commits_since([&tip], trusted.iter().chain(&allowed))?,
        false => Vec::new(),
    };
    let unvouched: HashSet<Oid> = commits.iter().cloned().collect();
    commits.extend(work.candidates(&tip, &allowed)?.into_iter().filter(|c| !unvouched.contains(c)));
    let on_target: HashSet<&Oid> = commits.iter().collect();
    let mut merged = HashSet::new();
    for card in cards {
        for own in card.landings().iter().filter(|own| on_target.contains(&own.commit)) {
            merged.extend(git.commits_since([&own.commit], [&own.base])?);
        }
        merged.extend(card.on_target.iter().cloned());
    }
    commits.retain(|commit| !merged.contains(commit));
    drop_allowed_trees(&cx.store, board, &mut commits)?;
    let is_accepted = |commit: &Oid| {
        Ok(merged.contains(commit) || git.commits_since([commit], &allowed)?.is_empty())
    };
    let mut arrivals = work.trace(commits, &is_accepted)?;
    arrivals
        .retain(|arrival| arrival.offends(Policy::Lenient) || unvouched.contains(&arrival.commit));
    Ok(arrivals)
}
