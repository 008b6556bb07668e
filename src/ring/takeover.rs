//! Ending a stall: the coordinator's role passes and returns, and a silent session's tasks are freed.

use super::watch::Silence;
use crate::board::{
    Board,
    card::{Card, State, Work},
    crew::{Actor, Crew, Role},
    ids::{Name, Oid, TaskId},
};
use anyhow::Result;

impl Silence {
    fn described(&self) -> String {
        format!("{} was silent for {}", self.name, self.length)
    }

    fn on_record(&self) -> String {
        format!("{} after beat {}", self.described(), self.beat.as_ref().map_or("none", Oid::short))
    }
}

impl Crew {
    /// An executor never does, since it would land its own work.
    pub(super) fn may_coordinate(&self, name: &Name) -> bool {
        self.member(name).is_some_and(|member| member.role != Role::Executor)
    }
}

impl Board {
    /// Gives the role to `heir`; false if the grounds are gone. `beat` is the silent session's last
    /// beat, read again under the board's lock.
    pub fn hand_over(
        &mut self,
        actor: Actor,
        silence: &Silence,
        beat: Option<&Oid>,
        heir: &Name,
    ) -> Result<bool> {
        let crew = self.crew()?;
        if beat != silence.beat.as_ref()
            || !crew.coordinates(&silence.name)
            || !crew.may_coordinate(heir)
            || !self.waits_on_coordinator(actor)?
        {
            return Ok(false);
        }
        self.update_crew(|crew| crew.coordinator = Some(heir.clone()))?;
        self.log("takeover", None, format!("{heir} coordinates ({})", silence.on_record()));
        Ok(true)
    }

    /// Whether `name` is the coordinator by role, and another stands in for it.
    pub fn may_resume(&self, name: &Name) -> Result<bool> {
        let crew = self.crew()?;
        Ok(crew.in_role(Role::Coordinator).any(|coordinator| coordinator == name)
            && !crew.coordinates(name))
    }

    /// Gives the coordinator its role back.
    pub fn resume(&mut self, actor: Actor) -> Result<()> {
        if self.may_resume(actor.name)? {
            self.update_crew(|crew| crew.coordinator = Some(actor.name.clone()))?;
            self.log("resume", None, format!("{} coordinates again", actor.name));
        }
        Ok(())
    }

    /// Opens a silent session's task for the next claim; `None` if the grounds are gone.
    /// `work` is what the session had, already saved.
    pub fn rescue(
        &mut self,
        actor: Actor,
        silence: &Silence,
        beat: Option<&Oid>,
        id: TaskId,
        work: Option<Work>,
    ) -> Result<Option<Card>> {
        let mut card = self.card(id)?;
        if beat != silence.beat.as_ref()
            || !card.is_held_by(&silence.name)
            || !card.state.is_in_hand()
        {
            return Ok(None);
        }
        let earlier = card
            .reason
            .as_ref()
            .map(|reason| format!("; before that: {reason}"))
            .unwrap_or_default();
        card.work = work.or(card.work);
        card.let_go(
            State::Open,
            Some(&format!("released, since {}{earlier}", silence.described())),
        );
        let letter = format!(
            "Task {id} was released, since {}. Your branch and your tree are as you left them.",
            silence.described()
        );
        self.tell(actor, &silence.name, letter)?;
        self.record("rescue", card, Some(&silence.on_record())).map(Some)
    }
}
