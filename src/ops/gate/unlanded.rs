//! Finds the commits of tasks that have not landed, and recognises them or copies of them among
//! other commits. The gate uses this to tell a task's work from the owner's own.

use crate::{
    board::{
        Board,
        card::{Card, State, task_of_branch},
        gate::{Arrival, MatchedBy, Trace},
        ids::{Oid, TaskId},
        note::Step,
    },
    ops::Context,
};
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// The commits of all unlanded work. Each branch is walked back only to where it started, so the
/// cost does not grow with the target's history.
pub struct Unlanded<'a> {
    cx: &'a Context,
    commits: BTreeMap<Oid, TaskId>,
    /// The tip and base of each run of several commits, by which a squash of them is recognised.
    ranges: BTreeSet<(Oid, Oid)>,
    dropped: BTreeSet<TaskId>,
}

impl<'a> Unlanded<'a> {
    /// Collects the work from the task branches, their reflogs and the cards. Where nothing records
    /// the start of a branch, the walk stops at `trusted`.
    pub fn find(cx: &'a Context, board: &Board, trusted: &[Oid]) -> Result<Self> {
        let mut tasks: BTreeMap<TaskId, Vec<(String, Oid)>> =
            board.index().unlanded().map(|id| Ok((id?, Vec::new()))).collect::<Result<_>>()?;
        let last = TaskId(board.ledger()?.last_id);
        for (name, tip) in cx.store.repo.tips("refs/heads/artel")? {
            if let Some(id) = task_of_branch(&name["refs/heads/".len()..]).filter(|id| *id <= last)
            {
                tasks.entry(id).or_default().push((name, tip));
            }
        }
        let mut work = Unlanded {
            cx,
            commits: BTreeMap::new(),
            ranges: BTreeSet::new(),
            dropped: BTreeSet::new(),
        };
        for (id, branches) in tasks {
            work.add_task(&board.card(id)?, &branches, trusted)?;
        }
        Ok(work)
    }

    fn add_task(&mut self, card: &Card, branches: &[(String, Oid)], trusted: &[Oid]) -> Result<()> {
        let pinned = card.work.as_ref().map(|work| &work.commit);
        let landed = Vec::from_iter(card.landings().into_iter().map(|landing| landing.commit));
        // Commits that the branch was rebased or reset onto, which are not the task's own work.
        let mut borrowed = landed.clone();
        let mut lines: BTreeSet<(Oid, Option<Oid>)> = BTreeSet::new();
        for (name, tip) in branches.iter().filter(|(_, tip)| !landed.contains(tip)) {
            let mut start = None;
            for (value, message) in self.cx.git().reflog(name)? {
                if message.starts_with("commit") {
                    self.commits.insert(value, card.id);
                } else if message.starts_with("branch: Created") {
                    start = Some(value);
                } else if message.starts_with("reset:") || message.ends_with(": Fast-forward") {
                    borrowed.push(value);
                } else if message.starts_with("branch: Reset") {
                    // The branch was rebuilt on the target, or reset to one of the target's
                    // commits.
                    borrowed.extend(self.cx.git().merge_bases(&value, trusted)?);
                } else if let Some((_, onto)) = message.rsplit_once(" onto ") {
                    borrowed.extend(onto.parse().ok());
                }
            }
            lines.insert((tip.clone(), start));
        }
        if card.state != State::Merged {
            let notes = self.cx.tasks().notes_of(card)?.into_iter();
            let since_landing = notes.take_while(|note| note.step != Step::Merge);
            let notes = since_landing.filter(|note| note.step == Step::Submit);
            for note in notes.filter(|note| self.cx.store.repo.commit(&note.commit).is_ok()) {
                self.commits.insert(note.commit.clone(), card.id);
                lines.insert((note.commit, Some(note.base)));
            }
            let is_new = |pinned: &&Oid| {
                !lines.iter().any(|(tip, start)| tip == *pinned && start.as_ref() != Some(tip))
            };
            let unseen = pinned.filter(is_new).map(|pinned| (pinned.clone(), None));
            lines.extend(unseen);
        }
        for (tip, start) in lines.into_iter().filter(|(tip, start)| start.as_ref() != Some(tip)) {
            let mut bases = start.map_or_else(|| trusted.to_vec(), |start| vec![start]);
            bases.extend(borrowed.iter().cloned());
            let own = self.cx.git().first_parent_commits(&tip, &bases)?;
            if let [_, .., first] = &own[..] {
                let base = self.cx.store.repo.commit(first)?.parents.into_iter().next();
                self.ranges.extend(base.map(|base| (tip, base)));
            }
            self.commits.extend(own.into_iter().map(|commit| (commit, card.id)));
        }
        // A reflog also names what has landed, which after a squash is not on the target.
        if !branches.is_empty() {
            for own in card.landings().iter().filter(|own| self.cx.store.repo.has(&own.commit)) {
                for commit in self.cx.git().commits_since([&own.commit], [&own.base])? {
                    self.commits.remove(&commit);
                }
            }
        }
        if card.state == State::Dropped {
            self.dropped.insert(card.id);
        }
        Ok(())
    }

