//! Instruments the changed code, to learn which tests matter to each block. A marker is a statement
//! that reports the number of its block when it runs. Markers are in the code only during a warm
//! runner's survey. A strict trap fails in the same place, and is for a run of the real check.

use super::break_plan::{BreakPlan, Insertion};
use crate::{
    board::evidence::BreakKind,
    mutation::{
        breaks::Break,
        edit::Edit,
        splice::{Splice, spliced},
    },
    worktree::warm::Texts,
};
use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    sync::Arc,
};

impl BreakPlan {
    /// The files with all their markers. `results` is the run's folder for results.
    pub fn marked(&self, results: &Path) -> Texts {
        let results = serde_json::json!(results.to_string_lossy()).to_string();
        let markers = self.blocks.iter().flat_map(|it| &it.marker);
        let files = inserted(markers, |text| text.replace("{results}", &results));
        files.map(|(path, _, text)| (path.into(), Some(text))).collect()
    }

    /// For each item, the marker that a test must reach for the item to matter.
    pub fn markers(&self) -> Vec<Option<usize>> {
        self.blocks_with(|block| self.blocks[block].marker.is_some())
    }

    /// For each item, the block whose strict trap keeps a test from getting to the item's code.
    pub fn blocks_to_trap(&self) -> Vec<Option<usize>> {
        self.blocks_with(|block| self.blocks[block].strict_trap.is_some())
    }

    /// The break that puts a strict trap into each of these blocks. `None` if that does not parse.
    pub fn trapped(&self, blocks: &BTreeSet<usize>) -> Option<Break> {
        let traps = blocks.iter().flat_map(|&it| &self.blocks[it].strict_trap);
        let edits = inserted(traps, str::to_owned)
            .filter_map(|(path, source, text)| Edit::to(path, source, &text));
        let what = "a trap, to find the tests that depend on this code";
        Break::new(BreakKind::Mutant, what, edits.collect()).filter(Break::parses)
    }

    /// The items that fail as soon as a block is reached.
    pub fn traps(&self) -> impl Iterator<Item = usize> {
        self.blocks.iter().filter_map(|block| block.trap)
    }

    /// For each item, the block that must run for the item to matter, if that block `qualifies`.
    fn blocks_with(&self, qualifies: impl Fn(usize) -> bool) -> Vec<Option<usize>> {
        let mut blocks = Vec::from_iter(self.items.iter().map(|item| item.block));
        for item in &self.items {
            item.opposite.iter().for_each(|&it| blocks[it] = item.block);
        }
        for (number, block) in self.blocks.iter().enumerate() {
            block.trap.iter().for_each(|&it| blocks[it] = Some(number));
        }
        blocks.into_iter().map(|it| it.filter(|&it| qualifies(it))).collect()
    }
}

/// The path of each file, its text, and its text with the insertions. `fill_in` completes each.
fn inserted<'a>(
    insertions: impl Iterator<Item = &'a Insertion>,
    fill_in: impl Fn(&str) -> String,
) -> impl Iterator<Item = (&'a str, &'a Arc<str>, String)> {
    let mut files: BTreeMap<&str, (&Arc<str>, Vec<Splice>)> = BTreeMap::new();
    for Insertion { path, source, splice } in insertions {
        let splice = Splice { range: splice.range.clone(), text: fill_in(&splice.text) };
        files.entry(path).or_insert((source, Vec::new())).1.push(splice);
    }
    files.into_iter().map(|(path, (source, mut splices))| {
        splices.sort_by_key(|it| it.range.start);
        (path, source, spliced(source, &splices))
    })
}
