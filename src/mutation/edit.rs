//! Holds the two versions of a changed file, and describes what a break (a deliberate fault) does
//! to one file. An [`Edit`] can be applied in memory, or written as a patch that `git apply`
//! accepts.

use super::{
    splice::{self, Splice, line_at, spliced},
    syntax,
};
use crate::git::{
    Git,
    diff::{Changed, Entry, Mode},
};
use anyhow::Result;
use std::{
    ops::{Range, RangeInclusive},
    sync::Arc,
};

/// A larger file is handled whole, like a binary one.
const LARGEST_TEXT: usize = 1 << 20;

/// A patch that deletes a larger file gives the blob's id instead of quoting it, so that the
/// recorded evidence stays small.
const LARGEST_QUOTE: usize = 32 << 10;

/// A file as one commit has it.
#[derive(Clone, Debug)]
pub(super) struct Version {
    pub entry: Entry,
    /// `None` unless it is UTF-8 text of a size that people edit.
    pub text: Option<Arc<str>>,
    /// Text in any encoding, with what is not UTF-8 replaced. It serves only to count lines.
    pub lossy: Option<Arc<str>>,
}

/// A file before and after a change. A side is `None` where the file does not exist.
#[derive(Clone, Debug)]
pub(super) struct Pair {
    pub path: String,
    pub old: Option<Version>,
    pub new: Option<Version>,
}

impl Pair {
    /// Reads both versions of each changed file. Submodules are left out, since no patch can change
    /// one.
    pub fn load(git: &Git, mut changed: Vec<Changed>) -> Result<Vec<Pair>> {
        changed.retain(|file| !file.is_submodule());
        let entries = changed.iter().flat_map(|file| file.old.iter().chain(&file.new));
        let blobs = git.small_blobs(entries.map(|entry| &entry.id), LARGEST_TEXT)?;
        let version = |entry: Entry| {
            let blob = blobs.get(&entry.id).filter(|blob| !blob.contains(&0));
            let lossy: Option<Arc<str>> = blob.map(|blob| String::from_utf8_lossy(blob).into());
            let is_exact = |text: &Arc<str>| blob.is_some_and(|blob| text.as_bytes() == &blob[..]);
            Version { text: lossy.clone().filter(is_exact), lossy, entry }
        };
        let pair = |Changed { path, old, new }| Pair {
            path,
            old: old.map(version),
            new: new.map(version),
        };
        Ok(changed.into_iter().map(pair).collect())
    }

    pub fn old_text(&self) -> Option<&Arc<str>> {
        self.old.as_ref()?.source()
    }

    pub fn new_text(&self) -> Option<&Arc<str>> {
        self.new.as_ref()?.source()
    }

    /// Whether both sides exist with the same bytes, as when only the file's mode changes.
    pub fn has_same_contents(&self) -> bool {
        matches!((&self.old, &self.new), (Some(old), Some(new)) if old.entry.id == new.entry.id)
    }

    pub fn reversed(&self) -> Pair {
        Pair { path: self.path.clone(), old: self.new.clone(), new: self.old.clone() }
    }
}

/// Reads a missing or unreadable side of a [`Pair`] as empty text.
pub(super) fn or_empty(text: Option<&Arc<str>>) -> &str {
    text.map_or("", |text| text)
}

impl Version {
    /// The text, if it can be edited line by line. A symbolic link or an LFS pointer cannot.
    pub fn source(&self) -> Option<&Arc<str>> {
        let is_pointer = |text: &str| text.starts_with("version https://git-lfs.");
        self.text.as_ref().filter(|text| self.entry.mode != Mode::Link && !is_pointer(text))
    }
}

/// What a break does to one file.
#[derive(Clone, Debug)]
pub(super) enum Edit {
    /// Changes some lines of a text. There is at least one splice.
    Lines { path: String, source: Arc<str>, splices: Vec<Splice> },
    /// Adds or deletes a file, changes its mode, or replaces what is not text.
    Whole(Pair),
}

