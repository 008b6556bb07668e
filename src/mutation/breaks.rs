//! A break: a deliberate fault in the submitted code, which the tests ought to notice.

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

#[derive(Clone, Debug)]
pub struct Break {
    pub id: BreakId,
    pub kind: BreakKind,
    pub file: String,
    /// The first line that it changes in the submitted file.
    pub line: u32,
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
        // A patch has one id whoever supplies it, and the revert may be supplied as the control.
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

    /// The files that it changes, as it leaves them. `None` unless all are text.
    pub(super) fn texts(&self) -> Option<Texts> {
        self.edits.iter().map(|edit| Some((edit.path().to_owned(), edit.result()?))).collect()
    }

    /// Where it is and what it does.
    pub(super) fn label(&self) -> String {
        format!("{}:{} {}", self.file, self.line, self.what)
    }

    pub(super) fn parses(&self) -> bool {
        self.edits.iter().all(Edit::parses)
    }

    pub(super) fn overlaps(&self, other: &Break) -> bool {
        self.edits.iter().any(|ours| other.edits.iter().any(|theirs| ours.overlaps(theirs)))
    }

    /// All of `breaks` at once. No two of them overlap.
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
        let what = format!("{} breaks together", breaks.len());
        Break::new(breaks.first()?.kind, what, files.into_values().filter(changes).collect())
    }

    /// A break of one file's text.
    pub(super) fn splicing(
        kind: BreakKind,
        what: impl Into<String>,
        path: &str,
        source: &std::sync::Arc<str>,
        splices: &[Splice],
    ) -> Option<Break> {
        Break::new(kind, what, vec![Edit::to(path, source, &spliced(source, splices))?])
    }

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

/// Gives each repeated id a new one, which depends only on how many came before it.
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
