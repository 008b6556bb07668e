//! The owner's queue: what only the owner may do waits here, and parks only its own task.

use crate::{
    board::{
        Board,
        card::{Remark, State, Work},
        crew::{Actor, Power},
        ids::{Name, TaskId},
        limits,
    },
    refuse,
};
use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub(super) const QUEUE: &str = "owner.yaml";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub id: u32,
    pub text: String,
    pub task: Option<TaskId>,
    /// The discussion that waits. Such an item leaves the queue when that moves on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub discussion: Option<Name>,
    pub by: Name,
    pub at: Timestamp,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Queue {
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

impl Board {
    /// Replaces a discussion's item; with no text, withdraws it.
    pub fn queue_discussion(
        &mut self,
        actor: Actor,
        slug: &Name,
        text: Option<&str>,
    ) -> Result<()> {
        self.update(QUEUE, |queue: &mut Queue| {
            queue.items.retain(|item| item.discussion.as_ref() != Some(slug));
            text.map(|text| queue.push(actor, text, None, Some(slug.clone())));
        })
    }

    /// What waits for the owner, oldest first.
    pub fn owner_queue(&self) -> Result<Vec<Item>> {
        Ok(self.get_or_default::<Queue>(QUEUE)?.items.clone())
    }

    /// `work` is what the task's holder has so far, already saved.
    pub fn escalate(
        &mut self,
        actor: Actor,
        text: &str,
        task: Option<TaskId>,
        work: Option<Work>,
    ) -> Result<Item> {
        self.require(actor, Power::Speak, "escalate")?;
        limits::TEXT.filled(text)?;
        // A command that was killed after its commit can be run again.
        if let Some(item) = self
            .owner_queue()?
            .into_iter()
            .find(|item| (&item.by, item.text.as_str(), item.task) == (actor.name, text, task))
        {
            return Ok(item);
        }
        let item = self.update(QUEUE, |queue: &mut Queue| queue.push(actor, text, task, None))?;
        self.log("escalate", task, format!("item {}: {text}", item.id));
        let Some(mut card) =
            task.map(|id| self.card(id)).transpose()?.filter(|card| !card.state.is_finished())
        else {
            return Ok(item);
        };
        let reason = format!("it waits for the owner (item {})", item.id);
        if let Some(holder) = card.holder.clone().filter(|holder| holder != actor.name) {
            if self.judgeable(actor, card.id, "escalate").is_err() {
                self.require(actor, Power::Coordinate, "park another session's task")?;
            }
            self.tell(
                actor,
                &holder,
                format!("Task {} is parked: {reason}. Its commits are kept.", card.id),
            )?;
        }
        card.work = work.or(card.work);
        card.let_go(State::Parked, Some(&reason));
        card.escalated = true;
        self.save(&card)?;
        Ok(item)
    }

    /// The answer goes to the asker and onto the task, which opens again once nothing else holds it.
    pub fn answer(&mut self, actor: Actor, id: u32, text: &str) -> Result<Item> {
        self.require(actor, Power::Own, "answer")?;
        limits::TEXT.filled(text)?;
        let Some(item) = self.owner_queue()?.into_iter().find(|item| item.id == id) else {
            refuse!(Usage, "no item {id} waits for the owner", "see what does: git artel owner");
        };
        if let Some(slug) = &item.discussion {
            refuse!(
                Usage,
                "item {id} is the discussion {slug}, and a line of text does not settle it",
                "read it with git artel discuss show {slug}; then: git artel discuss decide {slug} FILE --choose CANDIDATE, or respec"
            );
        }
        self.update(QUEUE, |queue: &mut Queue| queue.items.retain(|item| item.id != id))?;
        let exchange = format!("Asked: {}\nAnswer: {text}", item.text);
        if let Some(mut card) = item.task.map(|task| self.card(task)).transpose()? {
            card.remarks.push(Remark {
                by: actor.name.clone(),
                at: actor.now,
                text: exchange.clone(),
            });
            if card.escalated && self.owner_queue()?.iter().all(|other| other.task != item.task) {
                (card.escalated, card.reason) = (false, None);
                card.reopen_if_parked();
            }
            self.save(&card)?;
        }
        self.log("answer", item.task, format!("item {id}: {text}"));
        self.tell(actor, &item.by, format!("The owner has answered item {id}.\n{exchange}"))?;
        Ok(item)
    }
}
