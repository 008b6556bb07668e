//! Collects the troubles that the crew met in the report's period, whether or not they are over.

use crate::{
    board::{
        Board,
        card::{Card, State},
        evidence::Breakdown,
        health::Health,
        ids::TaskId,
        journal::Verb,
        wanting::awaited,
    },
    store::Entry,
};
use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;
use std::collections::BTreeSet;

#[derive(Debug, Serialize)]
pub struct Trouble {
    /// When it began.
    pub at: Timestamp,
    #[serde(flatten)]
    pub kind: TroubleKind,
}

#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum TroubleKind {
    /// `tests` are all that were known to fail at any time.
    RedBase {
        tests: BTreeSet<String>,
        until: Option<Timestamp>,
    },
    Outage {
        cause: Breakdown,
        until: Option<Timestamp>,
    },
    /// Each test is named only for its first flake of the period.
    Flaky {
        tests: BTreeSet<String>,
    },
    /// `task` gave way, since it and the tasks `to` each needed the other's files.
    Circle {
        task: TaskId,
        to: Vec<TaskId>,
    },
    /// A conflict, a red gate or the like sent the task back.
    SentBack {
        task: TaskId,
        reason: Option<String>,
    },
    /// The turn of the observer's model failed, so only the automatic breaks judged the task.
    Unreviewed {
        task: TaskId,
    },
    /// It was sent back too often.
    Parked {
        task: TaskId,
        reason: Option<String>,
    },
}

/// Oldest first.
#[derive(Debug, Default, Serialize)]
pub struct Troubles(pub Vec<Trouble>);

impl Troubles {
    /// Starts with the red base and the outage that last when the period opens.
    pub(super) fn lasting_at(board: &Board, at: Timestamp) -> Result<Troubles> {
        let mut troubles = Troubles::default();
        troubles.follow_base(&*board.health()?, at);
        Ok(troubles)
    }

    /// Adds the troubles of one board commit. `cards` are the tasks that it names, as it left them.
    pub(super) fn add_commit(
        &mut self,
        entry: &Entry,
        before: &Board,
        after: &Board,
        cards: &[Card],
    ) -> Result<()> {
        let (at, old, new) = (entry.at, before.health()?, after.health()?);
        self.follow_base(&new, at);
        let mut tests = new.flaked_since(&old);
        for trouble in &self.0 {
            if let TroubleKind::Flaky { tests: named } = &trouble.kind {
                tests.retain(|test| !named.contains(test));
            }
        }
        self.0.extend(
            (!tests.is_empty()).then_some(Trouble { at, kind: TroubleKind::Flaky { tests } }),
        );
        for card in cards {
            let (task, reason) = (card.id, card.reason.clone());
            let kind = match entry.verb() {
                Some(Verb::Yield) => {
                    let to = awaited(after, card)?.iter().map(|other| other.id).collect();
                    TroubleKind::Circle { task, to }
                }
                Some(Verb::Rework) if card.state == State::Parked => {
                    TroubleKind::Parked { task, reason }
                }
                Some(Verb::Rework) => TroubleKind::SentBack { task, reason },
                Some(Verb::Unreviewed) => TroubleKind::Unreviewed { task },
                _ => continue,
            };
            self.0.push(Trouble { at, kind });
        }
        Ok(())
    }

    /// Begins, continues or ends a red base and an outage, as `health` has them at this time.
    fn follow_base(&mut self, health: &Health, at: Timestamp) {
        let (mut red, mut outage) = (health.red.as_ref(), health.outage.as_ref());
        for trouble in &mut self.0 {
            match &mut trouble.kind {
                TroubleKind::RedBase { tests, until: until @ None } => match red.take() {
                    Some(red) => tests.extend(red.tests.iter().cloned()),
                    None => *until = Some(at),
                },
                TroubleKind::Outage { until: until @ None, .. } => {
                    *until = outage.take().is_none().then_some(at);
                }
                _ => {}
            }
        }
        self.0.extend(red.map(|red| Trouble {
            at: red.since,
            kind: TroubleKind::RedBase { tests: red.tests.clone(), until: None },
        }));
        self.0.extend(outage.map(|outage| Trouble {
            at: outage.since,
            kind: TroubleKind::Outage { cause: outage.cause, until: None },
        }));
    }
}
