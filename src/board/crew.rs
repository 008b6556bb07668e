//! Who is on the crew, what each role may do, and the rules for joining and leaving.

use super::{
    Board,
    ids::{Name, listed},
};
use crate::{refuse, word_enum};
use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

word_enum! {
    Role {
        Coordinator = "coordinator",
        Executor = "executor",
        Observer = "observer",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub name: Name,
    pub role: Role,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Crew {
    /// Who coordinates now.
    pub coordinator: Option<Name>,
    /// In the order of joining, which is the order of the ring.
    pub members: Vec<Member>,
    /// Those who have left; their refs may still hold unread mail.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub former: Vec<Name>,
}

impl Crew {
    pub fn member(&self, name: &Name) -> Option<&Member> {
        self.members.iter().find(|member| member.name == *name)
    }

    pub fn coordinates(&self, name: &Name) -> bool {
        self.coordinator.as_ref() == Some(name)
    }

    pub fn in_role(&self, role: Role) -> impl Iterator<Item = &Name> {
        self.members.iter().filter(move |member| member.role == role).map(|member| &member.name)
    }

    pub fn role_of(&self, name: &Name) -> Result<Role> {
        match self.member(name) {
            Some(member) => Ok(member.role),
            None if name.is_owner() => refuse!(
                Refused,
                "this is a session's command, and the owner is not a session",
                "join the crew and work in the tree that it prints: git artel join"
            ),
            None if *name == Name::guest() => refuse!(
                Refused,
                "a crew is at work, and this agent has not joined it",
                "run: git artel join"
            ),
            None => refuse!(Refused, "{name} is not on the crew", "run: git artel join {name}"),
        }
    }

    fn vacant_role(&self) -> Role {
        Role::ALL
            .iter()
            .copied()
            .find(|role| self.in_role(*role).next().is_none())
            .unwrap_or(Role::Executor)
    }

    /// Folders and loose refs of names that differ only in case collide on some file systems.
    fn namesake(&self, name: &str) -> Option<&Name> {
        self.members
            .iter()
            .map(|member| &member.name)
            .find(|taken| taken.as_str().to_lowercase() == name.to_lowercase())
    }
}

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
    Coordinate,
    Execute,
    Observe,
    Own,
}

impl Board {
    /// Refuses unless the actor has `power` now. `verb` names the command in the message.
    pub fn require(&self, actor: Actor, power: Power, verb: &str) -> Result<()> {
        let (crew, name) = (self.crew()?, actor.name);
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
                match crew.in_role(Role::Observer).find(|observer| (actor.is_live)(observer)) {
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

    /// Adds a member. With no role it takes the next vacant place, and with no name one after its
    /// role. A name that is on the crew resumes.
    pub fn join(&mut self, name: Option<&Name>, role: Option<Role>) -> Result<Member> {
        let crew = self.crew()?;
        if let Some(member) = name.and_then(|name| crew.member(name)) {
            let Member { name, role: has } = member;
            if role.is_some_and(|role| role != *has) {
                refuse!(
                    Refused,
                    "{name} is on the crew as {has}",
                    "join under another name; to change its own role, {name} first runs: git artel leave"
                );
            }
            return Ok(member.clone());
        }
        let signers = &self.config()?.signers;
        let enrolled = name.and_then(|name| signers.role_of(name));
        let role = role.or(enrolled).unwrap_or_else(|| crew.vacant_role());
        if let (Role::Coordinator, Some(coordinator)) =
            (role, crew.in_role(Role::Coordinator).next())
        {
            refuse!(
                Held,
                "{coordinator} is the coordinator",
                "take the next vacant place: git artel join"
            );
        }
        let name = match name {
            Some(name) => name.clone(),
            None => (1..)
                .map(|n| format!("{role}-{n}"))
                .find(|name| crew.namesake(name).is_none())
                .unwrap_or_default()
                .parse()?,
        };
        if ["owner", "guest", "board", "all"].contains(&name.as_str().to_lowercase().as_str()) {
            refuse!(Usage, "the name {name} is reserved", "choose another, or leave the name out");
        }
        if let Some(taken) = crew.namesake(name.as_str()) {
            refuse!(
                Held,
                "{taken} is on the crew, and {name} differs from it only in case",
                "choose another name, or resume with: git artel join {taken}"
            );
        }
        match signers.role_of(&name) {
            None if signers.are_on() => refuse!(
                Refused,
                "the board takes only signed commits, and {name} is not enrolled",
                "run `git artel key {name} --role {role}` here; the owner passes its line to `git artel enrol`"
            ),
            Some(enrolled) if enrolled != role => refuse!(
                Refused,
                "{name} is enrolled as {enrolled}, and cannot join as {role}",
                "the owner enrols the line that `git artel key {name} --role {role}` prints"
            ),
            _ => {}
        }
        let member = Member { name, role };
        self.update_crew(|crew| {
            if role == Role::Coordinator {
                crew.coordinator = Some(member.name.clone());
            }
            crew.former.retain(|name| *name != member.name);
            crew.members.push(member.clone());
        })?;
        self.log("join", None, format!("{} as {role}", member.name));
        Ok(member)
    }

    /// Takes the actor off the crew. What it has submitted stays in the queue.
    pub fn leave(&mut self, actor: Actor) -> Result<()> {
        let name = actor.name;
        self.crew()?.role_of(name)?;
        let unfinished = listed(self.in_hand_of(name)?.iter().map(|card| card.id));
        if !unfinished.is_empty() {
            refuse!(
                Refused,
                "{name} still holds task {unfinished}",
                "submit it, or give it back: git artel release ID"
            );
        }
        self.update_crew(|crew| {
            crew.members.retain(|member| member.name != *name);
            crew.former.push(name.clone());
            if crew.coordinates(name) {
                let successor = crew.in_role(Role::Coordinator).next().cloned();
                crew.coordinator = successor;
            }
        })?;
        self.log("leave", None, name.as_str());
        Ok(())
    }
}
