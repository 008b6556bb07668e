//! `key` and `enrol`: a key for each session, and the owner's list of them.

use super::Context;
use crate::{
    board::{
        actor::Power,
        crew::Role,
        ids::Name,
        settings::SetSigners,
        signers::{Signer, Signers},
    },
    git::Git,
};
use anyhow::Result;
use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct SessionKey {
    /// The line for the allowed-signers list.
    pub signer: Signer,
}

#[derive(Debug, Serialize)]
pub struct Enrolled {
    pub signers: Signers,
    /// Members of the crew that cannot write until they are enrolled.
    pub missing: Vec<Name>,
}

/// Makes this clone's key for a name, unless it has one. With no role given, that on the crew counts.
pub fn key(cx: &Context, name: Option<&Name>, role: Option<Role>) -> Result<SessionKey> {
    let name = name.unwrap_or(&cx.me).clone();
    let crew = cx.store.has_board()?.then(|| cx.store.board()?.crew()).transpose()?;
    let role = role.or(crew.and_then(|crew| Some(crew.member(&name)?.role)));
    Ok(SessionKey { signer: Signer { key: cx.store.keys().ensure(&name)?.public, name, role } })
}

/// Adds `others` to the list with the owner's own key; with none, every session of this clone.
pub fn enrol(cx: &Context, others: Option<Signers>) -> Result<Enrolled> {
    cx.require(Power::Own, "enrol a key")?;
    let (board, mut added) = (cx.store.board()?, vec![key(cx, None, None)?.signer]);
    match others {
        Some(others) => added.extend(others.0),
        None => {
            for member in &board.crew()?.members {
                let is_here = cx.worktrees().session_card(&member.name)?.is_some_and(|card| {
                    let tree = Git::at(card.worktree);
                    tree.shared_dir().is_ok_and(|dir| dir == cx.store.repo.common_dir())
                });
                if is_here {
                    added.push(key(cx, Some(&member.name), None)?.signer);
                }
            }
        }
    }
    set(cx, |signers| {
        let mut signers = signers.clone();
        added.iter().try_for_each(|signer| signers.add(signer.clone()))?;
        Ok(signers.0.iter().map(Signer::to_string).collect())
    })?;
    let board = cx.store.board()?;
    let (signers, crew) = (board.config()?.signers.clone(), board.crew()?);
    let names = crew.members.iter().map(|member| member.name.clone());
    Ok(Enrolled {
        missing: names.filter(|name| signers.role_of(name).is_none()).collect(),
        signers,
    })
}

/// Replaces the list, and vouches for the sessions' refs as this clone has accepted them.
/// `words` makes the new list from the present one.
pub(super) fn set(cx: &Context, words: impl Fn(&Signers) -> Result<Vec<String>>) -> Result<()> {
    cx.act_with(|board| {
        let tips = cx.store.sessions().refs()?.into_iter().collect();
        Ok(SetSigners { words: words(&board.config()?.signers)?, tips })
    })
}
