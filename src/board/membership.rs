//! The operations by which a session joins and leaves the crew.
//!
//! An operation's `recognise` lets the receiver of a commit replay it; see `board::operation`.

use super::{
    Board,
    actor::Actor,
    crew::{Member, Role},
    difference::Difference,
    ids::listed,
    journal::Verb,
    operation::{Operation, Replay},
    sharing,
    sharing::{CloneId, MoveName},
};
use crate::refuse;
use anyhow::Result;

/// Puts the actor on the crew. A name that is on the crew already keeps its place.
#[derive(Clone)]
pub struct Join<'a> {
    /// `None` takes the role that the name is enrolled for, or else the next vacant one.
    pub role: Option<Role>,
    /// On a shared board, the clone in which the session will work.
    pub clone: Option<&'a CloneId>,
}

impl Operation for Join<'_> {
    type Output = Member;

    fn apply(self, board: &mut Board, actor: Actor) -> Result<Member> {
        let Join { role, clone } = self;
        let (crew, name) = (board.crew()?, actor.name);
        let bind = |board: &mut Board| {
            clone.map_or(Ok(()), |clone| MoveName { clone }.apply(board, actor))
        };
        if let Some(member) = crew.member(name) {
            let Member { name, role: has } = member;
            if role.is_some_and(|role| role != *has) {
                refuse!(
                    Refused,
                    "{name} is on the crew as {has}",
                    "join under another name; to change its own role, {name} first runs: git artel leave"
                );
            }
            return bind(board).map(|()| member.clone());
        }
        let signers = &board.config()?.signers;
        let enrolled = signers.role_of(name);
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
        match enrolled {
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
        let member = Member { name: name.clone(), role };
        board.update_crew(|crew| {
            if role == Role::Coordinator {
                crew.coordinator = Some(member.name.clone());
            }
            crew.former.retain(|name| *name != member.name);
            crew.members.push(member.clone());
        })?;
        board.log(Verb::Join, None, format!("{} as {role}", member.name));
        bind(board).map(|()| member)
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        if let (None, Some(member)) =
            (diff.old.crew()?.member(diff.by), diff.new.crew()?.member(diff.by))
        {
            let sharing = sharing::of(diff.new)?;
            let clone = sharing.as_ref().and_then(|sharing| sharing.clones.get(diff.by));
            replay.attempt(
                format!("join as {}", member.role),
                Join { role: Some(member.role), clone },
            );
        }
        Ok(())
    }
}

/// Takes the actor off the crew. What it has submitted stays in the queue.
#[derive(Clone)]
pub struct Leave;

impl Operation for Leave {
    type Output = ();

    fn apply(self, board: &mut Board, actor: Actor) -> Result<()> {
        let name = actor.name;
        board.crew()?.role_of(name)?;
        let unfinished = listed(board.queues().in_hand_of(name)?.iter().map(|card| card.id));
        if !unfinished.is_empty() {
            refuse!(
                Refused,
                "{name} still holds task {unfinished}",
                "submit it, or give it back: git artel release ID"
            );
        }
        board.update_crew(|crew| {
            crew.members.retain(|member| member.name != *name);
            crew.former.push(name.clone());
            if crew.coordinates(name) {
                let successor = crew.in_role(Role::Coordinator).next().cloned();
                crew.coordinator = successor;
            }
        })?;
        board.log(Verb::Leave, None, name.as_str());
        Ok(())
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        if diff.old.crew()?.member(diff.by).is_some() && diff.new.crew()?.member(diff.by).is_none()
        {
            replay.attempt("leave", Leave);
        }
        Ok(())
    }
}
