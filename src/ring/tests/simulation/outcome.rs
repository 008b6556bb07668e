//! Questions that the tests ask about a finished night: which tasks did not land, and whether there
//! is a valid reason.

use super::{Night, script::NEVER};
use crate::{
    board::{card::State, crew::Role, ids::TaskId},
    night::{Account, ActivityLog},
};
use strum::VariantArray;

impl Night {
    pub fn account(&self) -> Account {
        let mut activity_log = ActivityLog::new(&self.config, self.now(0));
        self.beats.iter().for_each(|(name, at)| activity_log.add(name, *at));
        Account::of(&self.changes, activity_log, self.now(0))
    }

    pub fn unmerged(&self) -> Vec<TaskId> {
        self.script
            .ids
            .iter()
            .copied()
            .filter(|id| self.board.card(*id).unwrap().state != State::Merged)
            .collect()
    }

    pub fn needs_the_owner(&self, id: TaskId) -> bool {
        self.board.card(id).unwrap().escalated
            || self
                .script
                .task(id)
                .after
                .iter()
                .any(|earlier| self.needs_the_owner(self.script.ids[*earlier]))
    }

    /// Whether someone is left to write, and someone else to verify and merge.
    pub fn has_a_working_crew(&self) -> bool {
        Role::VARIANTS.iter().filter(|role| self.is_filled(**role)).count() >= 2
    }

    /// Nobody verifies their own commit, so a coordinator that has outlived every observer keeps
    /// what it submitted, and whatever waits for that.
    pub fn is_stuck_with_the_coordinator(&self) -> bool {
        !self.is_filled(Role::Observer)
            && self
                .board
                .in_state(State::Submitted)
                .unwrap()
                .iter()
                .any(|card| card.is_held_by(&self.script.crew[0].name))
    }

    fn is_filled(&self, role: Role) -> bool {
        self.script.crew.iter().any(|worker| worker.role == role && worker.is_up(NEVER - 1))
    }
}
