//! Instruments the changed code for coverage. A marker is a statement that reports the number of
//! its block when it runs. Markers are in the code only during a warm runner's survey, which shows
//! the tests that reach each block.

use super::break_plan::{BreakPlan, Marker};
use crate::{
    mutation::splice::{Splice, spliced},
    worktree::warm::Texts,
};
use std::{collections::BTreeMap, path::Path};

impl BreakPlan {
    /// The files with all their markers. `results` is the run's folder for results.
    pub fn marked(&self, results: &Path) -> Texts {
        let results = serde_json::json!(results.to_string_lossy()).to_string();
        let mut files: BTreeMap<&String, (&str, Vec<Splice>)> = BTreeMap::new();
        for Marker { path, source, splice } in self.blocks.iter().flat_map(|it| &it.marker) {
            files.entry(path).or_insert((source, Vec::new())).1.push(Splice {
                range: splice.range.clone(),
                text: splice.text.replace("{results}", &results),
            });
        }
        let marked = files.into_iter().map(|(path, (source, mut splices))| {
            splices.sort_by_key(|it| it.range.start);
            (path.clone(), Some(spliced(source, &splices)))
        });
        marked.collect()
    }

    /// For each item, the marker that a test must reach for the item to matter.
    pub fn markers(&self) -> Vec<Option<usize>> {
        let mut blocks = Vec::from_iter(self.items.iter().map(|item| item.block));
        for item in &self.items {
            item.opposite.iter().for_each(|&it| blocks[it] = item.block);
        }
        for (number, block) in self.blocks.iter().enumerate() {
            block.trap.iter().for_each(|&it| blocks[it] = Some(number));
        }
        blocks.into_iter().map(|it| it.filter(|&it| self.blocks[it].marker.is_some())).collect()
    }

    /// The items that fail as soon as a block is reached.
    pub fn traps(&self) -> impl Iterator<Item = usize> {
        self.blocks.iter().filter_map(|block| block.trap)
    }
}
