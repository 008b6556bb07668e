//! Who may write the board's mail, its questions, ballots and discussions, and the owner's queue.

use super::Change;
use crate::{
    board::ids::Name,
    discussion::state::{Discussion, Phase},
    ring::{
        owner::{Item, QUEUE, Queue},
        question::{self, Question, REGISTER, Register, Standing, is_agreed},
    },
};
use anyhow::Result;

impl Change<'_> {
    /// Letters are only added, in order, each in its signer's name.
    pub(super) fn letters(&mut self, to: &Name) -> Result<()> {
        let (was, is) = (self.old.posted(to)?, self.new.posted(to)?);
        self.may(is > was, format_args!("change the mail of {to}"))?;
        for number in was + 1..=is {
            let letter = self.new.letter(to, number)?;
            self.may(letter.from == *self.actor, format_args!("write as {}", letter.from))?;
            self.due.post(to, letter)?;
        }
        Ok(())
    }

    pub(super) fn owner_queue(&self) -> Result<()> {
        let old = self.old.get_or_default::<Queue>(QUEUE)?;
        let new = self.new.get_or_default::<Queue>(QUEUE)?;
        // A discussion's item comes and goes as any participant moves it on.
        let stays = |item: &Item| item.discussion.is_none();
        let is_added = |item: &Item| {
            (old.last + 1..=new.last).contains(&item.id)
                && item.by == *self.actor
                && (self.speaks() || item.discussion.is_some())
        };
        let adds = old.items.iter().all(|item| new.items.contains(item) || !stays(item))
            && new.items.iter().all(|item| old.items.contains(item) || is_added(item))
            && (old.last as usize..=old.last as usize + new.items.len())
                .contains(&(new.last as usize));
        self.may(self.actor.is_owner() || adds, "answer for the owner")
    }

    /// Participants need not be on the crew, so any signer may write here, short of deciding.
    pub(super) fn discussion(&self, path: &str) -> Result<()> {
        let (old, new) = (self.old.get::<Discussion>(path)?, self.new.get::<Discussion>(path)?);
        let is_open = |of: &Discussion| of.decision.is_none() && of.phase != Phase::Decided;
        let stays_open = old.as_deref().is_none_or(is_open) && new.as_deref().is_some_and(is_open);
        self.may(stays_open || self.actor.is_owner(), format_args!("decide {path}"))
    }

    pub(super) fn question(&mut self, path: &str) -> Result<()> {
        let Some(new) = self.new.get::<Question>(path)? else {
            return self.may(false, format_args!("delete {path}"));
        };
        let (id, me) = (new.id, self.actor);
        let old = self.old.get::<Question>(path)?;
        let has_a_say = self.speaks() || old.as_ref().is_some_and(|old| old.panel.contains(me));
        self.may(has_a_say && question::path(id) == path, format_args!("write {path}"))?;
        let fits = match old {
            None => {
                let is_next = id == self.due.last_question()? + 1;
                is_next && new.by == *me && new.seals.is_empty() && new.state == Standing::Open
            }
            Some(old) => {
                let mut seals = new.seals.clone();
                if old.awaits(me) {
                    seals.remove(me);
                }
                old.state == Standing::Open
                    && seals == old.seals
                    && (&old.asked, &old.by, old.at) == (&new.asked, &new.by, new.at)
                    && ((&old.panel, old.closes_at) == (&new.panel, new.closes_at)
                        || (!old.panel.is_empty() && new.panel.is_empty()))
            }
        };
        self.may(fits, format_args!("change question {id}, or cast that ballot"))?;
        let follows = match (new.state, &new.decision) {
            (Standing::Open, None) => new.ballots.is_empty(),
            (Standing::Decided, Some(option)) => is_agreed(&new.ballots, option),
            (Standing::Default, Some(option)) => *option == new.asked.default,
            _ => false,
        };
        let were_cast = new.ballots.keys().all(|voter| new.seals.contains_key(voter));
        self.may(follows && were_cast, format_args!("decide question {id} against its ballots"))?;
        self.due.update(REGISTER, |register: &mut Register| {
            register.last = register.last.max(id);
            match new.state {
                Standing::Open => register.open.insert(id),
                _ => register.open.remove(&id),
            };
        })
    }

    pub(super) fn register(&self) -> Result<()> {
        let due = self.due.get_or_default::<Register>(REGISTER)?;
        self.may(due == self.new.get_or_default(REGISTER)?, "miscount the questions")
    }
}