    /// The commits that are reachable from `tip` but not from `known`, and recent enough to be
    /// unlanded work or a copy of it.
    pub fn candidates(&self, tip: &Oid, known: &[Oid]) -> Result<Vec<Oid>> {
        if self.commits.is_empty() {
            return Ok(Vec::new());
        }
        let fork = self.cx.git().common_ancestor(self.commits.keys())?;
        let earlier = fork.map(|fork| self.cx.store.repo.commit(&fork)).transpose()?;
        self.cx.git().commits_since([tip], earlier.iter().flat_map(|c| &c.parents).chain(known))
    }

    /// Says for each commit which task's work it is or copies, if any. A copy does not count if
    /// `is_accepted` says that the original reached the target legitimately.
    pub fn trace(
        &self,
        commits: Vec<Oid>,
        is_accepted: &dyn Fn(&Oid) -> Result<bool>,
    ) -> Result<Vec<Arrival>> {
        let others: Vec<&Oid> = commits.iter().filter(|c| !self.commits.contains_key(c)).collect();
        let mut copies = self.copies(&others, is_accepted)?;
        let arrival = |commit: Oid| {
            let own = self.commits.get(&commit);
            let own = own.map(|&task| Trace { task, likeness: MatchedBy::Ancestry, file: None });
            Arrival { trace: own.or_else(|| copies.remove(&commit)), commit }
        };
        Ok(commits.into_iter().map(arrival).collect())
    }

    /// Finds the commits that have the same patch id as unlanded work, or write the same blob to
    /// the same path.
    fn copies(
        &self,
        commits: &[&Oid],
        is_accepted: &dyn Fn(&Oid) -> Result<bool>,
    ) -> Result<HashMap<Oid, Trace>> {
        let (git, mut traces) = (self.cx.git(), HashMap::new());
        if commits.is_empty() || self.commits.is_empty() {
            return Ok(traces);
        }
        let written = git.written(self.commits.keys().chain(commits.iter().copied()))?;
        let of = |commit: &Oid| written.get(commit).into_iter().flatten();
        let mut writers: HashMap<_, Vec<&Oid>> = HashMap::new();
        for own in self.commits.keys() {
            of(own).for_each(|file| writers.entry(file).or_default().push(own));
        }
        let paths: HashSet<&String> = writers.keys().map(|(path, _)| path).collect();
        let touches = |commit: &&Oid| of(commit).any(|(path, _)| paths.contains(path));
        let near: Vec<&Oid> = commits.iter().copied().filter(touches).collect();
        if near.is_empty() {
            return Ok(traces);
        }
        let ranges = Vec::from_iter(self.ranges.iter().cloned());
        let mut makers: HashMap<Oid, Vec<Oid>> = HashMap::new();
        for (patch, own) in git.patch_ids(self.commits.keys(), &ranges)? {
            makers.entry(patch).or_default().push(own);
        }
        let patches = git.patch_ids(near.iter().copied(), &[])?;
        let patches: HashMap<_, _> = patches.iter().map(|(patch, of)| (of, patch)).collect();
        for commit in near {
            let same_patch = patches.get(commit).and_then(|patch| makers.get(patch));
            let by_patch = same_patch.into_iter().flatten().map(|own| (own, None));
            let by_blob = of(commit).filter(|(_, blob)| blob.is_some()).flat_map(|file| {
                writers.get(file).into_iter().flatten().map(move |own| (*own, Some(file)))
            });
            for (own, file) in by_patch.chain(by_blob) {
                let Some(&task) = self.commits.get(own) else { continue };
                // A dropped task will never land, so it must not keep out what the team has made.
                if self.dropped.contains(&task) && self.is_on_a_remote(commit)? {
                    continue;
                }
                let files = file.map_or_else(|| of(commit).collect(), |file| vec![file]);
                let came_first = git.contains(own, commit)?;
                if !came_first && self.any_is_new_content(commit, &files)? && !is_accepted(own)? {
                    let likeness = if file.is_some() { MatchedBy::Blob } else { MatchedBy::Patch };
                    let file = file.map(|(path, _)| path.clone());
                    traces.insert(commit.clone(), Trace { task, likeness, file });
                    break;
                }
            }
        }
        Ok(traces)
    }

    fn is_on_a_remote(&self, commit: &Oid) -> Result<bool> {
        Ok(self.cx.git().unreachable_from([commit], "refs/remotes/*")?.is_empty())
    }

    fn any_is_new_content(&self, commit: &Oid, files: &[&(String, Option<Oid>)]) -> Result<bool> {
        for (path, blob) in files {
            let Some(blob) = blob else { return Ok(true) };
            if is_new_content(self.cx, commit, path, blob)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Whether a blob can be attributed to someone's work. An empty file cannot, and neither can
/// content that `path` already had before `commit`.
pub(in crate::ops) fn is_new_content(
    cx: &Context,
    commit: &Oid,
    path: &str,
    blob: &Oid,
) -> Result<bool> {
    let is_empty = cx.store.repo.blob(blob, 0).is_ok();
    Ok(!is_empty && !cx.git().had_blob_before(commit, path, blob)?)
}
