//! Collects the report's events from the board's history: tasks that landed, tasks that were caught
//! by verification or the gate, waivers, and takeovers.
//!
//! Each is derived from a commit's verb and from the board before and after it. Commit subjects
//! contain users' text, and are not parsed for details.

use crate::{
    board::{
        Board,
        account::{Line, Status},
        card::{Card, State},
        evidence::{Outcome, Row},
        ids::{BreakId, Name, Oid, TaskId},
        journal::Verb,
        span::Span,
    },
    night::ActivityLog,
    store::Entry,
};
use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;
use std::collections::BTreeMap;

/// The events of the period. Each list is oldest first.
#[derive(Debug, Default, Serialize)]
pub struct Events {
    pub landed: Vec<Landed>,
    pub caught: Vec<Catch>,
    /// The waivers on the tasks that were worked on, by task.
    pub waivers: Vec<Waived>,
    pub takeovers: Vec<Takeover>,
}

#[derive(Debug, Serialize)]
pub struct Landed {
    pub task: TaskId,
    pub title: String,
    pub at: Timestamp,
    pub by: Option<Name>,
    pub commit: Option<Oid>,
    /// How many breaks the task's tests caught.
    pub caught: usize,
    /// How many of its changed lines have each status, in words.
    pub lines: Option<String>,
}

/// A submitted task that had survivors or was sent back.
#[derive(Debug, Serialize)]
pub struct Catch {
    pub task: TaskId,
    pub title: String,
    /// The task's present state.
    pub state: State,
    /// Every break that survived any of its verifications.
    pub survivors: Vec<Row>,
    /// The reason for each time that an observer or the gate sent it back.
    pub sent_back: Vec<String>,
}

/// The findings of one task that a session waived for one reason.
#[derive(Debug, Serialize)]
pub struct Waived {
    pub task: TaskId,
    pub title: String,
    pub by: Name,
    pub reason: String,
    pub findings: Vec<BreakId>,
    /// Where they are, for those that the task's last verdict has.
    pub places: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Takeover {
    pub at: Timestamp,
    pub from: Name,
    /// Who got the role, or claimed the task next.
    pub to: Option<Name>,
    /// `None` for the coordinator's role.
    pub task: Option<TaskId>,
    /// How long `from` had been silent, in seconds.
    pub silent_for: Option<u64>,
}

impl Events {
    /// Adds the events of one board commit. `cards` are the tasks that it names, as it left them.
    pub(super) fn add_commit(
        &mut self,
        entry: &Entry,
        before: &Board,
        after: &Board,
        cards: &[Card],
    ) -> Result<()> {
        let (Some(verb), at) = (entry.verb(), entry.at) else { return Ok(()) };
        let takeover = |from, to, task| Takeover { at, from, to, task, silent_for: None };
        if verb == Verb::Takeover {
            let (from, to) =
                (before.crew()?.coordinator.clone(), after.crew()?.coordinator.clone());
            self.takeovers.extend(from.map(|from| takeover(from, to, None)));
        }
        for card in cards {
            match verb {
                Verb::Merge if card.state == State::Merged => self.landed.push(Landed {
                    task: card.id,
                    title: card.title.clone(),
                    at,
                    by: card.holder.clone(),
                    commit: card.landed.clone(),
                    lines: card.verdict.as_ref().and_then(|it| Some(it.lines.as_ref()?.tally())),
                    caught: card.verdict.as_ref().map_or(0, |it| it.count(Outcome::Caught)),
                }),
                Verb::Verify | Verb::Waive | Verb::Reject | Verb::Rework => self.judged(card),
                Verb::Undo if card.undone => self.landed.retain(|it| it.task != card.id),
                Verb::Rescue => {
                    let from = before.card(card.id)?.holder;
                    self.takeovers.extend(from.map(|from| takeover(from, None, Some(card.id))));
                }
                Verb::Claim | Verb::Assign => {
                    let freed = self.takeovers.iter_mut().rfind(|it| it.task == Some(card.id));
                    if let Some(freed) = freed.filter(|freed| freed.to.is_none()) {
                        freed.to = card.holder.clone();
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn judged(&mut self, card: &Card) {
        let rows = card.verdict.iter().flat_map(|verdict| &verdict.breaks);
        let survivors: Vec<&Row> = rows.filter(|row| row.survived()).collect();
        let is_back = !card.state.is_handed_in();
        if survivors.is_empty() && !is_back {
            return;
        }
        let place = self.caught.iter().position(|it| it.task == card.id).unwrap_or_else(|| {
            self.caught.push(Catch {
                task: card.id,
                title: card.title.clone(),
                state: card.state,
                survivors: Vec::new(),
                sent_back: Vec::new(),
            });
            self.caught.len() - 1
        });
        let catch = &mut self.caught[place];
        catch.survivors.retain(|old| survivors.iter().all(|new| new.id != old.id));
        catch.survivors.extend(survivors.into_iter().cloned());
        catch.sent_back.extend(card.reason.clone().filter(|_| is_back));
    }

    /// Fills in the waivers of the tasks that were worked on, each caught task's present state, and the
    /// silence before each takeover.
    pub(super) fn finish(
        &mut self,
        board: &Board,
        worked_on: &BTreeMap<TaskId, Card>,
        pulses: &ActivityLog,
    ) -> Result<()> {
        self.waivers = worked_on.values().flat_map(waivers).collect();
        for catch in &mut self.caught {
            catch.state = board.card(catch.task)?.state;
        }
        for takeover in &mut self.takeovers {
            let last = pulses.last_before(&takeover.from, takeover.at);
            takeover.silent_for = last.map(|last| Span::between(last, takeover.at).0.as_secs());
        }
        Ok(())
    }
}

fn waivers(card: &Card) -> impl Iterator<Item = Waived> {
    card.waivers.chunk_by(|a, b| (&a.by, &a.reason) == (&b.by, &b.reason)).map(|alike| {
        let findings = Vec::from_iter(alike.iter().map(|waiver| waiver.id.clone()));
        let rows = card.verdict.iter().flat_map(|verdict| &verdict.breaks);
        let rows = rows.filter(|row| findings.contains(&row.id));
        let lines = card.verdict.iter().flat_map(|verdict| verdict.lines());
        let lines = lines.filter(|line| line.status == Status::Unexamined);
        let lines = lines.filter(|line| line.findings.iter().any(|id| findings.contains(id)));
        let mut places = Vec::from_iter(rows.map(|row| format!("{}:{}", row.file, row.line)));
        places.extend(lines.map(Line::place));
        places.dedup();
        let (by, reason) = (alike[0].by.clone(), alike[0].reason.clone());
        Waived { task: card.id, title: card.title.clone(), by, reason, findings, places }
    })
}
