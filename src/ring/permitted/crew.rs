//! Who may change the crew, who coordinates, and which clone has each name.

use super::Change;
use crate::board::{
    Board,
    crew::{Crew, Role},
};
use anyhow::Result;

impl Change<'_> {
    /// A session moves only its own name between clones.
    pub(super) fn sharing(&self) -> Result<()> {
        let others = |board: &Board| {
            let mut sharing = board.sharing()?.as_deref().cloned();
            sharing.iter_mut().for_each(|sharing| drop(sharing.clones.remove(self.actor)));
            anyhow::Ok(sharing)
        };
        let is_own = others(self.old)? == others(self.new)?;
        self.may(is_own || self.actor.is_owner(), "change how the board is shared")
    }

    pub(super) fn crew(&self) -> Result<()> {
        let (old, new, me) = (self.old.crew()?, self.new.crew()?, self.actor);
        if me.is_owner() {
            return Ok(());
        }
        let others = |crew: &Crew| {
            let mut rest = crew.clone();
            rest.members.retain(|member| member.name != *me);
            rest.former.retain(|name| name != me);
            (rest.members, rest.former)
        };
        self.may(others(&old) == others(&new), "change another session's place on the crew")?;
        let places = new.members.iter().filter(|member| member.name == *me).count();
        self.may(places <= 1, "be on the crew twice")?;
        let role = new.member(me).map(|member| member.role);
        match (self.role, role) {
            (Some(was), Some(is)) => self.may(was == is, "change its own role")?,
            // The rule itself says whether the place is vacant, and is the one enrolled for.
            (None, Some(_)) => drop(self.old.clone().join(Some(me), role)?),
            (_, None) => {}
        }
        // Silence cannot be proved, so any member may pass the role on; but never to an executor.
        let passes = match &new.coordinator {
            same if *same == old.coordinator => true,
            Some(heir) => {
                new.may_coordinate(heir) && (self.speaks() || role == Some(Role::Coordinator))
            }
            None => self.coordinates,
        };
        self.may(passes, "choose that coordinator")
    }
}
