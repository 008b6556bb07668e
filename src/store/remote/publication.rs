//! Keeps the owner's unpushed commits from reaching the remote. Pushing a pin (a commit keeping
//! work reachable) publishes all the history behind it, so every pin on a shared board must pass
//! the check here.

use super::{Link, Remote, mirror_ref};
use crate::{
    board::{Board, card::State, gate::allowances, ids::Oid},
    git::refs::branch_ref,
    refuse,
};
use anyhow::Result;
use std::collections::HashSet;
use strum::VariantArray;

impl Remote<'_> {
    /// Refuses a commit that rests on the owner's unpushed ones.
    pub fn require_publishable(self, commit: &Oid) -> Result<()> {
        let Some(link) = self.link()? else { return Ok(()) };
        let board = self.store.board()?;
        if let Some(private) =
            self.unpushed_under(&link, &board, std::slice::from_ref(commit))?.first()
        {
            let (commit, private) = (commit.short(), private.short());
            let (branch, remote) = (&board.config()?.target, &link.remote);
            refuse!(
                Refused,
                "{commit} would publish {private}, a commit on {branch} that the owner has not pushed",
                "leave it out with `git rebase --onto BASE {private}`; or the owner runs `git push {remote} {branch}` or `git artel sync --publish`"
            );
        }
        Ok(())
    }

    /// The owner's unpushed commits in the history of `tips`, newest first. They are those that the
    /// target has or once had, which the remote lacks, and which are neither allowed nor the crew's.
    pub(super) fn unpushed_under(
        self,
        link: &Link,
        board: &Board,
        tips: &[Oid],
    ) -> Result<Vec<Oid>> {
        let (git, target) = (self.store.repo.git(), branch_ref(&board.config()?.target));
        let Some(tip) = self.store.repo.tip(&target)? else { return Ok(Vec::new()) };
        let (public, former) =
            (self.public_tips(link, board)?, self.store.former_tips().local(board)?);
        let on_target = git.commits_since(former.iter().chain([&tip]), &public)?;
        if on_target.is_empty() {
            return Ok(on_target);
        }
        let mut private: HashSet<Oid> = on_target.into_iter().collect();
        let mut found = git.commits_since(tips, &public)?;
        if found.iter().any(|commit| private.contains(commit)) {
            self.drop_landed_work(board, &mut private)?;
        }
        found.retain(|commit| private.contains(commit));
        Ok(found)
    }

    /// Refuses the tip of a branch that is about to become the target, unless it is public.
    pub fn require_pushed(self, branch: &str, tip: &Oid) -> Result<()> {
        let Some(link) = self.link()? else { return Ok(()) };
        let (public, remote) = (self.public_tips(&link, &self.store.board()?)?, &link.remote);
        if !self.store.repo.git().commits_since([tip], &public)?.is_empty() {
            refuse!(
                Refused,
                "{branch} has commits that {remote} lacks, and this would publish them",
                "first run `git push {remote} {branch}`, or: git artel allow {branch} --reason TEXT"
            );
        }
        Ok(())
    }

    /// The tips whose history may be published: those that the remote is known to have, and those
    /// that the owner has allowed.
    fn public_tips(self, link: &Link, board: &Board) -> Result<Vec<Oid>> {
        let there =
            [mirror_ref("work"), mirror_ref("heads"), format!("refs/remotes/{}", link.remote)];
        let there = self.store.repo.tips_of(&there.each_ref().map(String::as_str))?;
        let allowances = allowances(board)?;
        let allowed = allowances.iter().map(|allowed| allowed.commit.clone());
        Ok(there
            .into_iter()
            .map(|(_, tip)| tip)
            .chain(allowed.filter(|id| self.store.repo.has(id)))
            .collect())
    }

    /// Takes the crew's landed commits out of `commits`. Work that landed before the board was
    /// shared is on the target and unpushed, but is not the owner's private work.
    fn drop_landed_work(self, board: &Board, commits: &mut HashSet<Oid>) -> Result<()> {
        let (repo, git) = (&self.store.repo, self.store.repo.git());
        for state in State::VARIANTS {
            for card in board.in_state(*state)? {
                let mut landed = card.on_target.clone();
                for own in card.landings().iter().filter(|own| commits.contains(&own.commit)) {
                    landed.extend(git.commits_since([&own.commit], [&own.base])?);
                }
                landed.iter().for_each(|commit| _ = commits.remove(commit));
            }
        }
        for commit in commits.clone() {
            if repo.is_plain_merge(&commit)? {
                commits.remove(&commit);
            }
        }
        Ok(())
    }
}
