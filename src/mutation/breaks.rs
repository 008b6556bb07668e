//! A break is a deliberate fault in the submitted code, which the tests ought to notice. Mutants,
//! reverts and supplied patches all become a [`Break`]: edits to files, with an id that stays the
//! same when lines move.

pub use super::supplied::Supplied;
use super::{
    edit::Edit,
    splice::{Splice, spliced},
};
use crate::{
    board::{
        evidence::{BreakKind, Outcome, Run, Trial},
        ids::{BreakId, sha256},
    },
    worktree::warm::Texts,
};
use std::{
    collections::{BTreeMap, HashSet},
    sync::OnceLock,
};

/// One deliberate fault, in one file or several.
#[derive(Clone, Debug)]
pub struct Break {
    pub id: BreakId,
    pub kind: BreakKind,
    pub file: String,
    /// The first line that the break changes, numbered as in the submitted `file`.
    pub line: u32,
    /// What the break does, in words for the user.
    pub what: String,
    /// At most one for each file.
    pub(super) edits: Vec<Edit>,
    patch: OnceLock<String>,
}

impl Break {
    /// `None` if there are no edits.
    pub(super) fn new(
        kind: BreakKind,
        what: impl Into<String>,
        mut edits: Vec<Edit>,
    ) -> Option<Break> {
        edits.sort_by(|a, b| a.path().cmp(b.path()));
        let first = edits.first()?;
        // A supplied patch has the same id whoever supplies it. That is also the id of the whole
        // revert, since an executor may supply the revert as its control break.
        let family = match kind {
            BreakKind::Executor | BreakKind::Observer => BreakKind::Revert,
            other => other,
        };
        let identity: Vec<String> = edits.iter().map(Edit::identity).collect();
        Some(Break {
            id: short_id(&format!("{family}{identity:?}")),
            kind,
            file: first.path().into(),
            line: first.line(),
            what: what.into(),
            edits,
            patch: OnceLock::new(),
        })
    }

    /// A unified diff against the submitted commit.
    pub fn patch(&self) -> &str {
        self.patch.get_or_init(|| self.edits.iter().map(Edit::patch).collect())
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &str> {
        self.edits.iter().map(Edit::path)
    }

    /// The contents of each changed file with the break applied. `None` unless all are text.
    pub(super) fn texts(&self) -> Option<Texts> {
        self.edits.iter().map(|edit| Some((edit.path().to_owned(), edit.result()?))).collect()
    }

    /// The break's file, line and description, for progress messages.
    pub(super) fn label(&self) -> String {
        format!("{}:{} {}", self.file, self.line, self.what)
    }

    /// False if the break brings a syntax error into a file that had none.
    pub(super) fn parses(&self) -> bool {
        self.edits.iter().all(Edit::parses)
    }

    pub(super) fn overlaps(&self, other: &Break) -> bool {
        self.edits.iter().any(|ours| other.edits.iter().any(|theirs| ours.overlaps(theirs)))
    }

    /// Combines `breaks`, which must not overlap, into one. `None` if they cancel out.
    pub(super) fn together(breaks: &[&Break]) -> Option<Break> {
        let mut files: BTreeMap<&str, Edit> = BTreeMap::new();
        for edit in breaks.iter().flat_map(|broken| &broken.edits) {
            match (files.get_mut(edit.path()), edit) {
                (Some(Edit::Lines { splices, .. }), Edit::Lines { splices: more, .. }) => {
                    splices.extend(more.iter().cloned());
                    splices.sort_by_key(|splice| splice.range.start);
                }
                _ => drop(files.insert(edit.path(), edit.clone())),
            }
        }
        let changes = |edit: &Edit| match edit {
            Edit::Lines { source, splices, .. } => spliced(source, splices) != **source,
            Edit::Whole(_) => true,
        };
        let what = match breaks {
            [only] => only.what.clone(),
            _ => format!("{} breaks together", breaks.len()),
        };
        Break::new(breaks.first()?.kind, what, files.into_values().filter(changes).collect())
    }

    /// Makes a break by applying `splices` to one file. `None` if they change nothing.
    pub(super) fn splicing(
        kind: BreakKind,
        what: impl Into<String>,
        path: &str,
        source: &std::sync::Arc<str>,
        splices: &[Splice],
    ) -> Option<Break> {
        Break::new(kind, what, vec![Edit::to(path, source, &spliced(source, splices))?])
    }

    /// The record of this break for the evidence.
    pub(super) fn trial(&self, outcome: Outcome, run: Option<Run>) -> Trial {
        Trial {
            id: self.id.clone(),
            kind: self.kind,
            file: self.file.clone(),
            line: self.line,
            outcome,
            what: self.what.clone(),
            patch: self.patch().into(),
            run,
            run_by: Vec::new(),
            off_task: false,
        }
    }
}

/// Makes the ids unique. A duplicate is hashed again until it is new, so its id depends only on how
/// many equal ids came before it.
pub(super) fn make_distinct<'a>(ids: impl Iterator<Item = &'a mut BreakId>) {
    let mut seen = HashSet::new();
    for id in ids {
        while !seen.insert(id.clone()) {
            *id = short_id(&id.0);
        }
    }
}

pub(super) fn short_id(identity: &str) -> BreakId {
    BreakId(sha256(identity)[..8].into())
}
