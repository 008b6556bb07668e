//! The owner's queue. A question that only the owner can answer waits here. It parks the one task that
//! it is about, and the rest of the crew goes on.
//!
//! An operation's `recognise` lets the receiver of a commit replay it; see `board::operation`.

use super::mail::tell;
use crate::{
    board::{
        Board,
        actor::{Actor, Power},
        card::{Card, Remark, Work},
        difference::Difference,
        goal::{self, Goal},
        ids::{Name, TaskId},
        journal::Verb,
        judging::judgeable,
        limits,
        operation::{ANY_WORDS, Operation, Replay},
        suspension::{overrule, resume, suspend},
    },
    refuse,
};
use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeSet, rc::Rc};

pub(crate) const QUEUE: &str = "owner.yaml";
const ASKED: &str = "Asked: ";
const ANSWER: &str = "\nAnswer: ";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub id: u32,
    pub text: String,
    pub task: Option<TaskId>,
    /// The discussion that this item is about. Such an item is not answered, but leaves the queue
    /// when the discussion changes phase.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub discussion: Option<Name>,
    pub by: Name,
    pub at: Timestamp,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Queue {
    pub last: u32,
    pub items: Vec<Item>,
}

impl Queue {
    fn push(
        &mut self,
        actor: Actor,
        text: &str,
        task: Option<TaskId>,
        discussion: Option<Name>,
    ) -> Item {
        self.last += 1;
        let (by, at) = (actor.name.clone(), actor.now);
        let item = Item { id: self.last, text: text.into(), task, discussion, by, at };
        self.items.push(item.clone());
        item
    }
}

/// Replaces a discussion's item in the queue, or removes it if `text` is `None`.
pub fn queue_discussion(
    board: &mut Board,
    actor: Actor,
    slug: &Name,
    text: Option<&str>,
) -> Result<()> {
    board.records_mut().update(QUEUE, |queue: &mut Queue| {
        queue.items.retain(|item| item.discussion.as_ref() != Some(slug));
        text.map(|text| queue.push(actor, text, None, Some(slug.clone())));
    })
}

/// What waits for the owner, oldest first.
pub fn waiting(board: &Board) -> Result<Vec<Item>> {
    Ok(board.get_or_default::<Queue>(QUEUE)?.items.clone())
}

/// The goal, if no task can go on, and the coordinator has yet to say what should happen next.
pub fn unanswered_standstill(board: &Board) -> Result<Option<Rc<Goal>>> {
    let Some(goal) = goal::at_standstill(board)? else { return Ok(None) };
    let (items, progress) = (waiting(board)?, goal::progress(board)?);
    let is_with_the_owner = goal.escalation.is_some_and(|escalation| {
        escalation.progress == progress && items.iter().any(|item| item.id == escalation.item)
    });
    Ok((!is_with_the_owner).then_some(goal))
}

/// The item that a commit added to the queue, if any.
pub fn added_item(diff: &Difference) -> Result<Option<Item>> {
    let last = diff.old.get_or_default::<Queue>(QUEUE)?.last;
    Ok(waiting(diff.new)?.into_iter().find(|item| item.id > last))
}

/// Adds an item to the owner's queue, and parks its task until the owner answers.
#[derive(Clone)]
pub struct Escalate<'a> {
    pub text: &'a str,
    pub task: Option<TaskId>,
    /// What the task's holder has done so far, already pinned.
    pub work: Option<Work>,
}

impl Operation for Escalate<'_> {
    type Output = Item;

    fn apply(self, board: &mut Board, actor: Actor) -> Result<Item> {
        let Escalate { text, task, work } = self;
        actor.require(board, Power::Speak, "escalate")?;
        limits::TEXT.filled(text)?;
        let coordinates = board.crew()?.coordinates(actor.name);
        let standstill = unanswered_standstill(board)?.filter(|_| coordinates);
        // A command that was killed after its commit can be run again.
        if let Some(item) = waiting(board)?
            .into_iter()
            .find(|item| (&item.by, item.text.as_str(), item.task) == (actor.name, text, task))
            && standstill.is_none()
        {
            return Ok(item);
        }
        let item = board
            .records_mut()
            .update(QUEUE, |queue: &mut Queue| queue.push(actor, text, task, None))?;
        standstill.map_or(Ok(()), |goal| goal::record_escalation(board, &goal, item.id))?;
        board.log(Verb::Escalate, task, format!("item {}: {text}", item.id));
        let Some(mut card) =
            task.map(|id| board.card(id)).transpose()?.filter(|card| !card.state.is_finished())
        else {
            return Ok(item);
        };
        let reason = format!("it waits for the owner (item {})", item.id);
        if let Some(holder) = card.holder.clone().filter(|holder| holder != actor.name) {
            if judgeable(board, actor, card.id, "escalate").is_err() {
                actor.require(board, Power::Coordinate, "park another session's task")?;
            }
            tell(
                board,
                actor,
                &holder,
                format!("Task {} is parked: {reason}. Its commits are kept.", card.id),
            )?;
        }
        card.work = work.or(card.work);
        suspend(board, &mut card, &reason)?;
        board.save(&card)?;
        Ok(item)
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        if let Some(Item { text, task, discussion: None, at, .. }) = &added_item(diff)? {
            let work = diff.changed.first().and_then(|card| card.saved_work());
            replay.attempt_at(*at, "escalate", Escalate { text, task: *task, work });
        }
        Ok(())
    }
}

