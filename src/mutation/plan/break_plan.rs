//! The plan of one verification: its breaks, its changed lines, and which breaks judge which line.

use crate::{
    board::{card::TaskKind, evidence::BreakKind},
    mutation::{
        breaks::Break,
        edit::Pair,
        exemptions::Rule,
        hunks,
        splice::{self, Splice},
    },
    word_enum,
};
use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

pub(in crate::mutation) struct BreakPlan {
    pub items: Vec<Item>,
    pub(super) lines: Vec<ChangedLine>,
    /// Each comes after the one that holds it.
    pub(super) blocks: Vec<Block>,
    /// What the change calls by another name throughout: the new name for each old one.
    pub renames: BTreeMap<String, String>,
    /// The same for the files that it moves, by the names that imports give them.
    pub moved_modules: BTreeMap<String, String>,
    /// Whether undoing a part of the change counts as a break.
    pub(super) has_reverts: bool,
    /// The places in the new files between whose lines code was deleted, as the line that follows.
    pub(super) gaps: Vec<(String, u32)>,
    by_patch: HashMap<String, usize>,
}

pub(in crate::mutation) struct Item {
    pub broken: Break,
    pub purpose: Purpose,
    /// The innermost block that it is in.
    pub(super) block: Option<usize>,
    /// The block that its statement leads into, as the condition of an `if` does.
    pub(super) opens: Option<usize>,
    /// For a shifted number, the shift the other way. A test at the boundary may notice only one
    /// of the two, so the number is unguarded only if both survive.
    pub(super) opposite: Option<usize>,
    /// Wider breaks around it. If they all survive, the first is the one finding there.
    pub(super) subsumed_by: Vec<usize>,
    /// Whether it touches a line that the change touched.
    pub is_on_task: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::mutation) enum Purpose {
    /// A supplied break, or the whole revert. It is tried whatever the budget.
    Given,
    /// It is tried unless no test runs its block.
    Primary,
    /// It is tried for a line that has nothing better.
    Fallback,
    /// A trap, for a line that has no finer break that builds.
    LastResort,
    /// It is tried to learn more about a survivor: a block's trap, or an opposite shift.
    FollowUp,
}

/// A changed line.
pub(super) struct ChangedLine {
    pub file: String,
    pub line: u32,
    pub is_deleted: bool,
    pub text: String,
    pub basis: Basis,
}

#[derive(Clone)]
pub(super) enum Basis {
    Exempt(Rule),
    Unexamined(Obstacle),
    /// By the first of these lists of items in which a break comes to a result.
    Judged(Vec<Vec<usize>>),
}

word_enum! {
    Obstacle {
        NotUtf8 = "the file is not UTF-8",
        TooLarge = "the file is over 1 MiB, or has over 5,000 changed lines",
        NoBreak = "no break of it could be made",
        NoResult = "no break of it came to a result: none built, or no test could judge it",
        Untried = "the budget or max_breaks ran out before its breaks were tried",
    }
}

/// Statements that run one after another.
pub(super) struct Block {
    pub parent: Option<usize>,
    /// The item that fails as soon as the block's changed part is reached.
    pub trap: Option<usize>,
    pub marker: Option<Marker>,
}

/// It stands where the block's trap would.
pub(super) struct Marker {
    pub path: String,
    pub source: Arc<str>,
    pub splice: Splice,
}

impl BreakPlan {
    pub(super) fn new(kind: TaskKind) -> BreakPlan {
        BreakPlan {
            items: Vec::new(),
            lines: Vec::new(),
            blocks: Vec::new(),
            renames: BTreeMap::new(),
            moved_modules: BTreeMap::new(),
            has_reverts: kind.reverts_are_breaks(),
            gaps: Vec::new(),
            by_patch: HashMap::new(),
        }
    }

    /// Gives the item's index. A patch that is there already is not added again.
    pub(super) fn add(&mut self, broken: Break, purpose: Purpose) -> usize {
        if let Some(&index) = self.by_patch.get(broken.patch()) {
            if purpose == Purpose::Primary {
                self.items[index].purpose = purpose;
            }
            return index;
        }
        self.by_patch.insert(broken.patch().into(), self.items.len());
        self.add_separately(broken, purpose)
    }

    pub(super) fn add_separately(&mut self, broken: Break, purpose: Purpose) -> usize {
        let (block, opens, opposite, subsumed_by) = (None, None, None, Vec::new());
        self.items.push(Item {
            broken,
            purpose,
            block,
            opens,
            opposite,
            subsumed_by,
            is_on_task: true,
        });
        self.items.len() - 1
    }

