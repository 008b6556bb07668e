//! Mail between sessions. A letter is stored on its sender's ref, and the mark that it was read on its
//! reader's ref, so neither write contends for the board. A letter that a rule sends is stored on the
//! board instead, in the same commit as its cause.

use crate::{
    board::{
        Board,
        actor::{Actor, Power},
        crew::Role,
        ids::{Name, listed},
        records::Records,
    },
    refuse,
};
use anyhow::{Context, Error, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeSet, fmt, str::FromStr};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Letter {
    pub from: Name,
    pub at: Timestamp,
    pub body: String,
}

/// Identifies a letter to its reader, as in `ann:3`: the session whose ref holds it, and its number
/// there.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(into = "String")]
pub struct LetterId {
    pub outbox: Name,
    pub number: u32,
}

impl fmt::Display for LetterId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.outbox, self.number)
    }
}

impl From<LetterId> for String {
    fn from(id: LetterId) -> String {
        id.to_string()
    }
}

impl FromStr for LetterId {
    type Err = Error;
    fn from_str(text: &str) -> Result<Self> {
        match text.split_once(':').and_then(|(outbox, number)| {
            Some(LetterId { outbox: outbox.parse().ok()?, number: number.parse().ok()? })
        }) {
            Some(id) => Ok(id),
            None => refuse!(
                Usage,
                "{text:?} is not a message id",
                "ids look like ann:3; see yours: git artel inbox"
            ),
        }
    }
}

/// Which of one outbox's letters a reader has acknowledged.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Marks {
    through: u32,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    also: BTreeSet<u32>,
}

impl Marks {
    pub fn has(&self, number: u32) -> bool {
        number <= self.through || self.also.contains(&number)
    }

    /// The numbers up to `last` that are not acknowledged, oldest first.
    pub fn unread(&self, last: u32) -> impl Iterator<Item = u32> {
        (self.through + 1..=last).filter(|number| !self.also.contains(number))
    }

    fn add(&mut self, number: u32) -> bool {
        let is_new = !self.has(number) && self.also.insert(number);
        while self.also.remove(&(self.through + 1)) {
            self.through += 1;
        }
        is_new
    }
}

fn letter_path(to: &Name, number: u32) -> String {
    format!("mail/{to}/{:03}/{number}.yaml", number / 100)
}

fn count_path(to: &Name) -> String {
    format!("mail/{to}/last.yaml")
}

fn marks_path(outbox: &Name) -> String {
    format!("read/{outbox}.yaml")
}

impl Records {
    /// Puts a letter in this ref's outbox, and gives its number.
    pub fn post(&mut self, to: &Name, letter: Letter) -> Result<u32> {
        let number = self.posted(to)? + 1;
        self.put(&count_path(to), number);
        self.put(&letter_path(to, number), letter);
        Ok(number)
    }

    /// How many letters this ref holds for `to`.
    pub fn posted(&self, to: &Name) -> Result<u32> {
        Ok(*self.get_or_default(&count_path(to))?)
    }

    pub fn letter(&self, to: &Name, number: u32) -> Result<Letter> {
        let path = letter_path(to, number);
        self.get::<Letter>(&path)?
            .as_deref()
            .cloned()
            .with_context(|| format!("the letter {path} is missing"))
    }

    pub fn marks(&self, outbox: &Name) -> Result<Marks> {
        Ok(Marks::clone(&*self.get_or_default(&marks_path(outbox))?))
    }

    /// Marks a letter as read. Returns false if it was marked before.
    pub fn acknowledge(&mut self, id: &LetterId) -> Result<bool> {
        self.update(&marks_path(&id.outbox), |marks: &mut Marks| marks.add(id.number))
    }
}

/// Sends a letter from a rule, in the rule's own commit.
pub fn tell(board: &mut Board, actor: Actor, to: &Name, body: String) -> Result<()> {
    board.records_mut().post(to, Letter { from: actor.name.clone(), at: actor.now, body }).map(drop)
}

/// Who an address means now: `all`, a role, or a name.
pub fn recipients(board: &Board, actor: Actor, address: &str) -> Result<Vec<Name>> {
    actor.require(board, Power::Speak, "send mail")?;
    let crew = board.crew()?;
    let members = || crew.members.iter().map(|member| &member.name);
    let named =
        address.parse::<Name>().ok().filter(|name| name.is_owner() || crew.member(name).is_some());
    let others =
        |names: Vec<&Name>| names.into_iter().filter(|name| *name != actor.name).cloned().collect();
    let found: Vec<Name> = match address.parse() {
        Ok(Role::Coordinator) => crew.coordinator.iter().cloned().collect(),
        _ if named.is_some() => named.into_iter().collect(),
        Ok(role) => others(crew.in_role(role).collect()),
        Err(_) if address.eq_ignore_ascii_case("all") => others(members().collect()),
        Err(_) => Vec::new(),
    };
    if found.is_empty() {
        let known = listed(members());
        refuse!(
            Usage,
            "{address:?} is nobody to send to",
            "name a role, all, owner, or a session: {known}"
        );
    }
    Ok(found)
}

/// Every ref that may hold letters. Those of a session that has left stay readable.
pub fn outboxes(board: &Board) -> Result<Vec<Name>> {
    let crew = board.crew()?;
    let members = crew.members.iter().map(|member| member.name.clone());
    Ok([Name::board(), Name::owner()]
        .into_iter()
        .chain(members)
        .chain(crew.former.iter().cloned())
        .collect())
}

/// Whether this path, of a session's ref or of the board, holds a letter.
pub fn is_letter(path: &str) -> bool {
    path.starts_with("mail/") && !path.ends_with("/last.yaml")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_out_of_order_leave_the_gaps_unread_and_then_close_up() {
        let mut marks = Marks::default();
        assert!(marks.add(3) && marks.add(1) && !marks.add(1));
        assert_eq!(marks.unread(4).collect::<Vec<_>>(), [2, 4]);
        marks.add(2);
        assert_eq!(marks, Marks { through: 3, also: BTreeSet::new() });
    }
}
