//! The rules on what work is judged by: the check commands, the settings behind a verdict, and a
//! task's kind. A session may make these stricter. Only the owner may make them more lenient.

use super::{
    Board,
    actor::Power,
    card::{Card, TaskKind},
    config::Config,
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
    /// Whether this kind needs less proof than a feature for the same files. A docs task needs
    /// none, but does not count, because it may change only what the owner calls documentation.
    fn is_lenient(self) -> bool {
        matches!(self, TaskKind::Refactor | TaskKind::Chore)
    }
}

impl Card {
    /// The owner's command replaces the board's check. A session's command only runs beside it,
    /// because one that fails on any change would pass every break off as caught. A blank command
    /// removes the task's own. In format 1, a coordinator could do as the owner does.
    pub(super) fn set_check(&mut self, by: &Name, command: &str, format: Format) -> Result<()> {
        limits::TEXT.fits(command.len())?;
        let (id, command) = (self.id, (!command.trim().is_empty()).then(|| command.to_owned()));
        if by.is_owner() || format == Format::FIRST {
            (self.check, self.extra_check) = (command, None);
        } else if command.is_none() && self.extra_check.is_none() && self.check.is_some() {
            refuse!(
                Refused,
                "only the owner may choose the check that replaces the board's for task {id}",
                "escalate to the owner: git artel escalate TEXT --task {id}"
            );
        } else {
            self.extra_check = command;
        }
        Ok(())
    }

    /// Records which session chose a lenient kind, since that session may not do the task. The owner
    /// lifts this by naming the same kind again. Format 1 had no such record.
    pub(super) fn set_kind(&mut self, by: &Name, kind: TaskKind, format: Format) -> Result<()> {
        if by.is_owner() || format == Format::FIRST {
            (self.kind, self.eased_by) = (kind, None);
        } else if kind != self.kind {
            (self.kind, self.eased_by) = (kind, kind.is_lenient().then(|| by.clone()));
            self.require_kind_by_another()?;
        }
        Ok(())
    }

    /// Refuses if the task's holder is the session that chose its lenient kind.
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

/// The command that must be green on this task's commit, and red under its breaks.
pub fn check_for(board: &Board, card: &Card) -> Result<String> {
    let id = card.id;
    match card.check.clone().or(board.config()?.check.clone()).or(card.extra_check.clone()) {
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
pub fn gate_for(board: &Board, tasks: &[Card]) -> Result<Vec<String>> {
    let (config, mut commands) = (board.config()?, Vec::new());
    let own = tasks.iter().flat_map(Card::own_checks);
    for command in config.gate.iter().chain(&config.check).chain(own) {
        if !commands.contains(command) {
            commands.push(command.clone());
        }
    }
    tasks.iter().try_for_each(|card| check_for(board, card).map(drop))?;
    if commands.is_empty() {
        refuse!(
            Refused,
            "the board has no gate and no check",
            "set one: git artel config check 'COMMAND'"
        );
    }
    Ok(commands)
}
