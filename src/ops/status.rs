//! `status`: the crew, the counts and the target, at a glance.

use super::{
    Context,
    gate::hooks::{self, Gate},
    target::Target,
};
use crate::board::{
    card::State,
    crew::Role,
    ids::{Name, TaskId},
};
use anyhow::Result;
use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Debug, Serialize)]
pub struct Status {
    pub me: Name,
    pub coordinator: Option<Name>,
    /// In the order of the ring: each watches the next.
    pub sessions: Vec<Session>,
    pub counts: BTreeMap<State, u32>,
    pub open_questions: usize,
    /// How many items wait for the owner.
    pub for_owner: usize,
    pub target: Target,
    pub gate: Gate,
}

#[derive(Debug, Serialize)]
pub struct Session {
    pub name: Name,
    pub role: Role,
    /// Seconds since its last beat.
    pub silent_for: Option<u64>,
    /// The task that it works on or verifies, or else one that it holds.
    pub task: Option<TaskId>,
}

pub fn status(cx: &Context) -> Result<Status> {
    let board = cx.store.board()?;
    let (crew, held) = (board.crew()?, board.held()?);
    let mut sessions = Vec::new();
    for member in &crew.members {
        let name = &member.name;
        let task = held
            .iter()
            .find(|card| card.is_held_by(name) || card.lease.as_ref() == Some(name))
            .map(|card| card.id);
        sessions.push(Session {
            name: name.clone(),
            role: member.role,
            silent_for: if *name == cx.me {
                Some(0)
            } else {
                cx.silence(name)?.map(|span| span.0.as_secs())
            },
            task,
        });
    }
    let counts = State::ALL
        .iter()
        .map(|state| Ok((*state, board.count_of(*state)?)))
        .collect::<Result<_>>()?;
    Ok(Status {
        me: cx.me.clone(),
        coordinator: crew.coordinator.clone(),
        sessions,
        counts,
        open_questions: board.open_questions()?.len(),
        for_owner: board.owner_queue()?.len(),
        target: cx.target(&board)?,
        gate: hooks::status(cx),
    })
}