impl Edit {
    /// The edit from a pair's old version to its new one.
    pub fn of(pair: Pair) -> Option<Edit> {
        let mode = |version: &Option<Version>| version.as_ref().map(|version| version.entry.mode);
        match (pair.old_text(), pair.new_text()) {
            (Some(old), Some(new)) if mode(&pair.old) == mode(&pair.new) => {
                Edit::to(&pair.path, old, new)
            }
            _ => Some(Edit::Whole(pair)),
        }
    }

    /// `None` if the texts are the same. Equal results give equal edits, however they came about.
    pub fn to(path: &str, source: &Arc<str>, result: &str) -> Option<Edit> {
        let splices = splice::between(source, result);
        (!splices.is_empty()).then(|| Edit::Lines {
            path: path.into(),
            source: source.clone(),
            splices,
        })
    }

    pub fn path(&self) -> &str {
        match self {
            Edit::Lines { path, .. } | Edit::Whole(Pair { path, .. }) => path,
        }
    }

    /// The file's text after the edit, or `Some(None)` if the edit deletes the file. `None` if text
    /// alone cannot express the edit, as with a binary file or a change of mode.
    pub fn result(&self) -> Option<Option<String>> {
        match self {
            Edit::Lines { source, splices, .. } => Some(Some(spliced(source, splices))),
            Edit::Whole(Pair { new: None, .. }) => Some(None),
            Edit::Whole(Pair { old: None, new: Some(new), .. }) if new.entry.mode == Mode::File => {
                Some(Some(new.source()?.to_string()))
            }
            Edit::Whole(_) => None,
        }
    }

    pub fn creates(&self) -> bool {
        matches!(self, Edit::Whole(Pair { old: None, .. }))
    }

    /// The first line that the edit changes.
    pub fn line(&self) -> u32 {
        match self {
            Edit::Lines { source, splices, .. } => {
                line_at(source, splices[0].range.start).min(source.lines().count().max(1) as u32)
            }
            Edit::Whole(_) => 1,
        }
    }

    /// The lines that the edit replaces. For an insertion, the line that follows.
    pub fn lines(&self) -> Vec<RangeInclusive<u32>> {
        let Edit::Lines { source, splices, .. } = self else { return vec![1..=u32::MAX] };
        let last = |range: &Range<usize>| {
            source.floor_char_boundary(range.end.saturating_sub(1).max(range.start))
        };
        let lines = |Splice { range, .. }: &Splice| {
            line_at(source, range.start)..=line_at(source, last(range))
        };
        splices.iter().map(lines).collect()
    }

    /// False only if the file parses without the edit and does not parse with it.
    pub fn parses(&self) -> bool {
        match self {
            Edit::Lines { path, source, splices } => {
                syntax::parses(path, &spliced(source, splices)) || !syntax::parses(path, source)
            }
            Edit::Whole(_) => true,
        }
    }

    /// Whether the edit only adds or removes redundant parentheses.
    pub fn keeps_grouping(&self) -> bool {
        matches!(self, Edit::Lines { path, source, splices }
            if syntax::are_grouped_alike(path, source, &spliced(source, splices)))
    }

    /// Whether the two edits change the same line, so that one could hide the other.
    pub fn overlaps(&self, other: &Edit) -> bool {
        let meet = |a: &Splice, b: &Splice| {
            a.range.start == b.range.start
                || (a.range.start < b.range.end && b.range.start < a.range.end)
        };
        self.path() == other.path()
            && match (self, other) {
                (Edit::Lines { splices: ours, .. }, Edit::Lines { splices: theirs, .. }) => {
                    ours.iter().any(|a| theirs.iter().any(|b| meet(a, b)))
                }
                _ => true,
            }
    }

