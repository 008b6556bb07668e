//! Pushes to the shared remote. One atomic push moves the board, as with `--force-with-lease`, and
//! every ref that this clone's sessions have written since the last push.

use super::{BOARD, Link, Remote, Tips, mirror_ref, unreachable};
use crate::{
    board::{Board, ids::Oid, ref_names::ref_name, refusal::Kind, sharing},
    git::{
        network::{Answer, LeasedUpdate},
        refs::branch_ref,
    },
    process::lock::Lock,
    refuse,
    store::{BOARD_REF, own_refs::writer},
};
use anyhow::Result;
use std::time::Instant;

/// How many times one commit is pushed while the push fails and the remote's board stays where it
/// was.
const MOST_PUSHES: u32 = 4;
/// How many races in a row a write may lose. Each loss is another clone's win.
pub(super) const MOST_LOST_RACES: u32 = 40;

/// A move of the remote's board.
pub(super) struct BoardUpdate<'a> {
    pub old: Option<&'a Oid>,
    pub new: &'a Oid,
    /// The board at `new`, which says whose refs are ours to push.
    pub board: &'a Board,
    pub races_lost: u32,
}

impl Remote<'_> {
    /// Pushes what this clone's sessions have queued, and says how many refs that was.
    pub fn flush(self) -> Result<usize> {
        let Some(link) = self.link()? else { return Ok(0) };
        let lock = self.store.lock_ref(BOARD_REF)?;
        for races_lost in 0..MOST_LOST_RACES {
            let tips = self.tips()?;
            let Some(tip) = tips.ours.get(BOARD) else { return Ok(0) };
            let board = self.store.board_at(Some(tip))?;
            let queued = queued(&link, &board, &tips)?.len();
            // Until the first sync has finished, nothing has been checked for unpushed commits.
            if queued == 0 || sharing::of(&board)?.is_none() {
                return Ok(0);
            }
            // The board is pushed unchanged, for the sake of its lease. If a name has moved to
            // another clone meanwhile, the push fails instead of writing that name's refs.
            let update = BoardUpdate { old: Some(tip), new: tip, board: &board, races_lost };
            if self.push_board(&link, &lock, &update)? {
                return Ok(queued);
            }
        }
        Err(too_busy(&link))
    }

    /// Pushes a board commit. Returns true if the remote accepted it, and false if another clone
    /// was first. Either way the local board then matches the remote's. After an error the push may
    /// still arrive.
    pub(super) fn push_board(self, link: &Link, lock: &Lock, update: &BoardUpdate) -> Result<bool> {
        self.recent_exchange().transpose()?;
        let BoardUpdate { old, new, board, races_lost } = *update;
        let mut pushes = 0;
        loop {
            let (tips, began) = (self.tips()?, Instant::now());
            let refs = queued(link, board, &tips)?;
            let Err(failure) = self.push(link, &refs, old, new)? else {
                if tips.ours.get(BOARD) != Some(new) {
                    self.store.move_ref(BOARD_REF, tips.ours.get(BOARD), new, lock)?;
                    let won = Some((self.store.clock.now(), began.elapsed()));
                    self.update_contact(|contact| contact.won = won);
                }
                return self.record_exchange(Ok(())).map(|()| true);
            };
            // Pause before the fetch, so that the retry starts from a fresh board.
            self.back_off(link, races_lost + pushes)?;
            self.fetch_under(link, lock)?;
            if let Some(now) =
                self.store.repo.tip(&mirror_ref(BOARD))?.filter(|now| Some(now) != old)
            {
                // The push may have succeeded and only its reply been lost. The nonce makes our
                // commit's id unique, so the remote's history tells.
                return Ok(old != Some(new) && self.store.repo.contains(&now, new)?);
            }
            pushes += 1;
            let is_final = failure.said.contains("hook declined")
                && refs == queued(link, board, &self.tips()?)?;
            if pushes < MOST_PUSHES && !is_final {
                continue;
            }
            let error = match failure.is_refusal {
                true => Kind::Refused.because(
                    format!("{} refused the push: {}", link.remote, failure.said),
                    "mend what the remote names, and run this again",
                ),
                false => unreachable(&link.remote, &failure),
            };
            return self.record_exchange(Err(error)).map(|()| false);
        }
    }

    /// One push of the board and of `refs`, which are given by key.
    pub(super) fn push(
        self,
        link: &Link,
        refs: &[(String, Oid)],
        old: Option<&Oid>,
        new: &Oid,
    ) -> Answer<()> {
        let there = |key: &str| ref_name(link.namespace.as_deref(), key);
        let named: Vec<_> = refs.iter().map(|(key, tip)| (there(key), tip.clone())).collect();
        let board = LeasedUpdate { name: there(BOARD), old, new };
        let network = self.network(&link.remote)?;
        let pins = Vec::from_iter(refs.iter().filter(|(key, _)| key.starts_with("work/")));
        if !pins.is_empty() && self.store.repo.has_lfs_objects() {
            let theirs = self.tips()?.theirs;
            let updates = pins.iter().map(|(key, new)| LeasedUpdate {
                name: there(key),
                old: theirs.get(key),
                new,
            });
            if let Err(failure) = network.push_lfs_objects(&Vec::from_iter(updates))? {
                return Ok(Err(failure));
            }
        }
        let answer = network.push(&named, &board)?;
        if answer.is_ok() {
            let moved = refs.iter().map(|(key, tip)| (key.as_str(), tip)).chain([(BOARD, new)]);
            let moved: Vec<_> =
                moved.map(|(key, tip)| (mirror_ref(key), Some(tip.clone()))).collect();
            self.store.repo.git().set_refs(&moved)?;
        }
        Ok(answer)
    }

    /// Fast-forwards the remote's target to the landed tip, where `push_target` asks for that.
    /// It is a push of its own, so a protected branch cannot hold up the board.
    pub fn push_target(self) -> Result<()> {
        let Some(link) = self.link()? else { return Ok(()) };
        let board = self.store.board()?;
        let (config, ledger) = (board.config()?, board.ledger()?);
        let Some(landed) = ledger.landed.as_ref().filter(|_| config.push_target) else {
            return Ok(());
        };
        let (branch, remote) = (&config.target, &link.remote);
        if let Some(tip) = self.remote_target(branch)? {
            if self.store.repo.contains(&tip, landed)? {
                return Ok(());
            }
            if !self.store.repo.contains(landed, &tip)? {
                refuse!(
                    Refused,
                    "{branch} was not pushed: on {remote} it has commits that `git artel merge` has yet to take in",
                    "run: git artel merge"
                );
            }
        }
        if let Err(failure) = self.network(remote)?.push_branch(&branch_ref(branch), landed)? {
            anyhow::bail!("{branch} was not pushed to {remote}: {}", failure.said);
        }
        let _lock = self.store.lock_ref(BOARD_REF)?;
        self.store
            .repo
            .git()
            .set_refs(&[(mirror_ref(&format!("heads/{branch}")), Some(landed.clone()))])?;
        self.store.former_tips().remember_remote_target()
    }

    /// The target's tip on the remote, as last seen.
    pub fn remote_target(self, branch: &str) -> Result<Option<Oid>> {
        self.store.repo.tip(&mirror_ref(&format!("heads/{branch}")))
    }
}

/// The refs of this clone's sessions that the remote was not seen to have.
fn queued(link: &Link, board: &Board, tips: &Tips) -> Result<Vec<(String, Oid)>> {
    let mut refs = Vec::new();
    for (key, tip) in tips.ours.iter().filter(|(key, tip)| tips.theirs.get(*key) != Some(tip)) {
        if let Some(name) = writer(key)
            && !sharing::is_elsewhere(board, &name, &link.clone)?
        {
            refs.push((key.clone(), tip.clone()));
        }
    }
    Ok(refs)
}

pub(super) fn too_busy(link: &Link) -> anyhow::Error {
    Kind::Unreachable.because(
        format!("other clones wrote to {} first, {MOST_LOST_RACES} times in a row", link.remote),
        "nothing was changed; run this again",
    )
}
