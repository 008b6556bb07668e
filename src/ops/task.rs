//! The two forms in which commands report a task, [`Task`] and [`Detail`], and access to the
//! evidence notes (git notes of test runs) that its card names.

use super::Context;
use crate::board::{
    Board,
    card::{Card, Remark, State, TaskKind},
    checks::check_for,
    evidence::{Evidence, Row, Trial, Waiver},
    ids::{Name, Oid, TaskId},
    note::{Note, Step},
    scope::Glob,
};
use anyhow::Result;
use serde::Serialize;
use std::{
    collections::{BTreeMap, HashSet},
    path::PathBuf,
};
use strum::VariantArray;

/// A task as a row of a list. Its JSON always has every field.
#[derive(Clone, Debug, Serialize)]
pub struct Task {
    pub id: TaskId,
    pub title: String,
    pub state: State,
    pub kind: TaskKind,
    pub priority: u8,
    pub holder: Option<Name>,
    pub scope: Vec<Glob>,
    pub after: Vec<TaskId>,
    pub waits_for: Vec<TaskId>,
    pub branch: Option<String>,
    pub commit: Option<Oid>,
    pub evidence: Option<Evidence>,
    /// Whether it was imported as finished, so that nobody verified it.
    pub imported: bool,
}

impl From<&Card> for Task {
    fn from(card: &Card) -> Task {
        Task {
            id: card.id,
            title: card.title.clone(),
            state: card.state,
            kind: card.kind,
            priority: card.priority,
            holder: card.holder.clone(),
            scope: card.scope.clone(),
            after: card.after.clone(),
            waits_for: card.waits_for.clone(),
            branch: card.branch(),
            commit: card.work.as_ref().map(|work| work.commit.clone()),
            evidence: card.evidence().map(Evidence::line_by_line),
            imported: card.imported,
        }
    }
}

/// A task with all that someone needs to work on it or to judge it.
#[derive(Clone, Debug, Serialize)]
pub struct Detail {
    #[serde(flatten)]
    pub task: Task,
    pub body: String,
    /// The task's own check, or else the board's.
    pub check: Option<String>,
    /// The check that is run against each break.
    pub judged_by: Option<String>,
    pub numbers: BTreeMap<Name, u64>,
    pub guards: Option<String>,
    pub registries: Vec<String>,
    pub reason: Option<String>,
    /// The second opinions that keep it from landing.
    pub held_by: Vec<Name>,
    pub remarks: Vec<Remark>,
    pub waivers: Vec<Waiver>,
    /// The unwaived survivors, with their patches.
    pub survivors: Vec<Trial>,
    /// The breaks that were noticed, if they were asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub caught: Vec<Trial>,
    pub landed: Option<Oid>,
    /// Patches in this clone with uncommitted files that have not come back to a tree.
    pub saved_files: Vec<PathBuf>,
}

/// Reads a task together with its evidence notes.
#[derive(Clone, Copy)]
pub struct TaskReader<'a> {
    cx: &'a Context,
}

impl Context {
    pub fn tasks(&self) -> TaskReader<'_> {
        TaskReader { cx: self }
    }
}

impl TaskReader<'_> {
    pub fn detail(self, card: &Card) -> Result<Detail> {
        let submission = card.submission.as_ref();
        let judged_by = check_for(&self.cx.store.board()?, card).ok();
        let mut task = Task::from(card);
        if card.state.is_held() {
            task.branch = self.cx.task_branches(card)?.map(|branches| branches.current());
        }
        Ok(Detail {
            task,
            body: card.body.clone(),
            check: card.own_checks().last().cloned().or(judged_by.clone()),
            judged_by,
            numbers: card.numbers.clone(),
            guards: submission.and_then(|submission| submission.guards.clone()),
            registries: submission
                .map(|submission| submission.registries.clone())
                .unwrap_or_default(),
            reason: card.reason.clone(),
            held_by: card.opinions.keys().filter(|_| !card.state.is_finished()).cloned().collect(),
            remarks: card.remarks.clone(),
            waivers: card.waivers.clone(),
            survivors: self.trials_where(card, |row| row.survived() && !row.waived)?,
            caught: Vec::new(),
            landed: card.landed.clone(),
            saved_files: self.cx.saved_files().pending_patches(card.id),
        })
    }

    /// The survivors in a card's verdict, including the waived ones, with their patches.
    pub fn survivors(self, card: &Card) -> Result<Vec<Trial>> {
        self.trials_where(card, |row| row.survived())
    }

    /// Every break in a card's verdict, with its patch and its run.
    pub fn trials_of(self, card: &Card) -> Result<Vec<Trial>> {
        self.trials_where(card, |_| true)
    }

    /// The latest trials of the breaks in a card's verdict that `is_wanted` accepts, sorted by file
    /// and line.
    pub fn trials_where(
        self,
        card: &Card,
        is_wanted: impl Fn(&&Row) -> bool,
    ) -> Result<Vec<Trial>> {
        let rows = card.verdict.iter().flat_map(|verdict| &verdict.breaks).filter(is_wanted);
        let mut wanted: HashSet<_> = rows.map(|row| &row.id).collect();
        let notes = if wanted.is_empty() { Vec::new() } else { self.notes_of(card)? };
        let mut trials: Vec<Trial> = notes
            .into_iter()
            .flat_map(|note| note.breaks)
            .filter(|trial| wanted.remove(&trial.id))
            .collect();
        trials.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
        Ok(trials)
    }

    /// The evidence notes that a card names, newest first.
    pub fn notes_of(self, card: &Card) -> Result<Vec<Note>> {
        let mut notes = Vec::new();
        for blob in card.notes.iter().rev() {
            // A blob repeats its author's earlier notes on the same commit. The new one is the
            // last.
            notes.extend(self.cx.store.notes().get(blob)?.pop());
        }
        Ok(notes)
    }

    /// Starts a note on `commit`, with no results in it yet.
    pub fn new_note(
        self,
        step: Step,
        tasks: Vec<TaskId>,
        commit: &Oid,
        base: &Oid,
    ) -> Result<Note> {
        Ok(Note {
            step,
            tasks,
            result: String::new(),
            by: self.cx.me.clone(),
            at: self.cx.store.clock.now(),
            commit: commit.clone(),
            tree: self.cx.store.repo.commit(commit)?.tree,
            base: base.clone(),
            guards: None,
            checks: Vec::new(),
            breaks: Vec::new(),
            untried: None,
            lines: None,
            caveats: Vec::new(),
            withdrawn: Vec::new(),
            waivers: Vec::new(),
            landed_as: BTreeMap::new(),
        })
    }

    /// Every task that has ever landed. It reads all the cards.
    pub fn ever_landed(self, board: &Board) -> Result<Vec<Card>> {
        let mut cards = Vec::new();
        for state in State::VARIANTS {
            cards
                .extend(board.in_state(*state)?.into_iter().filter(|it| !it.landings().is_empty()));
        }
        cards.sort_by_key(|card| card.id);
        Ok(cards)
    }

    /// [`Card::on_target`], also for a task that landed in format 1.
    pub fn commits_on_target(self, card: &Card) -> Result<Vec<Oid>> {
        match card.landings().first() {
            Some(first) if card.on_target.is_empty() && self.cx.store.repo.has(&first.commit) => {
                self.cx.git().changes_since(&first.commit, &first.base)
            }
            _ => Ok(card.on_target.clone()),
        }
    }
}
