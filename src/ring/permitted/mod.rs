//! Whether a signer may turn one board into another.
//!
//! The rules say what a command does. This says, from the difference alone, what anyone could have
//! done by the rules, and so holds a writer that does not run them. It cannot see clocks or test
//! runs: it takes the signer's word that a session was silent, or that a break was caught.

mod cards;
mod crew;
mod talk;
#[cfg(test)]
mod tests;

use crate::board::{
    Board,
    config::Config,
    crew::{Actor, Role},
    format::Format,
    ids::{Name, TaskId},
    index::is_index,
    refusal::Kind,
    sharing::SHARING,
};
use anyhow::Result;
use jiff::Timestamp;
use std::collections::BTreeSet;

/// `paths` holds every file in which the boards differ, and may hold more.
pub fn permitted(old: &Board, new: &Board, actor: &Name, paths: &[String]) -> Result<()> {
    let crew = old.crew()?;
    let mut change = Change {
        old,
        new,
        actor,
        role: crew.member(actor).map(|member| member.role),
        coordinates: actor.is_owner() || crew.coordinates(actor),
        due: old.clone(),
    };
    let mut derived = BTreeSet::new();
    for path in paths {
        match path.split('/').collect::<Vec<_>>()[..] {
            [Format::FILE] => new.format()?.require_at_least(old.format()?)?,
            ["config.yaml"] => change.config()?,
            ["crew.yaml"] => change.crew()?,
            ["owner.yaml"] => change.owner_queue()?,
            [SHARING] => change.sharing()?,
            ["discussions", _] => change.discussion(path)?,
            ["tasks", ..] => change.card(path)?,
            ["ledger.yaml"] | ["questions", "open.yaml"] => {}
            ["questions", ..] => change.question(path)?,
            ["mail", to, "last.yaml"] => change.letters(&to.parse()?)?,
            [folder, ..] if folder == "mail" || is_index(path) => _ = derived.insert(path.clone()),
            // Allowances, vouched tips, and whatever this version does not know.
            _ if old.text(path)? == new.text(path)? => {}
            _ => change.may(actor.is_owner(), format_args!("change {path}"))?,
        }
    }
    change.ledger()?;
    change.register()?;
    derived.extend(change.due.changed_since(old).into_iter().filter(|path| is_index(path)));
    derived.iter().try_for_each(|path| {
        let follows = change.due.text(path)? == new.text(path)?;
        change.may(follows, format_args!("leave {path} out of step with the rest of the board"))
    })
}

struct Change<'a> {
    old: &'a Board,
    new: &'a Board,
    actor: &'a Name,
    /// The actor's standing is always that on the old board.
    role: Option<Role>,
    coordinates: bool,
    /// The old board with the changes that have passed so far, stored as the rules store them.
    due: Board,
}

impl Change<'_> {
    fn may(&self, holds: bool, what: impl std::fmt::Display) -> Result<()> {
        if holds {
            return Ok(());
        }
        let role = self.role.map(|role| format!(" ({role})")).unwrap_or_default();
        Err(Kind::Refused.because(
            format!("{}{role} may not {what}", self.actor),
            "change the board only through git artel's commands, as a session whose role allows it",
        ))
    }

    fn speaks(&self) -> bool {
        self.coordinates || self.role.is_some()
    }

    fn config(&self) -> Result<()> {
        let (old, new) = (self.old.config()?, self.new.config()?);
        self.may(self.coordinates, "change the settings")?;
        // The rule itself says which changes were the owner's at the time.
        let actor = Actor { name: self.actor, now: Timestamp::UNIX_EPOCH, is_live: &|_| false };
        for (key, _) in Config::KEYS {
            if old.get(key)? != new.get(key)? {
                self.old.clone().configure_in(self.new.format()?, actor, key, &new.get(key)?)?;
            }
        }
        Ok(())
    }

    fn ledger(&self) -> Result<()> {
        let (due, new) = (self.due.ledger()?, self.new.ledger()?);
        let is_kept =
            (&due.landed, &due.pushed, &due.recent) == (&new.landed, &new.pushed, &new.recent);
        self.may(due.superseded == new.superseded || self.actor.is_owner(), "retarget")?;
        self.may(is_kept || self.coordinates, "move the landed tip")?;
        let added = |id: &u32| self.due.card(TaskId(*id)).is_ok();
        let issued = due.last_id + (due.last_id + 1..).take_while(added).count() as u32;
        let counts_agree = (due.counts.keys().chain(new.counts.keys())).all(|state| {
            due.counts.get(state).unwrap_or(&0) == new.counts.get(state).unwrap_or(&0)
        });
        self.may(counts_agree && new.last_id == issued, "miscount the tasks")?;
        for name in due.counters.keys().chain(new.counters.keys()) {
            let [was, is] =
                [&due, &new].map(|of| of.counters.get(name).cloned().unwrap_or_default());
            let has_it = |(number, id): (&u64, &TaskId)| {
                was.waiting.get(number) == Some(id)
                    || (*number > was.last
                        && self.new.card(*id).is_ok_and(|c| c.numbers.get(name) == Some(number)))
            };
            let only_grows = is.last >= was.last
                && was.waiting.keys().all(|number| is.waiting.contains_key(number))
                && is.waiting.iter().all(has_it);
            let may = was == is || (only_grows && self.speaks());
            self.may(may, format_args!("reorder the counter {name}"))?;
        }
        Ok(())
    }
}
