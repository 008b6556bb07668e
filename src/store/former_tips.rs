//! Remembers the former tips of the target branch. A commit that the target once had and no longer
//! has was removed by the owner, and must not be published or landed again. Reflogs hold the same
//! facts, but they expire, and a bare repository has none.

use super::Store;
use crate::{
    board::{
        Board,
        ids::{Oid, sha256},
    },
    git::refs::branch_ref,
    process::file::replace,
};
use anyhow::Result;
use std::{
    fs,
    path::{Path, PathBuf},
};

/// How many tips are remembered for each history.
const MOST_TIPS: usize = 100;

/// A history whose former tips this clone remembers.
#[derive(Clone, Copy)]
pub enum TipHistory<'a> {
    /// This clone's target branch.
    Local,
    /// The commits from which the crew's work could start.
    Base,
    /// The remote's target branch, since this board's last `retarget`.
    Remote(&'a Board),
}

/// Where the target branch and the crew's base have been.
#[derive(Clone, Copy)]
pub struct FormerTips<'a> {
    store: &'a Store,
}

impl Store {
    pub fn former_tips(&self) -> FormerTips<'_> {
        FormerTips { store: self }
    }
}

impl FormerTips<'_> {
    /// Records a tip. Earlier tips that are its ancestors are forgotten, so a history that is never
    /// rewritten takes one entry.
    pub fn remember(self, line: TipHistory, tip: &Oid) -> Result<()> {
        let file = self.tips_file(line)?;
        let known = self.read_commits(&file);
        if known.first() == Some(tip) {
            return Ok(());
        }
        let left = self.store.repo.not_in(tip, known)?;
        write_commits(&file, [tip].into_iter().chain(&left).take(MOST_TIPS))
    }

    fn remembered_tips(self, line: TipHistory) -> Result<Vec<Oid>> {
        Ok(self.read_commits(&self.tips_file(line)?))
    }

    /// Every tip that this clone's target is known to have had.
    pub fn local(self, board: &Board) -> Result<Vec<Oid>> {
        let mut tips = self.remembered_tips(TipHistory::Local)?;
        tips.extend(self.reflog_tips(&branch_ref(&board.config()?.target))?);
        Ok(tips)
    }

    /// The tips that the remote's target was seen to have since the last `retarget`, by this clone
    /// or at the last merge.
    pub fn remote(self, board: &Board) -> Result<Vec<Oid>> {
        let mut tips = self.remembered_tips(TipHistory::Remote(board))?;
        tips.extend(board.ledger()?.pushed.clone().filter(|tip| self.store.repo.has(tip)));
        Ok(tips)
    }

    /// Every commit on which the crew is known to have been free to build.
    pub fn bases(self, board: &Board) -> Result<Vec<Oid>> {
        let mut tips = self.remembered_tips(TipHistory::Base)?;
        tips.extend(
            board.ledger()?.superseded.iter().filter(|tip| self.store.repo.has(tip)).cloned(),
        );
        tips.extend(self.tracked(board)?);
        Ok(tips)
    }

    /// The tip of the branch's remote-tracking ref, which the user's own fetches and pushes move.
    pub fn tracked_tip(self, branch: &str) -> Result<Option<Oid>> {
        self.tracking_ref(branch)?.map_or(Ok(None), |name| self.store.repo.tip(&name))
    }

    /// Every tip in the reflog of the target's remote-tracking ref.
    pub fn tracked(self, board: &Board) -> Result<Vec<Oid>> {
        let name = self.tracking_ref(&board.config()?.target)?;
        name.map_or(Ok(Vec::new()), |name| self.reflog_tips(&name))
    }

    fn tracking_ref(self, branch: &str) -> Result<Option<String>> {
        Ok(self.store.remote().link()?.map(|link| format!("refs/remotes/{}/{branch}", link.remote)))
    }

    /// Remembers the remote's target as it was just seen.
    pub(super) fn remember_remote_target(self) -> Result<()> {
        let Ok(board) = self.store.board() else { return Ok(()) };
        let Some(tip) = self.store.remote().remote_target(&board.config()?.target)? else {
            return Ok(());
        };
        self.remember(TipHistory::Remote(&board), &tip)?;
        self.remember(TipHistory::Base, &tip)
    }

    /// The newest commits of the crew's base that this clone's target was last seen to contain. If
    /// the target lacks one of them now, it was rewound and is not merely behind.
    pub fn followed(self) -> Vec<Oid> {
        self.read_commits(&self.store.local().join("followed"))
    }

    pub fn set_followed(self, commits: &[Oid]) -> Result<()> {
        if self.followed() == commits {
            return Ok(());
        }
        write_commits(&self.store.local().join("followed"), commits.iter())
    }

    fn reflog_tips(self, name: &str) -> Result<Vec<Oid>> {
        self.store
            .repo
            .tip(name)?
            .map_or(Ok(Vec::new()), |_| self.store.repo.git().former_tips(name))
    }

    fn tips_file(self, line: TipHistory) -> Result<PathBuf> {
        let name = match line {
            TipHistory::Local => "local".into(),
            TipHistory::Base => "base".into(),
            TipHistory::Remote(board) => {
                let branch = sha256(&board.config()?.target);
                format!("remote-{}-{}", &branch[..16], board.ledger()?.superseded.len())
            }
        };
        Ok(self.store.local().join("tips").join(name))
    }

    /// Skips commits that git has pruned, since they can be in no branch's history.
    fn read_commits(self, file: &Path) -> Vec<Oid> {
        let text = fs::read_to_string(file).unwrap_or_default();
        text.lines()
            .filter_map(|line| line.parse().ok())
            .filter(|id| self.store.repo.has(id))
            .collect()
    }
}

fn write_commits<'a>(file: &Path, commits: impl Iterator<Item = &'a Oid>) -> Result<()> {
    replace(file, commits.map(|commit| format!("{commit}\n")).collect::<String>())
}
