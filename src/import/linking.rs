//! Links the items of a file by the names that they use for each other, and so turns them into entries
//! for the board.

use super::{
    item::{Binding, Item, Reference, Status},
    reading::{Reading, invalid, skip},
};
use crate::{
    board::{
        ids::sha256,
        importing::{Entry, Need, Skipped},
        index::folded,
        limits,
    },
    refuse,
};
use anyhow::Result;
use petgraph::{algo::kosaraju_scc, graphmap::DiGraphMap};
use std::collections::{HashMap, HashSet};

/// How many generations of parents are followed. The limit also ends a cycle of parents.
const DEEPEST: usize = 50;

/// Resolves the items' references to indices in the list, and gives each entry an origin by which a
/// later import recognises it. With a `tracker`, whose keys are stable, the origin is
/// `TRACKER:KEY`. Without one it comes from the title, and other items may refer to that title too.
pub(super) fn link(
    format: &'static str,
    tracker: Option<&str>,
    items: Vec<Item>,
    mut skipped: Vec<Skipped>,
) -> Result<Reading> {
    let most = limits::IMPORTED_TASKS;
    if items.len() > most {
        refuse!(Usage, "it holds more than {most} tasks", "import it in parts");
    }
    let mut places: HashMap<String, usize> = HashMap::new();
    for (nth, item) in items.iter().enumerate() {
        if let Some(key) = &item.key
            && let Some(duplicate) = places.insert(key.clone(), nth)
        {
            return Err(invalid(
                &item.place,
                format!("{key:?} is also the name at {}", items[duplicate].place),
            ));
        }
    }
    let (mut entries, mut left_out, mut titles) = (Vec::new(), Vec::new(), HashMap::new());
    // For each item, the index of its entry.
    let mut indices = Vec::new();
    for (nth, item) in items.iter().enumerate() {
        let origin = tracker
            .zip(item.key.as_ref())
            .map(|(tracker, key)| format!("{tracker}:{key}"))
            .unwrap_or_else(|| {
                let title = folded(item.draft.title.as_deref().unwrap_or_default());
                places.entry(title.clone()).or_insert(nth);
                let count: &mut u32 = titles.entry(title.clone()).or_default();
                *count += 1;
                format!("title:{}", &sha256(format!("{title} {count}"))[..16])
            });
        let why_not = item.status.why_left_out();
        indices.push(why_not.is_none().then_some(entries.len()));
        match why_not {
            Some(why) => {
                skipped.push(skip(item.place.clone(), why));
                left_out.push((origin, why.to_owned()));
            }
            None => entries.push(Entry {
                place: item.place.clone(),
                origin,
                draft: item.draft.clone(),
                is_done: item.status == Status::Done,
                ..Entry::default()
            }),
        }
    }
    let links = Links { items: &items, places, indices, tracker };
    links.fill_in(&mut entries);
    Ok(Reading { format, entries, skipped, left_out })
}

/// Holds back the open items that wait for one which is not among `items`. It is for a source whose
/// file is complete, and which takes a missing dependency for an unfinished one.
pub(super) fn hold_back_for_missing(items: &mut [Item]) {
    let keys = HashSet::<String>::from_iter(items.iter().filter_map(|item| item.key.clone()));
    for item in items.iter_mut().filter(|item| item.status == Status::Open) {
        if let Some(missing) = item.after.iter().find(|it| !keys.contains(&it.key)) {
            let name = &missing.as_written;
            item.status =
                Status::HeldBack(format!("it waits for {name:.40}, which its source lacks"));
        }
    }
}

/// The items of a file, with what it takes to follow their references.
struct Links<'a> {
    items: &'a [Item],
    places: HashMap<String, usize>,
    indices: Vec<Option<usize>>,
    tracker: Option<&'a str>,
}

impl Links<'_> {
    /// Gives each entry its dependencies, and the reason to hold it back if there is one.
    fn fill_in(&self, entries: &mut [Entry]) {
        let mut inherited = Vec::new();
        for (item, nth) in self.items.iter().zip(&self.indices) {
            let Some(nth) = *nth else { continue };
            let own = Vec::from_iter(item.after.iter().filter_map(|it| self.need(it)));
            // A child that itself waits for its parent has said which comes first.
            if let Some(Need::Entry(parent)) =
                item.parent.as_ref().and_then(|it| self.need(it)).filter(|it| !own.contains(it))
            {
                entries[parent].after.push(Need::Entry(nth));
            }
            entries[nth].after.extend(own);
            if item.status != Status::Done {
                let binding = self.ancestors(item).filter(|it| it.status != Status::Done);
                let needs = binding.flat_map(|it| &it.after).filter_map(|it| self.need(it));
                inherited.extend(needs.map(|need| (nth, need)));
                entries[nth].held_back = self.why_held_back(item);
            }
        }
        // A parent may wait for its own child, or for what comes after that child. Handing such a
        // dependency down would close a cycle.
        let own = entries
            .iter()
            .enumerate()
            .flat_map(|(nth, it)| it.after.iter().map(move |need| (nth, need)));
        let edges = own.chain(inherited.iter().map(|(nth, need)| (*nth, need)));
        let graph: DiGraphMap<usize, ()> = edges
            .filter_map(
                |(nth, need)| {
                    if let Need::Entry(other) = need { Some((nth, *other)) } else { None }
                },
            )
            .collect();
        let circles = kosaraju_scc(&graph).into_iter().enumerate();
        let circle_of: HashMap<usize, usize> = circles
            .flat_map(|(circle, all)| all.into_iter().map(move |nth| (nth, circle)))
            .collect();
        for (nth, need) in inherited {
            if !matches!(need, Need::Entry(other) if circle_of[&other] == circle_of[&nth]) {
                entries[nth].after.push(need);
            }
        }
    }

    fn item(&self, reference: &Reference) -> Option<&Item> {
        self.places.get(&reference.key).map(|nth| &self.items[*nth])
    }

    /// `None` for an item that is left out.
    fn need(&self, Reference { key, as_written }: &Reference) -> Option<Need> {
        Some(match (self.places.get(key), self.tracker) {
            (Some(nth), _) => Need::Entry(self.indices[*nth]?),
            (None, Some(tracker)) => {
                Need::Outside { name: as_written.clone(), origin: format!("{tracker}:{key}") }
            }
            (None, None) => Need::Named(as_written.clone()),
        })
    }

    /// An item's parent, that one's parent and so on, as far as each binds its children.
    fn ancestors(&self, item: &Item) -> impl Iterator<Item = &Item> {
        let parent = |item: &Item| {
            self.item(item.parent.as_ref()?).filter(|it| it.binds_children > Binding::Nothing)
        };
        std::iter::successors(parent(item), move |item| parent(item)).take(DEEPEST)
    }

    fn why_held_back(&self, item: &Item) -> Option<String> {
        if let Status::HeldBack(why) = &item.status {
            return Some(why.clone());
        }
        let is_closed =
            |it: &Item| it.binds_children == Binding::Status && it.status != Status::Open;
        if self.ancestors(item).any(is_closed) {
            return Some("its parent is not open at its source".into());
        }
        let binding = self.ancestors(item).filter(|it| it.status != Status::Done);
        let mut awaited = item.after.iter().chain(binding.flat_map(|it| &it.after));
        awaited.find_map(|reference| match &self.item(reference)?.status {
            Status::Obstacle(why) => Some(format!("it waits for {} ({why})", reference.as_written)),
            _ => None,
        })
    }
}
