//! The actor: who is running an operation, and which powers their place on the crew gives them.

use super::{Board, crew::Role, ids::Name};
use crate::refuse;
use anyhow::Result;
use jiff::Timestamp;

/// All that a rule knows of the world beyond the board.
#[derive(Clone, Copy)]
pub struct Actor<'a> {
    pub name: &'a Name,
    pub now: Timestamp,
    /// Whether a session has been active within `stale_after`.
    pub is_live: &'a dyn Fn(&Name) -> bool,
}

/// What a command needs its caller to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Power {
    /// Any member, or the owner.
    Speak,
    /// The session that coordinates now, or the owner.
    Coordinate,
    /// Any member but an observer.
    Execute,
    /// The power to verify, waive and reject submitted work. An observer has it; or, while none is
    /// live, whoever may coordinate.
    Observe,
    /// The owner alone.
    Own,
}

impl Actor<'_> {
    /// Refuses evidence that claims to be by someone else.
    pub fn require_own_name(self, by: &Name) -> Result<()> {
        let name = self.name;
        if by != name {
            refuse!(
                Refused,
                "{name} cannot record evidence in the name of {by}",
                "run the check yourself, with git artel submit or git artel verify"
            );
        }
        Ok(())
    }

    /// Refuses unless this actor has `power` now. `verb` names the command in the message.
    pub fn require(self, board: &Board, power: Power, verb: &str) -> Result<()> {
        let (crew, name) = (board.crew()?, self.name);
        let role = if name.is_owner() && power != Power::Execute {
            None
        } else {
            Some(crew.role_of(name)?)
        };
        let coordinates = name.is_owner() || crew.coordinates(name);
        let who = role.map_or("the owner".into(), |role| format!("{name} ({role})"));
        match power {
            Power::Own if !name.is_owner() => {
                refuse!(
                    Refused,
                    "only the owner may {verb}, not {who}",
                    "leave it to the owner; if the work needs it: git artel escalate TEXT"
                )
            }
            Power::Coordinate if !coordinates => {
                let coordinator = crew.coordinator.clone().unwrap_or_else(Name::owner);
                if role == Some(Role::Coordinator) {
                    refuse!(
                        Refused,
                        "{name} was silent while work waited, so {coordinator} coordinates now",
                        "take the role back: git artel next"
                    );
                }
                refuse!(
                    Refused,
                    "only the coordinator may {verb}, not {who}",
                    "leave it to {coordinator}"
                )
            }
            Power::Execute if role == Some(Role::Observer) => {
                refuse!(Refused, "{who} may not {verb}", "an observer's work is: git artel verify")
            }
            Power::Observe if role != Some(Role::Observer) => {
                match crew.in_role(Role::Observer).find(|observer| (self.is_live)(observer)) {
                    None if coordinates => Ok(()),
                    Some(observer) => refuse!(
                        Refused,
                        "only an observer may {verb}, not {who}",
                        "leave it to {observer}"
                    ),
                    None => refuse!(
                        Refused,
                        "only an observer may {verb}, not {who}",
                        "with no live observer, the coordinator does it"
                    ),
                }
            }
            _ => Ok(()),
        }
    }
}
