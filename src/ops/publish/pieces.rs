//! Finds the landed work that the forge's target lacks, and cuts it into pieces. Each piece becomes a
//! branch with a pull request.

use super::host::FOLDER;
use crate::{
    board::{
        card::Card,
        ids::{Oid, TaskId},
        pull_requests::{Grouping, Published, PullRequests},
    },
    ops::Context,
};
use anyhow::{Context as _, Result};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// The landed work that the forge's target lacks.
pub struct Unpublished {
    pub landed: Oid,
    /// Oldest first, and without merges.
    pub commits: Vec<Oid>,
    pub cards: BTreeMap<TaskId, Card>,
    tasks: HashMap<Oid, TaskId>,
    files: HashMap<Oid, BTreeSet<String>>,
}

/// The commits of one pull request.
#[derive(Debug)]
pub struct Piece {
    pub branch: String,
    pub tasks: Vec<TaskId>,
    pub commits: Vec<Oid>,
    /// The piece that it is stacked on, by its place in the list.
    pub below: Option<usize>,
}

impl Unpublished {
    pub fn find(cx: &Context, hosts_tip: &Oid) -> Result<Unpublished> {
        let board = cx.store.board()?;
        let landed = board.ledger()?.landed.clone().context("nothing has landed")?;
        let commits = cx.git().changes_since(&landed, hosts_tip)?;
        let mut written = cx.git().written(&commits)?;
        let paths = |commit: &Oid| {
            let files = written.remove(commit).into_iter().flatten();
            (commit.clone(), files.map(|(path, _)| path).collect())
        };
        let files: HashMap<Oid, BTreeSet<String>> = commits.iter().map(paths).collect();
        let (mut cards, mut tasks) = (BTreeMap::new(), HashMap::new());
        for card in cx.tasks().ever_landed(&board)? {
            // A task of format 1 takes a process to look up, so its last commit is tried first.
            let first = card.landings().into_iter().map(|landing| landing.commit).next();
            if card.on_target.is_empty() && first.is_none_or(|it| !files.contains_key(&it)) {
                continue;
            }
            for commit in cx.tasks().commits_on_target(&card)? {
                if files.contains_key(&commit) {
                    tasks.entry(commit).or_insert(card.id);
                    cards.entry(card.id).or_insert_with(|| card.clone());
                }
            }
        }
        Ok(Unpublished { landed, commits, cards, tasks, files })
    }

    pub fn task_of(&self, commit: &Oid) -> Option<TaskId> {
        self.tasks.get(commit).copied()
    }

    /// Whether any of what a branch held is still to be merged. Its commits may have been rebased.
    pub fn has_any_of(&self, published: &Published) -> bool {
        match &published.tasks[..] {
            [] => self.commits.iter().any(|commit| self.task_of(commit).is_none()),
            tasks => tasks.iter().any(|task| self.cards.get(task).is_some_and(|it| !it.undone)),
        }
    }

    /// The one of these tasks that changed a file last.
    pub fn last_to_write(&self, file: &str, among: &[TaskId]) -> Option<TaskId> {
        let writers = self.commits.iter().rev().filter(|commit| self.files[commit].contains(file));
        writers.filter_map(|commit| self.task_of(commit)).find(|task| among.contains(task))
    }

    /// The pieces, each after the one that it is stacked on.
    pub fn pieces(&self, cx: &Context, record: &PullRequests) -> Result<Vec<Piece>> {
        match record.per {
            _ if self.commits.is_empty() => Ok(Vec::new()),
            Grouping::Night => Ok(vec![self.whole(record)]),
            Grouping::Task => Ok(in_stacking_order(self.by_task(cx, record)?)),
        }
    }

    fn whole(&self, record: &PullRequests) -> Piece {
        let in_use = record.branches.iter().find(|(_, it)| it.number.is_some());
        let first = self.cards.keys().next().map_or(0, |task| task.0);
        Piece {
            branch: in_use.map_or(format!("{FOLDER}/night-{first}"), |(name, _)| name.clone()),
            tasks: self.cards.keys().copied().collect(),
            commits: self.commits.clone(),
            below: None,
        }
    }

