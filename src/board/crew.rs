//! The crew: the sessions that have joined the board, their roles, and which of them coordinates.

use super::ids::Name;
use crate::refuse;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display, strum::EnumString, strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive, const_into_str)]
pub enum Role {
    Coordinator,
    Executor,
    Observer,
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

    /// An executor never coordinates, since it would land its own work.
    pub fn may_coordinate(&self, name: &Name) -> bool {
        self.member(name).is_some_and(|member| member.role != Role::Executor)
    }

    /// A name for a session that joins without one, such as `executor-2`.
    pub fn vacant_name(&self, role: Role) -> Result<Name> {
        let mut names = (1..).map(|n| format!("{role}-{n}"));
        names.find(|name| self.namesake(name).is_none()).unwrap_or_default().parse()
    }

    /// The first role that nobody has, or else executor.
    pub fn vacant_role(&self) -> Role {
        Role::VARIANTS
            .iter()
            .copied()
            .find(|role| self.in_role(*role).next().is_none())
            .unwrap_or(Role::Executor)
    }

    /// The member whose name is this one in any letter case. The folders and loose refs of two such
    /// names would collide on some file systems.
    pub(super) fn namesake(&self, name: &str) -> Option<&Name> {
        self.members
            .iter()
            .map(|member| &member.name)
            .find(|taken| taken.as_str().to_lowercase() == name.to_lowercase())
    }
}
