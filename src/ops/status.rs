//! `status` sums up the present state: the goal, the sessions, the counts of tasks, the target branch
//! with its health, and the gate.

use super::{
    Context,
    gate::hooks::{self, Gate},
    spend::Spend,
    target::Target,
    waiting::with_facts,
};
use crate::{
    board::{
        Board,
        card::{Card, State},
        crew::{Member, Role},
        goal::Goal,
        health::{Outage, RedBase},
        ids::{Name, TaskId},
    },
    ring::owner,
};
use anyhow::Result;
use serde::Serialize;
use std::collections::BTreeMap;
use strum::VariantArray;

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
    pub goal: Option<Goal>,
    pub red_base: Option<RedBase>,
    pub outage: Option<Outage>,
    pub spend: Spend,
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
    let (crew, mut sessions) = (board.crew()?, ring(cx, &board)?);
    sessions.iter_mut().filter(|it| it.name == cx.me).for_each(|it| it.silent_for = Some(0));
    let counts = State::VARIANTS
        .iter()
        .map(|state| Ok((*state, board.count_of(*state)?)))
        .collect::<Result<_>>()?;
    let (target, health) = (cx.target().status_with_push(&board)?, board.health()?);
    Ok(Status {
        me: cx.me.clone(),
        coordinator: crew.coordinator.clone(),
        sessions,
        counts,
        open_questions: board.questions().open()?.len(),
        for_owner: owner::waiting(&board)?.len(),
        goal: board.goal()?.as_deref().cloned(),
        red_base: health.red.clone(),
        outage: with_facts(cx, &board, Some(&target), |facts| Ok(facts.outage(&health).cloned()))?,
        spend: Spend::tonight(cx, &board)?,
        target,
        gate: hooks::status(cx),
    })
}

pub(super) fn ring(cx: &Context, board: &Board) -> Result<Vec<Session>> {
    let held = board.held()?;
    let session = |Member { name, role }: &Member| {
        let is_sessions_task =
            |card: &&Card| card.is_held_by(name) || card.lease.as_ref() == Some(name);
        Ok(Session {
            name: name.clone(),
            role: *role,
            silent_for: cx.liveness().silence(name)?.map(|span| span.0.as_secs()),
            task: held.iter().find(is_sessions_task).map(|card| card.id),
        })
    };
    board.crew()?.members.iter().map(session).collect()
}
