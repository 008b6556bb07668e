//! What `fsck` checks of any one board, whatever its history: its records parse, the indexes and
//! counts follow from the cards (the tasks' records), and the cards agree with each other and with
//! their evidence notes (git notes of test runs).

use super::{
    Board,
    account::Line,
    card::{Card, State},
    config::Config,
    format::Format,
    gate::allowances,
    held_files::compete,
    ids::{TaskId, listed},
    index::is_index,
    note::{Note, Step},
    scope::Glob,
    storage::card_path,
    yaml,
};
use anyhow::Result;
use serde::de::IgnoredAny;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use strum::VariantArray;

/// The cards that could be read, and a line for each fault.
pub struct Soundness {
    pub cards: BTreeMap<TaskId, Card>,
    pub faults: Vec<String>,
}

/// Runs every check on one board. `files` is every file of the board's tree.
pub fn examine(board: &Board, files: &BTreeMap<String, Vec<u8>>) -> Result<Soundness> {
    let (mut cards, mut faults) = (BTreeMap::new(), Vec::new());
    for (path, bytes) in files {
        let read = match path.starts_with("tasks/") {
            true => yaml::decode::<Card>(bytes).and_then(|card| {
                anyhow::ensure!(card_path(card.id) == *path, "it holds task {}", card.id);
                cards.insert(card.id, card);
                Ok(())
            }),
            false => yaml::decode::<IgnoredAny>(bytes).map(drop),
        };
        faults.extend(read.err().map(|error| format!("cannot read {path}: {error:#}")));
    }
    let typed =
        [board.config().err(), board.crew().err(), board.ledger().err(), allowances(board).err()];
    if faults.is_empty() {
        faults.extend(typed.iter().flatten().map(|error| format!("{error:#}")));
    }
    // With an unreadable record, the further checks would only report that same fault again.
    if faults.is_empty() {
        faults.extend(derived_faults(board, &cards, files)?);
        faults.extend(cards.values().flat_map(|card| card_faults(card, &cards)));
        faults.extend(shared_files(&cards, board.format()?));
    }
    Ok(Soundness { cards, faults })
}

/// Saves the cards to an empty board, and compares its indexes and counts with those of `board`.
fn derived_faults(
    board: &Board,
    cards: &BTreeMap<TaskId, Card>,
    files: &BTreeMap<String, Vec<u8>>,
) -> Result<Vec<String>> {
    let mut fresh = Board::create(Config::default());
    cards.values().try_for_each(|card| fresh.save(card))?;
    let expected: BTreeMap<String, Vec<u8>> = (fresh.changes()?.into_iter())
        .filter_map(|(path, text)| Some((path, text?.into_bytes())))
        .collect();
    let value = |bytes: Option<&Vec<u8>>| bytes.map(|bytes| yaml::decode::<Value>(bytes).ok());
    let paths: BTreeSet<&String> =
        files.keys().chain(expected.keys()).filter(|path| is_index(path)).collect();
    let mut faults: Vec<String> = (paths.into_iter())
        .filter(|path| value(files.get(*path)) != value(expected.get(*path)))
        .map(|path| format!("{path} does not follow from the cards"))
        .collect();
    let (ledger, expected) = (board.ledger()?, fresh.ledger()?);
    for state in State::VARIANTS {
        let [said, found] = [&ledger, &expected].map(|of| of.counts.get(state).map_or(0, |n| *n));
        if said != found {
            faults.push(format!("the ledger counts {said} {state}, and there are {found}"));
        }
    }
    let (issued, highest) = (ledger.last_id, cards.keys().last().map_or(0, |id| id.0));
    if highest != issued || cards.len() != issued as usize {
        let count = cards.len();
        faults.push(format!("{issued} ids were issued, and there are {count} cards"));
    }
    Ok(faults)
}

