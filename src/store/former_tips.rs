//! Where the target has been. A commit that it once had, and has no more, is one that the owner
//! removed. Reflogs say so too, but they expire, and a bare repository has none.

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

/// How many rewrites of one line are remembered.
const MOST_TIPS: usize = 100;

/// A line of commits whose former tips this clone remembers.
#[derive(Clone, Copy)]
pub enum Line<'a> {
    /// This clone's target branch.
    Local,
    /// The commits from which the crew's work could start.
    Base,
    /// The target of this board on the remote, since the last `retarget`.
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
    /// Only tips that a later one lacks are kept, so a line that is never rewritten has one.
    pub fn remember(self, line: Line, tip: &Oid) -> Result<()> {
        let file = self.tips_file(line)?;
        let known = self.read_commits(&file);
        if known.first() == Some(tip) {
            return Ok(());
        }
        let left = self.store.repo.not_in(tip, known)?;
        write_commits(&file, [tip].into_iter().chain(&left).take(MOST_TIPS))
    }

    fn remembered_tips(self, line: Line) -> Result<Vec<Oid>> {
        Ok(self.read_commits(&self.tips_file(line)?))
    }

    /// Every tip that this clone's target is known to have had.
    pub fn local(self, board: &Board) -> Result<Vec<Oid>> {
        let mut tips = self.remembered_tips(Line::Local)?;
        tips.extend(self.reflog_tips(&branch_ref(&board.config()?.target))?);
        Ok(tips)
    }

    /// The tips that the remote's target was seen to have since the last `retarget`, by this clone
    /// or at the last merge.
    pub fn remote(self, board: &Board) -> Result<Vec<Oid>> {
        let mut tips = self.remembered_tips(Line::Remote(board))?;
        tips.extend(board.ledger()?.pushed.clone().filter(|tip| self.store.repo.has(tip)));
        Ok(tips)
    }

    /// Every commit on which the crew is known to have been free to build.
    pub fn bases(self, board: &Board) -> Result<Vec<Oid>> {
        let mut tips = self.remembered_tips(Line::Base)?;
        tips.extend(
            board.ledger()?.superseded.iter().filter(|tip| self.store.repo.has(tip)).cloned(),
        );
        tips.extend(self.tracked(board)?);
        Ok(tips)
    }

    /// Where the user's own fetches and pushes last saw the remote's target.
    pub fn tracked_tip(self, branch: &str) -> Result<Option<Oid>> {
        self.tracking_ref(branch)?.map_or(Ok(None), |name| self.store.repo.tip(&name))
    }

    /// Where they have seen it.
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
        self.remember(Line::Remote(&board), &tip)?;
        self.remember(Line::Base, &tip)
    }

    /// The newest commits of the crew's base that this clone's target was last seen to hold. They
    /// tell a rewind from a lag.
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

    fn tips_file(self, line: Line) -> Result<PathBuf> {
        let name = match line {
            Line::Local => "local".into(),
            Line::Base => "base".into(),
            Line::Remote(board) => {
                let branch = sha256(&board.config()?.target);
                format!("remote-{}-{}", &branch[..16], board.ledger()?.superseded.len())
            }
        };
        Ok(self.store.local().join("tips").join(name))
    }

    /// A commit that git has pruned is in nobody's history, and is passed over.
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
