//! A clone's first `sync`, which links it to a remote. The clone either adopts the board that the
//! remote has, or pushes its own.

use super::{BOARD, Link, Remote, mirror_ref, push::BoardUpdate, unreachable};
use crate::{
    board::{
        Board,
        actor::Actor,
        ids::{Name, Oid, listed},
        operation::Operation,
        ref_names::ref_name,
        refusal::{Kind, Refusal},
        sharing::{self, CloneId, Share},
        yaml_limits,
    },
    git::refs::branch_ref,
    process::lock::Lock,
    refuse,
    store::BOARD_REF,
};
use anyhow::Result;
use std::{collections::HashSet, fs};

impl Remote<'_> {
    /// Looks for a board on `remote`, and returns a link to it without saving the link.
    pub fn find_board(self, remote: &str) -> Result<Option<Link>> {
        let names = self.network(remote)?.list(&[BOARD_REF, "refs/heads/*/board"])?;
        let names = names.map_err(|failure| unreachable(remote, &failure))?;
        if names.iter().any(|name| name == BOARD_REF) {
            return self.new_link(remote, None).map(Some);
        }
        // Any branch may be called `board`. It is artel's only if its `namespace` setting names the
        // folder that it is in.
        let _lock = self.store.lock_ref(BOARD_REF)?;
        let mut found = Vec::new();
        for name in &names {
            let fetched = self.network(remote)?.mirror(&[(name.clone(), mirror_ref("found"))])?;
            fetched.map_err(|failure| unreachable(remote, &failure))?;
            let tip = self.store.repo.tip(&mirror_ref("found"))?;
            let is_plain = |path| {
                let text =
                    self.store.records_at(tip.as_ref()).and_then(|records| records.text(path));
                text.is_ok_and(|text| {
                    text.is_some_and(|text| yaml_limits::require_plain(&text).is_ok())
                })
            };
            let is_board = is_plain("format.yaml") && is_plain(Board::CONFIG);
            let namespace = match is_board.then(|| self.store.board_at(tip.as_ref())) {
                Some(Ok(board)) => board.config()?.namespace.clone(),
                Some(Err(error)) if error.is::<Refusal>() => return Err(error),
                _ => None,
            };
            self.store.repo.git().set_refs(&[(mirror_ref("found"), None)])?;
            found.extend(namespace.filter(|folder| ref_name(Some(folder), BOARD) == *name));
        }
        if found.len() > 1 {
            let found = listed(found);
            refuse!(
                Usage,
                "{remote} has several boards: {found}",
                "the owner renames the board branch in each folder that is not in use there, which loses nothing"
            );
        }
        found.pop().map(|namespace| self.new_link(remote, Some(namespace))).transpose()
    }

    /// Whether the remote's board is one that was never shared. It is then a copy, as from
    /// `git push --mirror`, or the remote is the very clone that works with it.
    pub fn has_unshared_board(self, link: &Link) -> Result<bool> {
        let _lock = self.store.lock_ref(BOARD_REF)?;
        let tips = self.download(link)?;
        let is_readable = |tip: &&Oid| self.store.validator().check_records(None, tip).is_ok();
        let Some(theirs) = tips.theirs.get(BOARD).filter(is_readable) else { return Ok(false) };
        Ok(sharing::of(&self.store.board_at(Some(theirs))?)?.is_none())
    }

    /// A clone keeps its id when it is linked anew.
    pub fn new_link(self, remote: &str, namespace: Option<String>) -> Result<Link> {
        let fresh = || CloneId(format!("c{:016x}", fastrand::u64(..)));
        let clone = self.link()?.map_or_else(fresh, |link| link.clone);
        Ok(Link { remote: remote.into(), namespace, clone })
    }

    /// Adopts the remote's board, and runs `set_up`. The link is saved last. So a refused board
    /// leaves the clone unlinked, and a sync that is killed during `set_up` starts again from the
    /// beginning.
    pub fn adopt<T>(self, link: &Link, set_up: impl FnOnce() -> Result<T>) -> Result<T> {
        self.fetch_under(link, &self.store.lock_ref(BOARD_REF)?)?;
        let done = set_up()?;
        self.set_link(link).map(|()| done)
    }

    /// Pushes this clone's board to a remote that has none, or only an earlier copy of it. From then on the remote decides every
    /// write.
    ///
    /// `offered` is a pinned commit of the owner's whose history may be published. `removed` holds
    /// the commits that the owner took off the target; the caller must have withheld all pins that
    /// contain one.
    pub fn share(self, link: &Link, offered: Option<&Oid>, removed: &HashSet<Oid>) -> Result<()> {
        let lock = self.store.lock_ref(BOARD_REF)?;
        self.fetch_under(link, &lock)?;
        // Once the link is saved, every new pin is checked, and no board write can bypass the
        // remote.
        self.set_link(link)?;
        let Err(error) = self.push_first(link, &lock, offered, removed) else { return Ok(()) };
        let is_surely_absent =
            self.download(link).is_ok_and(|tips| !tips.theirs.contains_key(BOARD));
        if is_surely_absent || Refusal::of(&error).kind != Kind::Unreachable {
            fs::remove_file(self.link_file())?;
        }
        if is_surely_absent && link.namespace.is_none() && self.trouble().is_some() {
            return Err(Kind::Refused.because(
                format!("{error:#}"),
                "if the host takes only branches, run `git artel config namespace refs/heads/artel-board`, and sync again",
            ));
        }
        Err(error)
    }

    fn push_first(
        self,
        link: &Link,
        lock: &Lock,
        offered: Option<&Oid>,
        removed: &HashSet<Oid>,
    ) -> Result<()> {
        let old = self.store.repo.tip(BOARD_REF)?;
        let mut board = self.store.board_at(old.as_ref())?;
        if offered.is_none() {
            self.refuse_unpushed_work(link, &board, removed)?;
        }
        board.upgrade()?;
        let owner = Actor { name: &Name::owner(), now: self.store.clock.now(), is_live: &|_| true };
        Share { clone: &link.clone, offered: offered.cloned() }.apply(&mut board, owner)?;
        let new = self.commit_board(&Name::owner(), old.as_ref(), &board)?;
        let copy = self.store.repo.tip(&mirror_ref(BOARD))?;
        self.push_board(
            link,
            lock,
            &BoardUpdate { old: copy.as_ref(), new: &new, board: &board, races_lost: 0 },
        )?;
        Ok(())
    }

    /// Refuses if sharing the board would publish commits that the owner has not pushed.
    fn refuse_unpushed_work(
        self,
        link: &Link,
        board: &Board,
        removed: &HashSet<Oid>,
    ) -> Result<()> {
        let mut work: Vec<Oid> =
            self.store.repo.tips("refs/artel/work")?.into_iter().map(|(_, tip)| tip).collect();
        // A discussion about code stores the diff on the board, so sharing publishes that commit
        // too.
        for slug in board.discussions().slugs()? {
            let reviewed = board.discussions().get(&slug)?.code().map(|code| code.commit.clone());
            work.extend(reviewed.filter(|commit| self.store.repo.has(commit)));
        }
        let mut branches = Vec::new();
        for branch in board.held()?.iter().filter_map(|card| card.branch()) {
            branches.extend(self.store.repo.tip(&branch_ref(&branch))?);
        }
        let mut private = self.unpushed_under(link, board, &work)?;
        // Removed commits under a task's branch do no harm: the branch is rebuilt without them
        // before it is pinned.
        for commit in self.unpushed_under(link, board, &branches)? {
            if !removed.contains(&commit) && !private.contains(&commit) {
                private.push(commit);
            }
        }
        if !private.is_empty() {
            let (commits, remote) = (listed(private.iter().map(Oid::short)), &link.remote);
            let branch = &board.config()?.target;
            refuse!(
                Refused,
                "the crew's work rests on commits of {branch} that {remote} does not have: {commits}",
                "push them with `git push {remote} {branch}`, or let the board carry them: git artel sync {remote} --publish"
            );
        }
        Ok(())
    }
}
