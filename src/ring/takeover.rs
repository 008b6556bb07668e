//! The operations that end a stall. The coordinator's role passes to an observer and back, and the task
//! of a silent session is opened for others.
//!
//! An operation's `recognise` lets the receiver of a commit replay it; see `board::operation`.

use super::{mail::tell, next::waits_on_coordinator, watch::Silence};
use crate::board::{
    Board,
    actor::{Actor, Power},
    card::{Card, State, Work},
    crew::Role,
    difference::Difference,
    ids::{Name, Oid, TaskId},
    journal::Verb,
    operation::{Operation, Replay},
    span::Span,
};
use anyhow::Result;

/// Passes the role of a silent coordinator to `heir`. Returns false, and changes nothing, if the
/// coordinator has spoken since or no work waits on it any more.
#[derive(Clone)]
pub struct HandOver<'a> {
    pub silence: &'a Silence,
    /// The silent session's last beat, read again under the board's lock.
    pub beat: Option<Oid>,
    pub heir: &'a Name,
}

impl Operation for HandOver<'_> {
    type Output = bool;

    fn apply(self, board: &mut Board, actor: Actor) -> Result<bool> {
        let HandOver { silence, beat, heir } = self;
        actor.require(board, Power::Speak, "take over")?;
        let crew = board.crew()?;
        if beat != silence.beat
            || !crew.coordinates(&silence.name)
            || !crew.may_coordinate(heir)
            || !waits_on_coordinator(board, actor)?
        {
            return Ok(false);
        }
        board.update_crew(|crew| crew.coordinator = Some(heir.clone()))?;
        board.log(Verb::Takeover, None, format!("{heir} coordinates ({})", silence.on_record()));
        Ok(true)
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        if let (Some(was), Some(heir)) =
            (&diff.old.crew()?.coordinator, &diff.new.crew()?.coordinator)
            && was != heir
        {
            let hand_over = HandOver { silence: &Silence::alleged(was), beat: None, heir };
            replay.attempt(format!("make {heir} the coordinator"), hand_over);
        }
        Ok(())
    }
}

/// Whether `name` is the coordinator by role, and another stands in for it.
pub fn may_resume(board: &Board, name: &Name) -> Result<bool> {
    let crew = board.crew()?;
    Ok(crew.in_role(Role::Coordinator).any(|coordinator| coordinator == name)
        && !crew.coordinates(name))
}

/// Gives the coordinator its role back from whoever stood in for it.
#[derive(Clone)]
pub struct Resume;

impl Operation for Resume {
    type Output = ();

    fn apply(self, board: &mut Board, actor: Actor) -> Result<()> {
        if may_resume(board, actor.name)? {
            board.update_crew(|crew| crew.coordinator = Some(actor.name.clone()))?;
            board.log(Verb::Resume, None, format!("{} coordinates again", actor.name));
        }
        Ok(())
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        if may_resume(diff.old, diff.by)? && diff.new.crew()?.coordinates(diff.by) {
            replay.attempt("coordinate again", Resume);
        }
        Ok(())
    }
}

/// Opens a silent session's task for the next claim. Returns `None`, and changes nothing, if the
/// session has spoken since or no longer has the task in hand.
#[derive(Clone)]
pub struct Rescue<'a> {
    pub silence: &'a Silence,
    /// The silent session's last beat, read again under the board's lock.
    pub beat: Option<Oid>,
    pub id: TaskId,
    /// What the session has done so far, already pinned.
    pub work: Option<Work>,
}

impl Operation for Rescue<'_> {
    type Output = Option<Card>;

    fn apply(self, board: &mut Board, actor: Actor) -> Result<Option<Card>> {
        let Rescue { silence, beat, id, work } = self;
        actor.require(board, Power::Speak, "take over")?;
        let mut card = board.card(id)?;
        if beat != silence.beat || !card.is_held_by(&silence.name) || !card.state.is_in_hand() {
            return Ok(None);
        }
        let earlier = card
            .reason
            .as_ref()
            .map(|reason| format!("; before that: {reason}"))
            .unwrap_or_default();
        card.work = work.or(card.work);
        card.remove_holder(
            State::Open,
            Some(&format!("released, since {}{earlier}", silence.described())),
        );
        let letter = format!(
            "Task {id} was released, since {}. Your branch and your tree are as you left them.",
            silence.described()
        );
        tell(board, actor, &silence.name, letter)?;
        board.record(Verb::Rescue, card, Some(&silence.on_record())).map(Some)
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        if let Some(card) = diff.card(|old, new| old.state.is_in_hand() && new.state == State::Open)
            && let Some(holder) = &card.old.holder
        {
            let (id, silence) = (card.old.id, &Silence::alleged(holder));
            let rescue = Rescue { silence, beat: None, id, work: card.saved_work() };
            replay.attempt(format!("take task {id} from {holder}"), rescue);
        }
        Ok(())
    }
}

impl Silence {
    /// A stand-in for replaying a takeover. Only the watcher knows how long the silence was, so a
    /// receiver takes its word.
    fn alleged(name: &Name) -> Silence {
        Silence { name: name.clone(), beat: None, length: Span::minutes(0) }
    }

    fn described(&self) -> String {
        format!("{} was silent for {}", self.name, self.length)
    }

    fn on_record(&self) -> String {
        format!("{} after beat {}", self.described(), self.beat.as_ref().map_or("none", Oid::short))
    }
}
