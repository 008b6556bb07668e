//! The bar is what work is judged by: the checks, the settings behind a verdict, and a task's kind.
//! A session may raise it. Only the owner may lower it.

use super::{
    Board,
    card::{Card, TaskKind},
    config::Config,
    crew::Power,
    format::Format,
    ids::Name,
    limits,
};
use crate::refuse;
use anyhow::Result;

impl Config {
    /// Who may give `key` its value in `new`, on a board of this format.
    pub(super) fn power_to_change(&self, new: &Config, key: &str, format: Format) -> Power {
        let is_owners = match format {
            Format::FIRST => ["target", "push_target", "signers"].contains(&key),
            _ => !self.coordinator_may_change(new, key),
        };
        if is_owners { Power::Own } else { Power::Coordinate }
    }
}

impl TaskKind {
    /// Whether it asks for less proof of the same files than a feature does. A docs task asks for
    /// none, but may change only what the owner calls documentation.
    fn is_lenient(self) -> bool {
        matches!(self, TaskKind::Refactor | TaskKind::Chore)
    }
}

impl Card {
    /// The owner's command replaces the board's check. A session's only adds to it, since a command
    /// that fails on any change would pass every break off as caught. A blank one removes it.
    pub(super) fn set_check(&mut self, by: &Name, command: &str) -> Result<()> {
        limits::TEXT.fits(command.len())?;
        let command = Some(command.to_owned()).filter(|command| !command.trim().is_empty());
        if by.is_owner() {
            (self.check, self.extra_check) = (command, None);
        } else if command.is_none() && self.extra_check.is_none() {
            self.check = None;
        } else {
            self.extra_check = command;
        }
        Ok(())
    }

    /// The owner, by naming the kind that it has, takes the choice over.
    pub(super) fn set_kind(&mut self, by: &Name, kind: TaskKind) {
        if by.is_owner() || kind != self.kind {
            self.kind = kind;
            self.eased_by = (kind.is_lenient() && !by.is_owner()).then(|| by.clone());
        }
    }

    /// Refuses if `by`, in making this card of `old`, lowers a bar that is not its to lower.
    pub fn require_bar_kept(&self, old: &Card, by: &Name, format: Format) -> Result<()> {
        if by.is_owner() || format == Format::FIRST {
            return Ok(());
        }
        let (id, mut due) = (self.id, old.clone());
        if self.check != old.check {
            refuse!(
                Refused,
                "only the owner may choose the check that replaces the board's for task {id}",
                "escalate to the owner: git artel escalate TEXT --task {id}"
            );
        }
        due.set_kind(by, self.kind);
        if self.eased_by != due.eased_by {
            refuse!(
                Refused,
                "task {id} does not say who chose its kind",
                "change the board only through git artel's commands"
            );
        }
        if self.kind == old.kind { Ok(()) } else { self.require_kind_by_another() }
    }

    /// Nobody is judged by a lenient kind of their own choosing.
    pub(super) fn require_kind_by_another(&self) -> Result<()> {
        let (id, kind) = (self.id, self.kind);
        if let Some(name) = self.eased_by.as_ref().filter(|name| self.is_held_by(name)) {
            refuse!(
                Refused,
                "a {kind} needs less proof, and {name} may not choose that for task {id}, which it holds",
                "do it as a feature: git artel edit {id} --kind feature; or ask the owner to choose: git artel escalate TEXT --task {id}"
            );
        }
        Ok(())
    }
}

impl Board {
    /// The command that must be green on this task's commit, and red under its breaks.
    pub fn check_for(&self, card: &Card) -> Result<String> {
        let id = card.id;
        match card.check.clone().or(self.config()?.check.clone()).or(card.extra_check.clone()) {
            Some(check) => Ok(check),
            None => refuse!(
                Refused,
                "task {id} has no check, and the board has none",
                "the coordinator sets one: git artel config check 'COMMAND'"
            ),
        }
    }

    /// The commands that must be green on the tree that lands with these tasks. Neither the gate nor
    /// a task's own check takes the place of the board's.
    pub fn gate_for(&self, tasks: &[Card]) -> Result<Vec<String>> {
        let (config, mut commands) = (self.config()?, Vec::new());
        let own = tasks.iter().flat_map(Card::own_checks);
        for command in config.gate.iter().chain(&config.check).chain(own) {
            if !commands.contains(command) {
                commands.push(command.clone());
            }
        }
        tasks.iter().try_for_each(|card| self.check_for(card).map(drop))?;
        if commands.is_empty() {
            refuse!(
                Refused,
                "the board has no gate and no check",
                "set one: git artel config check 'COMMAND'"
            );
        }
        Ok(commands)
    }
}
