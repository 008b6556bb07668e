//! The board's indexes: task ids by group (roughly, by state), by title and by import origin, and
//! the tasks with unlanded work. They keep every command's cost independent of the number of cards
//! (the tasks' records). All of them follow from the cards, and `fsck` checks that they do.

use super::{
    card::{Card, LOWEST_PRIORITY, State},
    ids::{TaskId, sha256},
    records::Records,
};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use unicode_normalization::UnicodeNormalization;

const IDS_PER_SHARD: u32 = 1000;
const UNLANDED: &str = "index/unlanded";

/// The group under which a task is indexed: its state or, for an open task, whether it can start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IndexGroup {
    /// Open with its dependencies merged, at this priority.
    Unblocked(u8),
    Blocked,
    In(State),
}

impl IndexGroup {
    pub fn of(card: &Card) -> IndexGroup {
        match card.state {
            State::Open if card.waits_for.is_empty() => IndexGroup::Unblocked(card.priority),
            State::Open => IndexGroup::Blocked,
            state => IndexGroup::In(state),
        }
    }

    /// The groups of open tasks that wait for no other, most urgent first.
    pub fn unblocked() -> impl Iterator<Item = IndexGroup> {
        (0..=LOWEST_PRIORITY).map(IndexGroup::Unblocked)
    }

    /// The groups that together hold all the tasks in this state.
    pub fn holding(state: State) -> Vec<IndexGroup> {
        match state {
            State::Open => IndexGroup::unblocked().chain([IndexGroup::Blocked]).collect(),
            state => vec![IndexGroup::In(state)],
        }
    }

    fn folder(self) -> String {
        match self {
            IndexGroup::Unblocked(priority) => format!("index/open-{priority}"),
            IndexGroup::Blocked => "index/blocked".into(),
            IndexGroup::In(state) => format!("index/{state}"),
        }
    }

    fn shard(self, id: TaskId) -> String {
        shard(&self.folder(), id)
    }
}

fn shard(folder: &str, id: TaskId) -> String {
    format!("{folder}/{:04}.yaml", id.0 / IDS_PER_SHARD)
}

/// Stored as one scalar, which reads several times faster than a YAML sequence.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
struct Ids(BTreeSet<TaskId>);

impl TryFrom<String> for Ids {
    type Error = anyhow::Error;
    fn try_from(text: String) -> Result<Ids> {
        text.split_whitespace().map(str::parse).collect::<Result<_>>().map(Ids)
    }
}

impl From<Ids> for String {
    fn from(ids: Ids) -> String {
        ids.0.iter().map(TaskId::to_string).collect::<Vec<_>>().join(" ")
    }
}

type Titles = BTreeMap<String, Ids>;
type Origins = BTreeMap<String, TaskId>;

/// Whether this path of the board's tree is an index, and so is derived from the cards.
pub fn is_index(path: &str) -> bool {
    ["index/", "titles/", "origins/"].iter().any(|folder| path.starts_with(folder))
}

/// A title with case, spacing and Unicode form set aside.
pub fn folded(title: &str) -> String {
    let folded: String =
        title.nfkd().collect::<String>().to_uppercase().to_lowercase().nfkc().collect();
    folded.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The shard and key of a text in an index.
fn place(folder: &str, text: &str) -> (String, String) {
    let hash = sha256(text);
    (format!("{folder}/{}.yaml", &hash[..2]), hash[2..18].into())
}

fn title_place(title: &str) -> (String, String) {
    place("titles", &folded(title))
}

/// Looks tasks up without reading their cards.
#[derive(Clone, Copy)]
pub struct Index<'a>(pub(super) &'a Records);

impl Index<'_> {
    /// The ids in a group, in order. Each shard is read only when the iterator reaches it.
    pub fn ids(self, group: IndexGroup) -> impl Iterator<Item = Result<TaskId>> {
        self.ids_in(group.folder())
    }

    pub fn has(self, group: IndexGroup, id: TaskId) -> Result<bool> {
        Ok(self.0.get_or_default::<Ids>(&group.shard(id))?.0.contains(&id))
    }

    /// The tasks with pinned commits that have not merged, dropped ones too.
    pub fn unlanded(self) -> impl Iterator<Item = Result<TaskId>> {
        self.ids_in(UNLANDED.into())
    }

    fn ids_in(self, folder: String) -> impl Iterator<Item = Result<TaskId>> {
        let shards = each(self.0.list(&folder));
        shards.flat_map(move |shard| {
            each(shard.and_then(|shard| {
                Ok(self.0.get_or_default::<Ids>(&format!("{folder}/{shard}"))?.0.clone())
            }))
        })
    }

    /// The tasks with this title that were not dropped.
    pub fn titled(self, title: &str) -> Result<Vec<TaskId>> {
        let (shard, key) = title_place(title);
        Ok(self
            .0
            .get_or_default::<Titles>(&shard)?
            .get(&key)
            .into_iter()
            .flat_map(|ids| ids.0.clone())
            .collect())
    }

    /// The task that was imported under this origin, whatever became of it.
    pub fn imported_as(self, origin: &str) -> Result<Option<TaskId>> {
        let (shard, key) = place("origins", origin);
        Ok(self.0.get_or_default::<Origins>(&shard)?.get(&key).copied())
    }
}

/// Brings every index in step with a card that has been added or changed.
pub(super) fn reindex(records: &mut Records, old: Option<&Card>, new: &Card) -> Result<()> {
    let id = new.id;
    if old.map(IndexGroup::of) != Some(IndexGroup::of(new)) {
        if let Some(old) = old {
            records.update(&IndexGroup::of(old).shard(id), |ids: &mut Ids| ids.0.remove(&id))?;
        }
        records.update(&IndexGroup::of(new).shard(id), |ids: &mut Ids| ids.0.insert(id))?;
    }
    let is_unlanded = |card: &Card| card.work.is_some() && card.state != State::Merged;
    if old.is_some_and(is_unlanded) != is_unlanded(new) {
        records.update(&shard(UNLANDED, id), |ids: &mut Ids| match is_unlanded(new) {
            true => ids.0.insert(id),
            false => ids.0.remove(&id),
        })?;
    }
    if let (None, Some(origin)) = (old, &new.origin) {
        let (shard, key) = place("origins", origin);
        records.update(&shard, |origins: &mut Origins| origins.insert(key, id))?;
    }
    let title = |card: &Card| (card.state != State::Dropped).then(|| card.title.clone());
    let (was, is) = (old.and_then(title), title(new));
    if was == is {
        return Ok(());
    }
    if let Some((shard, key)) = was.as_deref().map(title_place) {
        records.update(&shard, |titles: &mut Titles| {
            titles.entry(key).or_default().0.remove(&id);
            titles.retain(|_, ids| !ids.0.is_empty());
        })?;
    }
    if let Some((shard, key)) = is.as_deref().map(title_place) {
        records
            .update(&shard, |titles: &mut Titles| titles.entry(key).or_default().0.insert(id))?;
    }
    Ok(())
}

/// The items of a collection, or the one error that came in its place.
fn each<T>(items: Result<BTreeSet<T>>) -> impl Iterator<Item = Result<T>> {
    let (items, error) =
        items.map_or_else(|error| (BTreeSet::new(), Some(error)), |items| (items, None));
    error.map(Err).into_iter().chain(items.into_iter().map(Ok))
}