    /// A description of the edit without line numbers, from which a break's id is hashed. If the
    /// file has the edited text twice, the lines above it are included, so that a waiver of one
    /// place never applies to the other.
    pub fn identity(&self) -> String {
        match self {
            Edit::Whole(Pair { path, old, new }) => {
                let side = |version: &Option<Version>| {
                    version
                        .as_ref()
                        .map(|Version { entry, .. }| (mode(entry), entry.id.to_string()))
                };
                format!("{:?}", (path, side(old), side(new)))
            }
            Edit::Lines { path, source, splices } => {
                let mut identity = path.clone();
                for Splice { range, text } in splices {
                    let above = source[..range.start].rmatch_indices('\n').map(|(at, _)| at + 1);
                    let mut starts =
                        above.chain([0]).take(8).map(|start| &source[start..range.end]);
                    let is_unique = |lines: &&str| {
                        splices.len() > 8
                            || (!lines.is_empty() && source.matches(lines).nth(1).is_none())
                    };
                    let removed = &source[range.clone()];
                    let place = starts.find(is_unique).unwrap_or(removed);
                    identity += &format!("\0{place}\0{}\0{text}", removed.len());
                }
                identity
            }
        }
    }

    /// The edit as a patch in git's format.
    pub fn patch(&self) -> String {
        match self {
            Edit::Lines { path, source, splices } => {
                let (a, b) = (quoted("a/", path), quoted("b/", path));
                let hunks = splice::unified(source, &spliced(source, splices));
                format!("diff --git {a} {b}\n--- {a}\n+++ {b}\n{hunks}")
            }
            Edit::Whole(Pair { path, old: Some(old), new: Some(new) })
                if (old.entry.mode == Mode::Link) != (new.entry.mode == Mode::Link) =>
            {
                whole(path, Some(old), None) + &whole(path, None, Some(new))
            }
            Edit::Whole(Pair { path, old, new }) => whole(path, old.as_ref(), new.as_ref()),
        }
    }
}

/// The patch that adds, deletes or replaces a whole file, or changes its mode.
fn whole(path: &str, old: Option<&Version>, new: Option<&Version>) -> String {
    let (a, b) = (quoted("a/", path), quoted("b/", path));
    let mut patch = format!("diff --git {a} {b}\n");
    let mut same_mode = String::new();
    match (old.map(|old| mode(&old.entry)), new.map(|new| mode(&new.entry))) {
        (Some(old), Some(new)) if old == new => same_mode = format!(" {old}"),
        (Some(old), Some(new)) => patch += &format!("old mode {old}\nnew mode {new}\n"),
        (Some(old), None) => patch += &format!("deleted file mode {old}\n"),
        (None, Some(new)) => patch += &format!("new file mode {new}\n"),
        (None, None) => {}
    }
    let ids = [old, new].map(|side| side.map(|version| version.entry.id.as_str()));
    if ids[0] == ids[1] {
        return patch;
    }
    let zero = "0".repeat(ids[0].or(ids[1]).map_or(0, str::len));
    patch +=
        &format!("index {}..{}{same_mode}\n", ids[0].unwrap_or(&zero), ids[1].unwrap_or(&zero));
    let (a, b) = (old.map_or("/dev/null", |_| &a), new.map_or("/dev/null", |_| &b));
    match [old, new].map(|side| side.map_or(Some(""), |version| version.text.as_deref())) {
        [Some(""), Some("")] => patch,
        [Some(old), Some(new)] if !new.is_empty() || old.len() <= LARGEST_QUOTE => {
            format!("{patch}--- {a}\n+++ {b}\n{}", splice::unified(old, new))
        }
        // Given full ids, git takes the contents from the repository.
        _ => format!("{patch}Binary files {a} and {b} differ\n"),
    }
}

fn mode(entry: &Entry) -> &'static str {
    match entry.mode {
        Mode::File => "100644",
        Mode::Executable => "100755",
        Mode::Link => "120000",
        Mode::Submodule => "160000",
    }
}

/// A path as a patch header spells it.
fn quoted(prefix: &str, path: &str) -> String {
    let is_special = |c: char| c.is_ascii_control() || "\"\\".contains(c);
    if !path.contains(|c| is_special(c) || c == ' ') {
        return format!("{prefix}{path}");
    }
    let escape = |c: char| if is_special(c) { format!("\\{:03o}", c as u32) } else { c.into() };
    format!("\"{prefix}{}\"", path.chars().map(escape).collect::<String>())
}
