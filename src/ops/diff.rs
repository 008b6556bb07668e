//! A task's change, for the owner to read: through git's pager, or as lines that carry their status
//! from the verdict.

use super::{Context, handover::awaits_restart};
use crate::{
    board::{
        account::{Line, Status},
        card::Card,
        ids::{Oid, TaskId},
    },
    git::{Git, diff::Entry},
    refuse,
};
use anyhow::Result;
use serde::Serialize;
use similar::{ChangeTag, TextDiff};
use std::{collections::HashMap, time::Duration};

/// A larger file is named, and its lines are not compared.
const FILE_BYTES: usize = 1 << 20;
const CONTEXT_LINES: usize = 3;
/// After this long on one file, the comparison settles for a longer diff.
const COMPARING_TIME: Duration = Duration::from_secs(1);

/// The two commits between which a task's change lies.
#[derive(Clone, Debug, Serialize)]
pub struct Range {
    pub base: Oid,
    pub commit: Oid,
}

#[derive(Debug, Serialize)]
pub struct TaskDiff {
    pub task: TaskId,
    #[serde(flatten)]
    pub range: Range,
    /// Those with lines that no test guards come first.
    pub files: Vec<FileDiff>,
}

#[derive(Debug, Serialize)]
pub struct FileDiff {
    pub path: String,
    /// Empty if it is no text, is too large, or has only changed its mode.
    pub hunks: Vec<Vec<DiffLine>>,
}