fn card_faults(card: &Card, cards: &BTreeMap<TaskId, Card>) -> Vec<String> {
    // A task that has landed once holds up only those that were made to wait for it again.
    let is_awaited = |id: &TaskId| {
        cards.get(id).is_none_or(|earlier| {
            earlier.state != State::Merged
                && (earlier.past_landings.is_empty() || card.waits_for.contains(id))
        })
    };
    let waits_for: Vec<TaskId> = card.after.iter().copied().filter(is_awaited).collect();
    let is_linked = |others: &[TaskId], back: fn(&Card) -> &[TaskId]| {
        others.iter().all(|id| cards.get(id).is_some_and(|other| back(other).contains(&card.id)))
    };
    let judges_itself = (card.verdict.as_ref().zip(card.submission.as_ref()))
        .is_some_and(|(verdict, submission)| verdict.by == submission.proof.by);
    let is_submitted = card.state == State::Submitted || card.has_passed();
    let invariants = [
        (card.waits_for == waits_for, "its waits_for does not follow from its after"),
        (is_linked(&card.waits_for, |other| &other.blocks), "what it waits for does not block it"),
        (is_linked(&card.blocks, |other| &other.waits_for), "what it blocks does not wait for it"),
        (!card.state.is_held() || card.holder.is_some(), "it has no holder"),
        (!is_submitted || card.submission.is_some(), "it has no submission"),
        (!card.has_passed() || card.has_passing_verdict(), "it has no verdict that verifies it"),
        (!card.has_passed() || !judges_itself, "its submitter verified it"),
        (
            card.state != State::Merged || card.imported || card.landed.is_some(),
            "it names no landed commit",
        ),
        (
            !card.imported || (card.state == State::Merged && card.work.is_none()),
            "it arrived finished, and has been worked on",
        ),
    ];
    let broken = invariants.into_iter().filter(|(holds, _)| !holds);
    broken.map(|(_, fault)| format!("task {} ({}): {fault}", card.id, card.state)).collect()
}

fn shared_files(cards: &BTreeMap<TaskId, Card>, format: Format) -> Vec<String> {
    let held = cards.values().filter(|card| card.state.is_held());
    let holds: Vec<_> = held.map(|card| (card.id, card.holds())).collect();
    let mut faults = Vec::new();
    for (nth, (id, globs)) in holds.iter().enumerate() {
        for (other, theirs) in &holds[nth + 1..] {
            let is_shared = |glob: &&Glob| theirs.iter().any(|it| compete(it, glob, format));
            let both = listed(globs.iter().filter(is_shared));
            if !both.is_empty() {
                faults.push(format!("tasks {id} and {other} both hold {both}"));
            }
        }
    }
    faults
}

impl Card {
    pub fn has_passed(&self) -> bool {
        matches!(self.state, State::Verified | State::Merged) && !self.imported
    }

    pub fn has_passing_verdict(&self) -> bool {
        self.verdict.as_ref().is_some_and(|verdict| {
            let mut as_waived = verdict.clone();
            self.apply_waivers(&mut as_waived);
            self.shortfall(verdict).is_none() && self.shortfall(&as_waived).is_none()
        })
    }

    /// The claims of a verified or merged card that its notes do not bear out. `notes` is newest
    /// first.
    pub fn unsupported_by(&self, notes: &[Note]) -> Vec<&'static str> {
        let (Some(submission), Some(verdict)) = (&self.submission, &self.verdict) else {
            return Vec::new();
        };
        let ours = |step| {
            notes.iter().filter(move |note| note.step == step && note.tasks.contains(&self.id))
        };
        let on_commit = |step| ours(step).filter(|note| note.commit == submission.commit);
        let trials = || on_commit(Step::Verify).flat_map(|note| &note.breaks);
        let outcomes_agree = verdict.breaks.iter().all(|row| {
            trials()
                .find(|trial| trial.id == row.id)
                .is_some_and(|trial| (trial.outcome, trial.off_task) == (row.outcome, row.off_task))
        });
        let unwaived = verdict.lines().map(|line| Line { waived: false, ..line.clone() });
        let noted = on_commit(Step::Verify).next().and_then(|note| note.lines.as_ref());
        let lines_agree = unwaived.eq(noted.iter().flat_map(|account| account.0.clone()));
        let is_noted = |waiver| ours(Step::Waive).any(|note| note.waivers.contains(waiver));
        let is_gated = ours(Step::Merge).any(|note| Some(&note.commit) == self.landed.as_ref());
        let invariants = [
            (on_commit(Step::Submit).next().is_some(), "no note records its submission"),
            (
                on_commit(Step::Verify).any(|note| note.by == verdict.by),
                "no note records its verdict",
            ),
            (outcomes_agree && lines_agree, "its verdict differs from its notes"),
            (self.waivers.iter().all(is_noted), "no note records one of its waivers"),
            (self.state != State::Merged || is_gated, "no note records its gate run"),
        ];
        invariants.into_iter().filter(|(holds, _)| !holds).map(|(_, fault)| fault).collect()
    }
}