    /// A piece for each task, and one for the commits of none. A piece is stacked on those that its
    /// task comes after, and on those that changed its files before it. A task's later commit begins
    /// a second piece if it builds on one that came after the first.
    fn by_task(&self, cx: &Context, record: &PullRequests) -> Result<Vec<Piece>> {
        let (mut pieces, mut files) = (Vec::<Piece>::new(), Vec::<BTreeSet<&String>>::new());
        for commit in &self.commits {
            let tasks = Vec::from_iter(self.task_of(commit));
            let after = tasks.iter().flat_map(|task| &self.cards[task].after);
            let is_needed = |nth: &usize| {
                self.files[commit].iter().any(|file| files[*nth].contains(file))
                    || after.clone().any(|earlier| pieces[*nth].tasks.contains(earlier))
            };
            let needed = Vec::from_iter((0..pieces.len()).filter(is_needed));
            let name = tasks.first().map_or("other".into(), |task| format!("task-{task}"));
            // A rebase keeps the author's time, so a later run finds the same name.
            let first = format!("{FOLDER}/{name}");
            let second = format!("{first}-{:x}", cx.store.repo.commit(commit)?.at.as_second());
            let is_second = record.branches.get(&second).is_some_and(|it| it.number.is_some());
            let earlier = pieces.iter().rposition(|piece| piece.tasks == tasks);
            let own = earlier.filter(|own| {
                let is_above = |need: &usize| need != own && rests_on(&pieces, *need, *own);
                pieces[*own].branch == second || !(is_second || needed.iter().any(is_above))
            });
            let own = own.unwrap_or_else(|| {
                let branch = if earlier.is_some() || is_second { second } else { first };
                pieces.push(Piece { branch, tasks, commits: Vec::new(), below: None });
                files.push(BTreeSet::new());
                pieces.len() - 1
            });
            pieces[own].commits.push(commit.clone());
            files[own].extend(&self.files[commit]);
            needed.into_iter().for_each(|need| stack(&mut pieces, own, need));
        }
        Ok(pieces)
    }
}

/// Whether `upper` is `lower`, or is stacked on it directly or through others.
fn rests_on(pieces: &[Piece], upper: usize, lower: usize) -> bool {
    std::iter::successors(Some(upper), |nth| pieces[*nth].below).any(|nth| nth == lower)
}

/// Makes `upper` rest on `need`, which does not rest on it. A pull request has one base, so two
/// lines of pieces that it needs are put one on the other.
fn stack(pieces: &mut [Piece], upper: usize, need: usize) {
    if rests_on(pieces, upper, need) {
        return;
    }
    if let Some(below) = pieces[upper].below.filter(|below| !rests_on(pieces, need, *below)) {
        let line = std::iter::successors(Some(need), |nth| pieces[*nth].below);
        let lowest = line.take_while(|nth| !rests_on(pieces, below, *nth)).last().unwrap_or(need);
        pieces[lowest].below = Some(below);
    }
    pieces[upper].below = Some(need);
}

fn in_stacking_order(pieces: Vec<Piece>) -> Vec<Piece> {
    let depth = |nth| std::iter::successors(Some(nth), |nth: &usize| pieces[*nth].below).count();
    let mut order = Vec::from_iter(0..pieces.len());
    order.sort_by_cached_key(|nth| depth(*nth));
    let place = |old| order.iter().position(|nth| *nth == old);
    let mut placed = Vec::from_iter(pieces.into_iter().enumerate());
    placed.sort_by_cached_key(|(old, _)| place(*old));
    placed.into_iter().map(|(_, it)| Piece { below: it.below.and_then(place), ..it }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_piece_rests_on_all_that_it_needs_and_comes_after_its_base() {
        for seed in 0..300 {
            let (mut rng, mut needs) = (fastrand::Rng::with_seed(seed), Vec::new());
            let piece = |nth: usize| Piece {
                branch: nth.to_string(),
                tasks: vec![],
                commits: vec![],
                below: None,
            };
            let mut pieces = Vec::from_iter((0..8).map(piece));
            for _ in 0..rng.usize(..12) {
                let (upper, need) = (rng.usize(..8), rng.usize(..8));
                if !rests_on(&pieces, need, upper) {
                    stack(&mut pieces, upper, need);
                    needs.push((upper, need));
                }
            }
            let ordered = in_stacking_order(pieces);
            let place = |old: usize| ordered.iter().position(|it| it.branch == old.to_string());
            for (upper, need) in needs {
                assert!(rests_on(&ordered, place(upper).unwrap(), place(need).unwrap()), "{seed}");
            }
            assert!(ordered.iter().enumerate().all(|(nth, it)| it.below.is_none_or(|it| it < nth)));
        }
    }
}