/// Takes an item off the queue. The answer is mailed to the asker and noted on the task, which resumes
/// unless another item is about it.
#[derive(Clone)]
pub struct Answer<'a> {
    pub id: u32,
    pub text: &'a str,
    pub ruling: Ruling,
}

/// What an answer means for the work that its task had handed in. The answer's words decide nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ruling {
    GoOn,
    Rework,
}

#[derive(Debug)]
pub struct Answered {
    pub item: Item,
    /// Why the work that was handed in could not go on as it was.
    pub obstacle: Option<String>,
}

impl Operation for Answer<'_> {
    type Output = Answered;

    fn apply(self, board: &mut Board, actor: Actor) -> Result<Answered> {
        let Answer { id, text, ruling } = self;
        actor.require(board, Power::Own, "answer")?;
        limits::TEXT.filled(text)?;
        let Some(item) = waiting(board)?.into_iter().find(|item| item.id == id) else {
            refuse!(Usage, "no item {id} waits for the owner", "see what does: git artel owner");
        };
        if let Some(slug) = &item.discussion {
            refuse!(
                Usage,
                "item {id} is the discussion {slug}, and a line of text does not settle it",
                "read it with git artel discuss show {slug}; then: git artel discuss decide {slug} FILE --choose CANDIDATE, or respec"
            );
        }
        let card = item.task.map(|task| board.card(task)).transpose()?;
        if ruling == Ruling::Rework && card.as_ref().is_none_or(|card| card.state.is_finished()) {
            refuse!(
                Usage,
                "item {id} is about no unfinished task, so there is nothing to send back",
                "answer without --rework"
            );
        }
        board
            .records_mut()
            .update(QUEUE, |queue: &mut Queue| queue.items.retain(|item| item.id != id))?;
        let (exchange, mut obstacle) = (exchange(&item, text), None);
        if let Some(mut card) = card {
            card.remarks.push(Remark {
                by: actor.name.clone(),
                at: actor.now,
                text: exchange.clone(),
            });
            let mut objection = "it was overruled while it was parked; its notes say why".into();
            if ruling == Ruling::Rework {
                objection = format!("the owner sent it back: {text} (asked: {})", item.text);
                overrule(board, &mut card, &objection)?;
            }
            if card.escalated && waiting(board)?.iter().all(|other| other.task != item.task) {
                obstacle = resume(board, &mut card, &objection)?;
            }
            board.save(&card)?;
        }
        board.log(Verb::Answer, item.task, format!("item {id}: {text}"));
        tell(board, actor, &item.by, format!("The owner has answered item {id}.\n{exchange}"))?;
        Ok(Answered { item, obstacle })
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        let remaining = BTreeSet::from_iter(waiting(diff.new)?.iter().map(|item| item.id));
        let is_answered = |item: &Item| item.discussion.is_none() && !remaining.contains(&item.id);
        if let Some(item) = waiting(diff.old)?.into_iter().find(is_answered) {
            let remark = diff.changed.first().and_then(|card| card.new.remarks.last());
            let text = remark.and_then(|remark| remark.text.strip_prefix(&exchange(&item, "")));
            for ruling in [Ruling::GoOn, Ruling::Rework] {
                let answer = Answer { id: item.id, text: text.unwrap_or(ANY_WORDS), ruling };
                replay.attempt("answer for the owner", answer);
            }
        }
        Ok(())
    }
}

/// The owner's last answer about this task, with the question, in a line.
pub fn last_answer(card: &Card) -> Option<String> {
    let owners = card.remarks.iter().rev().filter(|remark| remark.by.is_owner());
    let (asked, answer) =
        owners.filter_map(|remark| remark.text.strip_prefix(ASKED)?.split_once(ANSWER)).next()?;
    Some(format!("the owner's answer on task {}: {answer} (asked: {asked})", card.id))
}

/// The remark that an answer leaves on its task. Receivers compare it, so its form is part of the
/// board's format.
fn exchange(item: &Item, answer: &str) -> String {
    format!("{ASKED}{}{ANSWER}{answer}", item.text)
}
