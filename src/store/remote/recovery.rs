//! `sync --recover`: repairs a remote board that was deleted, was rewound or has diverged. The
//! remote's ref only moves forward, to a commit that has both histories as parents, so other clones
//! follow with an ordinary fetch.

use super::{BOARD, Link, Remote, Tips, kept_ref, unreachable};
use crate::{
    board::{
        format::Format,
        ids::{Name, Oid},
        journal::{Event, Verb},
        ref_names::ref_name,
        refusal::{Kind, Refusal},
        sharing, yaml,
    },
    process::lock::Lock,
    refuse,
    store::BOARD_REF,
};
use anyhow::Result;
use serde::{Deserialize, Serialize};

/// Whose state stands when the two boards differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display, strum::EnumString, strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Side {
    Ours,
    Theirs,
}

#[derive(Debug, Serialize)]
pub struct Recovered {
    pub kept: Side,
    /// The subjects of the other side's writes, newest first. They are in the history, but void.
    pub set_aside: Vec<String>,
}

impl Remote<'_> {
    /// Makes the two boards agree again, keeping the state of `side`, by default ours. Returns
    /// `None` if there was nothing to recover from.
    pub fn recover(self, link: &Link, side: Option<Side>) -> Result<Option<Recovered>> {
        let lock = self.store.lock_ref(BOARD_REF)?;
        let (git, tips) = (self.store.repo.git(), self.download(link)?);
        let (Some(ours), theirs) = (tips.ours.get(BOARD), tips.theirs.get(BOARD)) else {
            return Ok(None);
        };
        // A remote board that fails the checks counts as diverged, and its state cannot be the one
        // kept.
        let checked = theirs.map_or(Ok(()), |theirs| {
            self.store
                .validator()
                .check_records(Some(ours), theirs)
                .and_then(|()| self.store.validator().check_board(Some(ours), theirs))
        });
        if checked.is_ok() && theirs.map_or(Ok(false), |theirs| git.contains(theirs, ours))? {
            return Ok(None);
        }
        if sharing::of(&self.store.board_at(Some(ours))?)?.is_none() {
            return theirs
                .map(|theirs| self.replace_unshared_board(link, &lock, &tips, theirs, side))
                .transpose();
        }
        let side = side.filter(|_| theirs.is_some()).unwrap_or(Side::Ours);
        let (winner, loser) = match (side, theirs) {
            (Side::Theirs, Some(theirs)) => checked.map(|()| (theirs, Some(ours)))?,
            _ => (ours, theirs),
        };
        // A board of a newer format is not damaged, and is not to be set aside.
        if let Some(Err(error)) =
            theirs.map(|theirs| self.store.validator().check_records(Some(ours), theirs))
            && Refusal::of(&error).kind != Kind::Refused
        {
            return Err(error);
        }
        let set_aside = self.subjects(loser, winner)?;
        let mut write = self.store.draft(&Name::owner(), Some(winner.clone()));
        if !set_aside.is_empty() {
            let text = format!("{} writes of another line are set aside", set_aside.len());
            // The history that is set aside may have raised the format, which must never go down.
            let format = write.batch.blob(yaml::encode(&Format::CURRENT)?.into_bytes())?;
            write.commit(
                &[(Format::FILE.into(), Some(format))],
                loser,
                &Event { verb: Verb::Recover, task: None, text },
                &[],
            )?;
        }
        let new = write.finish()?;
        self.accept_session_refs(link, &self.store.board_at(Some(&new))?, &tips)?;
        // Push the refs of other clones' sessions too, since the board names objects that they
        // hold.
        let Tips { ours: mut refs, theirs: there } = self.tips()?;
        refs.retain(|key, tip| key != BOARD && there.get(key) != Some(tip));
        let pushed = self.push(link, &Vec::from_iter(refs), theirs, &new)?;
        pushed.map_err(|failure| unreachable(&link.remote, &failure))?;
        self.set_link(link)?;
        self.store.move_ref(BOARD_REF, Some(ours), &new, &lock)?;
        Ok(Some(Recovered { kept: side, set_aside }))
    }

    /// Adopts the remote's board in place of one that was made here and never shared. The local
    /// refs move to `refs/artel-kept/`.
    fn replace_unshared_board(
        self,
        link: &Link,
        lock: &Lock,
        tips: &Tips,
        theirs: &Oid,
        side: Option<Side>,
    ) -> Result<Recovered> {
        if side == Some(Side::Ours) {
            refuse!(
                Refused,
                "this clone's board was never shared, and cannot replace a crew's",
                "take the remote's: git artel sync --recover theirs"
            );
        }
        self.store.validator().check_records(None, theirs)?;
        let (git, set_aside) =
            (self.store.repo.git(), self.subjects(tips.ours.get(BOARD), theirs)?);
        git.set_refs(&Vec::from_iter(tips.ours.iter().map(|(key, tip)| kept_ref(key, tip))))?;
        git.set_refs(&Vec::from_iter(tips.ours.keys().map(|key| (ref_name(None, key), None))))?;
        self.accept(link, lock, &self.tips()?)?;
        self.set_link(link)?;
        Ok(Recovered { kept: Side::Theirs, set_aside })
    }

    /// The author and subject of each commit that `line` has and `without` lacks.
    fn subjects(self, line: Option<&Oid>, without: &Oid) -> Result<Vec<String>> {
        let subject = |id: &Oid| {
            let commit = self.store.repo.commit(id)?;
            Ok(format!("{}: {}", commit.author, commit.message.lines().next().unwrap_or_default()))
        };
        self.store.repo.git().commits_since(line, [without])?.iter().map(subject).collect()
    }
}
