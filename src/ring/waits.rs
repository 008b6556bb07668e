//! Says what an unfinished task waits for. `list`, `show`, `ready` and the report all ask here, and
//! `needs` follows the answers to their roots.

use crate::board::{
    Board,
    actor::Actor,
    card::{Card, Opinion, State},
    health::{Health, Outage},
    held_files::HeldFiles,
    ids::{Name, Oid, TaskId},
    index::IndexGroup,
    opinions::awaits_opinion,
    scope::Glob,
};
use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::Serialize;
use std::rc::Rc;

/// The next thing that must happen before a task can move.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(tag = "for", rename_all = "kebab-case")]
pub enum Wait {
    /// These tasks come first, and have yet to merge.
    Earlier {
        tasks: Vec<TaskId>,
    },
    /// It comes after a task that will never merge.
    Dropped {
        task: TaskId,
    },
    /// These tasks hold files that it needs.
    Files {
        tasks: Vec<TaskId>,
    },
    /// These tasks have a lower number, and so land first.
    Number {
        tasks: Vec<TaskId>,
    },
    /// It is ready to be claimed.
    Executor,
    /// Its holder is live, and can go on with it.
    Holder {
        session: Name,
    },
    SilentHolder {
        session: Name,
    },
    /// It is in rework, and its holder is busy with another task.
    OtherTask {
        session: Name,
        task: TaskId,
    },
    /// It is submitted, and nobody is verifying it.
    Observer,
    /// This session is verifying it.
    Verdict {
        session: Name,
    },
    /// It has a verdict, and an observer's model has yet to read it and add breaks.
    Review,
    /// Its verdict calls for a waiver, more breaks or a rejection.
    Judgement,
    /// It is verified, but this open question may send it back.
    Vote {
        question: u32,
    },
    /// A second opinion holds it. There is no discussion yet if its paths became guarded only now.
    Opinion {
        discussion: Option<Name>,
    },
    Merge,
    /// It changes registry files, which the coordinator must grant.
    Grant,
    /// It is parked until the coordinator edits it.
    Recut,
    /// It is parked until the owner answers.
    Answer,
    /// The owner has undone it, and it is parked until the owner edits or drops it.
    Undone,
    /// It is held back, and parked until the owner edits or drops it.
    Shelved,
    /// A second opinion has used up its rounds, and it is parked until the owner decides.
    Decision {
        discussion: Name,
    },
    /// An outage pauses it.
    Outage {
        retry_at: Timestamp,
    },
    /// It is verified, but the target was rewound.
    Retarget,
}

/// What waits depend on besides the board.
#[derive(Clone, Copy)]
pub struct WaitFacts<'a> {
    /// Whoever asks. It brings the time, and says who is live.
    pub actor: Actor<'a>,
    pub is_rewound: bool,
    /// The newest commit that work may start from, if it is known.
    pub base: Option<&'a Oid>,
}

impl WaitFacts<'_> {
    /// The recorded outage, unless the base has moved since its last try.
    pub fn outage(self, health: &Health) -> Option<&Outage> {
        health.outage.as_ref().filter(|outage| self.base.is_none_or(|base| *base == outage.base))
    }
}

/// Answers for any number of tasks, from one reading of those that are held.
pub struct Waits<'a> {
    board: &'a Board,
    facts: WaitFacts<'a>,
    health: Rc<Health>,
    held: HeldFiles,
}

