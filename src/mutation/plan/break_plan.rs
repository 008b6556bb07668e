//! The data of a plan: every break that may be tried, every changed line, and which breaks judge
//! which line. The other modules of `plan` fill it in. Breaks and blocks refer to each other by
//! index.

use crate::{
    board::{card::TaskKind, evidence::BreakKind},
    mutation::{
        breaks::Break,
        edit::Pair,
        exemptions::Rule,
        hunks,
        splice::{self, Splice},
    },
};
use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

/// The breaks and the changed lines of one verification.
pub(in crate::mutation) struct BreakPlan {
    pub items: Vec<Item>,
    pub(super) lines: Vec<ChangedLine>,
    /// The blocks of all parsed files. Each comes after the block that contains it.
    pub(super) blocks: Vec<Block>,
    /// The identifiers that the change renames everywhere: the new name for each old one.
    pub renames: BTreeMap<String, String>,
    /// The new module name of each moved file, by its old one.
    pub moved_modules: BTreeMap<String, String>,
    /// Whether undoing a part of the change counts as a break.
    pub(super) has_reverts: bool,
    /// Where code was deleted: the file, and the new number of the line that follows.
    pub(super) gaps: Vec<(String, u32)>,
    by_patch: HashMap<String, usize>,
}

/// A planned break, with its relations to blocks and to other breaks.
pub(in crate::mutation) struct Item {
    pub broken: Break,
    pub purpose: Purpose,
    /// The innermost block that contains the break.
    pub(super) block: Option<usize>,
    /// The block that the broken statement leads into, as the condition of an `if` does.
    pub(super) opens: Option<usize>,
    /// For a shifted number, the shift the other way. A test at the boundary may notice only one
    /// of the two, so the number is unguarded only if both survive.
    pub(super) opposite: Option<usize>,
    /// The wider breaks that subsume this one. If they all survive, only the first of them is
    /// reported.
    pub(super) subsumed_by: Vec<usize>,
    /// False for an observer's break that touches no line of the change.
    pub is_on_task: bool,
}

/// Why a break is in the plan, which decides when it is tried.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::mutation) enum Purpose {
    /// A supplied break, or the whole revert. Tried whatever the budget.
    Given,
    /// A line's own mutant or revert. Tried unless no test runs its block.
    Primary,
    /// Tried only for a line whose better breaks are missing or unviable.
    Fallback,
    /// A trap, for a line that has no finer break that builds.
    LastResort,
    /// Tried only to learn more about a survivor: its block's trap, or its opposite shift.
    FollowUp,
}

/// A changed line, and how its status will be decided.
pub(super) struct ChangedLine {
    pub file: String,
    pub line: u32,
    pub is_deleted: bool,
    pub text: String,
    pub basis: Basis,
}

/// What decides the status of a line.
#[derive(Clone)]
pub(super) enum Basis {
    Exempt(Rule),
    Unexamined(Obstacle),
    /// Tiers of items, the best first. The first tier with a viable break decides.
    Judged(Vec<Vec<usize>>),
}

/// Why a line is unexamined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Obstacle {
    #[strum(serialize = "the file is not UTF-8")]
    NotUtf8,
    #[strum(serialize = "the file is over 1 MiB, or has over 5,000 changed lines")]
    TooLarge,
    #[strum(serialize = "no break of it could be made")]
    NoBreak,
    #[strum(serialize = "no break of it came to a result: none built, or no test could judge it")]
    NoResult,
    #[strum(serialize = "the budget or max_breaks ran out before its breaks were tried")]
    Untried,
}

/// Statements that run one after another.
pub(super) struct Block {
    pub parent: Option<usize>,
    /// The item that fails as soon as the block's changed part is reached. If it survives, no test
    /// runs that code.
    pub trap: Option<usize>,
    pub marker: Option<Insertion>,
    pub strict_trap: Option<Insertion>,
}

/// A statement to insert at the place where a block's trap would go.
pub(super) struct Insertion {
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

    /// Adds a break and returns its index. If the same patch is planned already, returns that
    /// item's index instead.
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

    /// Adds a break as an item of its own, even if another item has the same patch.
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

    /// The basis for a line with these tiers. In a refactor, a line without any is exempt, since
    /// only a revert could have judged it.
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

    /// Adds a deleted line. `line` is its number in the base.
    pub(super) fn add_deleted_line(&mut self, file: &str, line: u32, text: &str, basis: Basis) {
        let (file, text) = (file.into(), text.trim().into());
        self.lines.push(ChangedLine { file, line, is_deleted: true, text, basis });
    }

    /// Gives every changed line that is not blank the same basis. A file without changed lines,
    /// such as a binary one, gets a single row.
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

    /// Adds the supplied breaks and the whole revert. A supplied break is the last tier of each
    /// changed line that it touches, but if it survives it always counts. The whole revert judges
    /// no single line.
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
