//! Manages the keys of a signed board. `key` creates a session's signing key, and `enrol` adds keys
//! to the owner's list of allowed signers.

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

/// Returns this clone's key for a name, and creates it if need be. With no role given, it uses the
/// session's role on the crew.
pub fn key(cx: &Context, name: Option<&Name>, role: Option<Role>) -> Result<SessionKey> {
    let name = name.unwrap_or(&cx.me).clone();
    let crew = cx.store.has_board()?.then(|| cx.store.board()?.crew()).transpose()?;
    let role = role.or(crew.and_then(|crew| Some(crew.member(&name)?.role)));
    Ok(SessionKey { signer: Signer { key: cx.store.keys().ensure(&name)?.public, name, role } })
}

/// Adds the owner's key and `others` to the list. With no `others`, it adds the keys of all
/// sessions in this clone.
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

/// Replaces the list of signers. `new_list` is given the present list, and returns the new value of
/// the setting `signers` as `git artel config` would take it.
///
/// The same commit records the tip of each session's ref. The owner's signature on it then covers
/// the older commits on those refs, which may be unsigned or signed with a key that is no longer
/// listed.
pub(super) fn set(cx: &Context, new_list: impl Fn(&Signers) -> Result<Vec<String>>) -> Result<()> {
    cx.act_with(|board| {
        let tips = cx.store.sessions().refs()?.into_iter().collect();
        Ok(SetSigners { words: new_list(&board.config()?.signers)?, tips })
    })
}