impl<'a> Waits<'a> {
    pub fn on(board: &'a Board, facts: WaitFacts<'a>) -> Result<Waits<'a>> {
        Ok(Waits { board, facts, health: board.health()?, held: HeldFiles::of(board.held()?) })
    }

    /// `None` if the task is finished.
    pub fn of(&self, card: &Card) -> Result<Option<Wait>> {
        Ok(Some(match card.state {
            State::Open => self.to_start(card)?,
            State::Claimed | State::Rework => self.to_hand_in(card)?,
            State::Submitted => self.to_be_verified(card),
            State::Verified => self.to_land(card)?,
            State::Parked if card.shelved => Wait::Shelved,
            State::Parked if card.escalated => {
                let last = card.opinions.iter().find(|(_, it)| **it == Opinion::WithOwner);
                last.map_or(Wait::Answer, |(slug, _)| Wait::Decision { discussion: slug.clone() })
            }
            State::Parked if card.undone => Wait::Undone,
            State::Parked => Wait::Recut,
            State::Merged | State::Dropped => return Ok(None),
        }))
    }

    /// Every unfinished task with its wait, those nearest to landing first.
    pub fn all(&self) -> impl Iterator<Item = Result<(Card, Wait)>> {
        let states = State::BY_INTEREST.into_iter().filter(|state| !state.is_finished());
        let with_wait = |card: Result<Card>| {
            let card = card?;
            Ok(self.of(&card)?.map(|wait| (card, wait)))
        };
        let cards = self.board.cards(states.flat_map(IndexGroup::holding));
        cards.filter_map(move |card| with_wait(card).transpose())
    }

    fn to_start(&self, card: &Card) -> Result<Wait> {
        for &task in &card.waits_for {
            if self.board.index().has(IndexGroup::In(State::Dropped), task)? {
                return Ok(Wait::Dropped { task });
            }
        }
        if !card.waits_for.is_empty() {
            return Ok(Wait::Earlier { tasks: card.waits_for.clone() });
        }
        if let Some(wait) = self.for_files(card, &card.scope) {
            return Ok(wait);
        }
        let earlier = self.board.order().would_shut_out(card)?;
        Ok(earlier.map_or(Wait::Executor, |task| Wait::Number { tasks: vec![task] }))
    }

    fn to_hand_in(&self, card: &Card) -> Result<Wait> {
        let (actor, queues) = (self.facts.actor, self.board.queues());
        let session =
            card.holder.clone().with_context(|| format!("task {} has no holder", card.id))?;
        if !(actor.is_live)(&session) {
            return Ok(Wait::SilentHolder { session });
        }
        if let Some(wait) = self.for_files(card, &card.wants).or_else(|| self.for_retry(card)) {
            return Ok(wait);
        }
        Ok(match queues.claimed_by(&session)? {
            Some(other) if other.id != card.id && !queues.is_held_up(&other, actor.now)? => {
                Wait::OtherTask { session, task: other.id }
            }
            _ => Wait::Holder { session },
        })
    }

    fn to_be_verified(&self, card: &Card) -> Wait {
        match card.lease.clone().filter(self.facts.actor.is_live) {
            Some(session) => Wait::Verdict { session },
            None if card.is_in_review() => Wait::Review,
            None if card.verdict.is_some() => Wait::Judgement,
            None => self.for_retry(card).unwrap_or(Wait::Observer),
        }
    }

    fn to_land(&self, card: &Card) -> Result<Wait> {
        if self.facts.is_rewound {
            return Ok(Wait::Retarget);
        }
        if let Some(question) = self.board.questions().open_on(card.id)? {
            return Ok(Wait::Vote { question: question.id });
        }
        if awaits_opinion(self.board, card)? {
            return Ok(Wait::Opinion { discussion: card.opinions.keys().next().cloned() });
        }
        let earlier = self.board.order().numbered_before(card)?;
        Ok(match self.for_retry(card) {
            Some(wait) => wait,
            None if !earlier.is_empty() => {
                Wait::Number { tasks: earlier.iter().map(|card| card.id).collect() }
            }
            None if !card.submitted()?.registries.is_empty() => Wait::Grant,
            None => Wait::Merge,
        })
    }

    fn for_files(&self, card: &Card, wanted: &[Glob]) -> Option<Wait> {
        let clashes = self.held.clashes(card.id, wanted);
        let tasks = Vec::from_iter(clashes.map(|(holder, _)| holder.id));
        (!tasks.is_empty()).then_some(Wait::Files { tasks })
    }

    fn for_retry(&self, card: &Card) -> Option<Wait> {
        let retry_at = self.facts.outage(&self.health)?.retry_at;
        self.health.pauses(card, self.facts.actor.now).then_some(Wait::Outage { retry_at })
    }
}
