//! Gathers the full history of each task in a report, with its diff and the patches of its breaks. Only the HTML
//! report shows these, so the notes are read only for it.

use super::Report;
use crate::{
    board::{
        card::Card,
        evidence::{Outcome, Trial, Waiver},
        ids::TaskId,
    },
    ops::{
        Context,
        diff::{TaskDiff, marked_if_any},
    },
    store::Entry,
};
use anyhow::Result;
use std::collections::{HashMap, HashSet};

pub struct TaskHistory<'a> {
    pub card: &'a Card,
    pub journal: Vec<&'a Entry>,
    pub diff: Option<TaskDiff>,
    /// The task's breaks, starting with those that survived at any time.
    pub breaks: Vec<BreakHistory<'a>>,
}

/// A break of the last verdict, or one that survived an earlier verdict.
pub struct BreakHistory<'a> {
    /// Its last trial.
    pub trial: Trial,
    pub ever_survived: bool,
    /// Whether the break is part of the last verdict.
    pub is_current: bool,
    pub waiver: Option<&'a Waiver>,
}

pub fn task_histories<'a>(cx: &Context, report: &'a Report) -> Result<Vec<TaskHistory<'a>>> {
    let mut journals: HashMap<TaskId, Vec<&Entry>> = HashMap::new();
    for entry in &report.journal {
        entry.tasks.iter().for_each(|id| journals.entry(*id).or_default().push(entry));
    }
    let history = |card: &'a Card| {
        let journal = journals.remove(&card.id).unwrap_or_default();
        Ok(TaskHistory { card, journal, diff: marked_if_any(cx, card)?, breaks: breaks(cx, card)? })
    };
    report.cards.values().map(history).collect()
}

fn breaks<'a>(cx: &Context, card: &'a Card) -> Result<Vec<BreakHistory<'a>>> {
    let trials: Vec<Trial> =
        cx.tasks().notes_of(card)?.into_iter().flat_map(|note| note.breaks).collect();
    let survivors = trials.iter().filter(|trial| trial.outcome == Outcome::Survived);
    let survivors: HashSet<_> = survivors.map(|trial| trial.id.clone()).collect();
    let rows = card.evidence().into_iter().flat_map(|evidence| &evidence.breaks);
    let current: HashSet<_> = rows.map(|row| &row.id).collect();
    let mut seen = HashSet::new();
    let mut breaks: Vec<BreakHistory> = trials
        .into_iter()
        .filter(|trial| seen.insert(trial.id.clone()))
        .map(|trial| BreakHistory {
            ever_survived: survivors.contains(&trial.id),
            is_current: current.contains(&trial.id),
            waiver: card.waivers.iter().find(|waiver| waiver.id == trial.id),
            trial,
        })
        .filter(|history| history.ever_survived || history.is_current)
        .collect();
    breaks.sort_by_cached_key(|it| (!it.ever_survived, it.trial.file.clone(), it.trial.line));
    Ok(breaks)
}