#[derive(Debug, Serialize)]
pub struct DiffLine {
    pub side: Side,
    /// In the base for a removed line, and otherwise in the commit.
    pub number: u32,
    pub text: String,
    /// `None` if the verdict says nothing of it, as for a test, or if there is no verdict.
    pub mark: Option<Mark>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Side {
    Added,
    Removed,
    Context,
}

/// A line's status, with a waived line told apart. The worst comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", const_into_str)]
pub enum Mark {
    Unguarded,
    Unexamined,
    Waived,
    Guarded,
    Exempt,
}

/// The result of showing a diff, which git has printed.
#[derive(Debug, Serialize)]
pub struct Paged {
    /// What the task had landed before it was reopened, which the diff leaves out.
    pub earlier: Vec<Range>,
}

/// Shows the change as `git diff` would. `paths` count from the caller's folder.
pub fn page(cx: &Context, id: TaskId, options: &[&str], paths: &[String]) -> Result<Paged> {
    let card = cx.store.board()?.card(id)?;
    let Range { base, commit } = require_range(cx, &card)?;
    Git::at(&cx.dir).show_diff(options, &base, &commit, paths)?;
    let earlier = card.past_landings.into_iter().filter(|it| !it.reverted && it.commit != commit);
    Ok(Paged { earlier: earlier.map(|it| Range { base: it.base, commit: it.commit }).collect() })
}

pub fn marked(cx: &Context, id: TaskId) -> Result<TaskDiff> {
    let card = cx.store.board()?.card(id)?;
    compare(cx, &card, require_range(cx, &card)?)
}

/// `None` if the task has no commit, or this clone lacks it.
pub fn marked_if_any(cx: &Context, card: &Card) -> Result<Option<TaskDiff>> {
    range(cx, card)?.map(|range| compare(cx, card, range)).transpose()
}

fn require_range(cx: &Context, card: &Card) -> Result<Range> {
    let (id, state) = (card.id, card.state);
    match range(cx, card)? {
        Some(range) => Ok(range),
        None => refuse!(
            Nothing,
            "task {id} is {state}, and has no commit in this clone",
            "see where it stands: git artel show {id}"
        ),
    }
}

/// The newest work: on the branch of a task in hand, else as it was submitted, saved or landed.
fn range(cx: &Context, card: &Card) -> Result<Option<Range>> {
    let submission = card.submission.as_ref().or(card.suspended.as_ref().map(|it| &it.submission));
    let submitted = submission.map(|it| Range { base: it.base.clone(), commit: it.commit.clone() });
    let is_here = |commit: &Oid| cx.store.repo.has(commit);
    let is_on_branch = card.state.is_in_hand() && !awaits_restart(cx, card);
    let tip = if is_on_branch { cx.task_tip(card)? } else { None };
    let saved = card.work.as_ref().map(|work| work.commit.clone());
    let mut unsubmitted = None;
    if let Some(commit) = tip.or(saved).filter(is_here)
        && submitted.as_ref().is_none_or(|it| it.commit != commit)
    {
        // The branch may rest on landed commits that have been squashed or rebased since.
        let board = cx.store.board()?;
        let (target, ledger) = (cx.target().status(&board)?, board.ledger()?);
        let below = target.accepted_tips().chain(&target.landed).chain(&ledger.superseded);
        let fork =
            cx.git().merge_bases(&commit, below.filter(|it| is_here(it)))?.into_iter().next();
        unsubmitted = fork.filter(|fork| *fork != commit).map(|base| Range { base, commit });
    }
    let landed = card.landings().pop().map(|it| Range { base: it.base, commit: it.commit });
    Ok(unsubmitted.or(submitted).or(landed).filter(|range| is_here(&range.commit)))
}

fn compare(cx: &Context, card: &Card, range: Range) -> Result<TaskDiff> {
    let is_judged = card.submission.as_ref().is_some_and(|it| it.commit == range.commit);
    let mut accounts: HashMap<&str, Vec<&Line>> = HashMap::new();
    for line in card.verdict.iter().filter(|_| is_judged).flat_map(|verdict| verdict.lines()) {
        accounts.entry(&line.file).or_default().push(line);
    }
    let changed = cx.git().changed(&range.base, &range.commit)?;
    let entries = changed.iter().filter(|file| !file.is_submodule());
    let ids = entries.flat_map(|file| file.old.iter().chain(&file.new)).map(|entry| &entry.id);
    let blobs = cx.git().small_blobs(ids, FILE_BYTES)?;
    let text = |entry: &Option<Entry>| match entry {
        Some(entry) => {
            blobs.get(&entry.id).filter(|it| !it.contains(&0)).map(|it| String::from_utf8_lossy(it))
        }
        None => Some("".into()),
    };
    let mut files = Vec::from_iter(changed.iter().map(|file| {
        let account = accounts.remove(file.path.as_str()).unwrap_or_default();
        let texts = text(&file.old).zip(text(&file.new));
        let hunks = texts.map(|(old, new)| hunks(&old, &new, &account)).unwrap_or_default();
        FileDiff { path: file.path.clone(), hunks }
    }));
    files.sort_by_cached_key(|file| {
        let worst = file.hunks.iter().flatten().filter_map(|line| line.mark).min();
        (worst == Some(Mark::Exempt), worst.is_none(), worst)
    });
    Ok(TaskDiff { task: card.id, range, files })
}

fn hunks(old: &str, new: &str, account: &[&Line]) -> Vec<Vec<DiffLine>> {
    let mut marks = HashMap::new();
    for line in account {
        marks.extend((line.line..=line.last()).map(|number| ((line.deleted, number), mark(line))));
    }
    // Git and the verdict end a line only at a line feed.
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let diff = TextDiff::configure().timeout(COMPARING_TIME).diff_slices(&old, &new);
    let line = |change: similar::Change<&str>| {
        let (side, index) = match change.tag() {
            ChangeTag::Delete => (Side::Removed, change.old_index()),
            ChangeTag::Insert => (Side::Added, change.new_index()),
            ChangeTag::Equal => (Side::Context, change.new_index()),
        };
        let number = index.unwrap_or_default() as u32 + 1;
        let text = change.value().trim_end_matches(['\r', '\n']).into();
        DiffLine { side, number, text, mark: marks.get(&(side == Side::Removed, number)).copied() }
    };
    let hunk =
        |group: Vec<_>| group.iter().flat_map(|op| diff.iter_changes(op)).map(line).collect();
    diff.grouped_ops(CONTEXT_LINES).into_iter().map(hunk).collect()
}

fn mark(line: &Line) -> Mark {
    match line.status {
        _ if line.waived => Mark::Waived,
        Status::Guarded => Mark::Guarded,
        Status::Unguarded => Mark::Unguarded,
        Status::Unexamined => Mark::Unexamined,
        Status::Exempt => Mark::Exempt,
    }
}