    /// Adds a break that undoes a part of the change, unless the change is meant to keep behaviour.
    pub(super) fn add_revert(&mut self, broken: Option<Break>, purpose: Purpose) -> Option<usize> {
        Some(self.add(broken.filter(|_| self.has_reverts)?, purpose))
    }

    /// A line that only a revert could have judged is exempt in a refactor.
    pub(super) fn judged_by(&self, mut tiers: Vec<Vec<usize>>) -> Basis {
        tiers.retain(|tier| !tier.is_empty());
        match (tiers.is_empty(), self.has_reverts) {
            (true, false) => Basis::Exempt(Rule::Refactor),
            _ => Basis::Judged(tiers),
        }
    }

    pub(super) fn add_line(&mut self, file: &str, line: u32, text: &str, basis: Basis) {
        let (file, text) = (file.into(), text.trim().into());
        self.lines.push(ChangedLine { file, line, is_deleted: false, text, basis });
    }

    /// `line` is its number in the base.
    pub(super) fn add_deleted_line(&mut self, file: &str, line: u32, text: &str, basis: Basis) {
        let (file, text) = (file.into(), text.trim().into());
        self.lines.push(ChangedLine { file, line, is_deleted: true, text, basis });
    }

    /// Gives each changed line that is not blank the same basis. What has no lines counts as one.
    pub(super) fn add_whole_file(&mut self, pair: &Pair, basis: Basis) {
        let [old, new] = [&pair.old, &pair.new]
            .map(|side| side.as_ref().and_then(|it| it.lossy.as_deref()).unwrap_or_default());
        let hunks = hunks::between("", old, new, &[]).hunks;
        let (old, new) = (splice::lines(old), splice::lines(new));
        for hunk in &hunks {
            let is_filled =
                |lines: &[&str], line: &u32| !lines[*line as usize - 1].trim().is_empty();
            let added: Vec<u32> = hunk.added_lines().filter(|it| is_filled(&new, it)).collect();
            for line in hunk.removed_lines().filter(|it| added.is_empty() && is_filled(&old, it)) {
                self.add_deleted_line(&pair.path, line, old[line as usize - 1], basis.clone());
            }
            for line in added {
                self.add_line(&pair.path, line, new[line as usize - 1], basis.clone());
            }
        }
        if hunks.is_empty() {
            let contents = pair.new.as_ref().map(|it| it.entry.id.to_string());
            match (contents, &pair.old) {
                (None, Some(_)) => self.add_deleted_line(&pair.path, 1, "", basis),
                (contents, _) => self.add_line(&pair.path, 1, &contents.unwrap_or_default(), basis),
            }
        }
    }

    /// A supplied break judges the changed lines that it touches: as a last resort if it is caught,
    /// and always if it survives. The whole revert judges no single line.
    pub(super) fn add_given(&mut self, supplied: &[Break], revert: Option<Break>) {
        for broken in supplied {
            let index = self.add_separately(broken.clone(), Purpose::Given);
            let spans: Vec<_> = broken.edits.iter().map(|it| (it.path(), it.lines())).collect();
            let touches = |file: &str, line: u32| {
                spans
                    .iter()
                    .any(|(path, lines)| *path == file && lines.iter().any(|it| it.contains(&line)))
            };
            let mut is_on_task = self
                .gaps
                .iter()
                .any(|(file, line)| touches(file, *line) || touches(file, line - 1));
            for changed in
                self.lines.iter_mut().filter(|it| !it.is_deleted && touches(&it.file, it.line))
            {
                is_on_task = true;
                if let Basis::Judged(tiers) = &mut changed.basis {
                    tiers.push(vec![index]);
                }
            }
            self.items[index].is_on_task = is_on_task || broken.kind != BreakKind::Observer;
        }
        let is_examined = |changed: &&ChangedLine| !matches!(changed.basis, Basis::Exempt(_));
        let first = self.lines.iter().find(is_examined).filter(|_| self.has_reverts);
        if let Some((mut revert, first)) = revert.zip(first) {
            if let Some(edit) = revert.edits.iter().find(|edit| edit.path() == first.file) {
                (revert.file, revert.line) = (edit.path().into(), edit.line());
            }
            self.add_separately(revert, Purpose::Given);
        }
    }
}
