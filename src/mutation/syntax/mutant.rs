//! Small faults put into changed lines, ranked by how much their survival would say.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::Range;

use super::expressions::NEGATED;
use super::file::{File, MOST_BYTES};
use super::language::extension;
use super::numbers::Limits;
use super::scaffolding::is_scaffolding;
use super::site::Site;
use super::{data, expressions, inline_tests, is_generated, numbers, rust, sql, statements};

/// One edit that a test of this line should notice.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mutant {
    /// The bytes to replace. Empty for an insertion.
    pub range: Range<usize>,
    pub replacement: String,
    /// For a number whose comparison is out of sight, the shift the other way. A test at the
    /// boundary may notice only one of the two, so the number is unguarded only if both survive.
    pub opposite: Option<String>,
    /// The first line that it changes, from 1.
    pub line: u32,
    /// The lines of the statement that it takes out, if that has them to itself.
    pub deletes: Option<Range<u32>>,
    pub operator: &'static str,
    /// The edit in a few words.
    pub what: String,
    /// Higher is tried first. Each line's best mutant is above every line's second.
    pub value: u8,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Operator {
    Boundary,
    /// The shift of a number that something is compared with.
    ShiftLimit,
    DeleteCall,
    DeleteGuard,
    DeleteAssignment,
    SwapLogic,
    Negate,
    DeleteArm,
    SwapArithmetic,
    FlipBoolean,
    DropReturn,
    ShiftNumber,
    DropArgument,
}

impl Operator {
    fn name_and_rank(self) -> (&'static str, u8) {
        match self {
            Self::Boundary => ("boundary", 120),
            Self::ShiftLimit => ("shift-number", 115),
            Self::DeleteCall => ("delete-call", 110),
            Self::DeleteGuard => ("delete-guard", 105),
            Self::DeleteAssignment => ("delete-assignment", 100),
            Self::SwapLogic => ("swap-logic", 90),
            Self::Negate => ("negate", 80),
            Self::DeleteArm => ("delete-arm", 75),
            Self::SwapArithmetic => ("swap-arithmetic", 70),
            Self::FlipBoolean => ("flip-boolean", 65),
            Self::DropReturn => ("drop-return", 60),
            Self::ShiftNumber => ("shift-number", 55),
            Self::DropArgument => ("drop-argument", 50),
        }
    }
}

const BEST_OF_LINE: u8 = 128;
const MOST_PER_LINE: usize = 4;

/// A mutant before it has its line and its rank.
pub(super) struct Edit {
    pub operator: Operator,
    pub range: Range<usize>,
    pub replacement: String,
    pub opposite: Option<String>,
    pub what: String,
    pub deletes: Option<Range<u32>>,
    /// It is boilerplate, or often equivalent, and waits behind the others.
    pub is_routine: bool,
}

impl Edit {
    pub fn new(
        operator: Operator,
        range: Range<usize>,
        replacement: impl Into<String>,
        what: impl Into<String>,
    ) -> Self {
        Self {
            operator,
            range,
            replacement: replacement.into(),
            opposite: None,
            what: what.into(),
            deletes: None,
            is_routine: false,
        }
    }

    /// Puts `new` in the place of the token `old`, which starts at byte `at`.
    pub fn swap(operator: Operator, at: usize, old: &str, new: &str) -> Self {
        Self::new(operator, at..at + old.len(), new, format!("`{old}` becomes `{new}`"))
    }

    /// Marks it as taking out all of `site`.
    pub fn deleting(self, site: &Site) -> Self {
        Self { deletes: site.own_lines(), ..self }
    }

    pub fn routine_if(self, is_routine: bool) -> Self {
        Self { is_routine, ..self }
    }

    fn rank(&self) -> u8 {
        self.operator.name_and_rank().1 - if self.is_routine { 48 } else { 0 }
    }
}

/// The mutants that start on the `changed` lines (1-based, half-open), best first.
///
/// The file is parsed once: each edit keeps the syntax valid by its form. There are none for an
/// unknown language, a generated file, scaffolding, a file over 2 MiB, or a Rust file's inline tests.
pub fn mutants(path: &str, source: &str, changed: &[Range<u32>]) -> Vec<Mutant> {
    if source.len() > MOST_BYTES || is_generated(path, source) || is_scaffolding(path) {
        return Vec::new();
    }
    let lines = Lines::new(source, changed);
    let mut edits = match File::parse(path, source) {
        Some(file) if file.language.is_data => data::edits(&file),
        Some(file) => code_edits(&file, &lines),
        None if extension(path, source) == "sql" => sql::edits(source),
        None => Vec::new(),
    };
    let tests = inline_tests(path, source);
    edits.retain(|edit| {
        let at = edit.range.start;
        let test = tests.get(tests.partition_point(|test| test.end <= at));
        lines.is_changed(at..at) && !test.is_some_and(|test| test.contains(&at))
    });
    ranked(edits, &lines)
}

fn code_edits(file: &File, lines: &Lines) -> Vec<Edit> {
    let limits = Limits::of(file, lines);
    let unset = statements::unset_names(file);
    let mut edits = Vec::new();
    Site::walk(file, |site| {
        if !lines.is_changed(site.node.byte_range()) || site.is_skipped() {
            return false;
        }
        if !site.node.has_error() {
            let found = [
                statements::delete(site, &unset),
                statements::delete_guard(site),
                statements::drop_return(site),
                expressions::negate(site),
                expressions::flip_boolean(site),
                expressions::drop_argument(site),
                numbers::shift(site, &limits),
                rust::return_early(site),
                rust::delete_arm(site),
                rust::delete_field(site),
            ];
            edits.extend(
                found
                    .into_iter()
                    .flatten()
                    .chain(expressions::swap_operators(site))
                    .chain(rust::fix_guard(site)),
            );
        }
        !site.is_opaque()
    });
    edits
}

fn ranked(mut edits: Vec<Edit>, lines: &Lines) -> Vec<Mutant> {
    let line = |edit: &Edit| lines.number(edit.range.start);
    // A test at the boundary answers for its line, even if it sees only one of the two results.
    let boundaries = edits.iter().filter(|edit| edit.operator == Operator::Boundary);
    let boundaries: HashSet<u32> = boundaries.map(line).collect();
    edits.retain(|edit| edit.operator != Operator::DropReturn || !boundaries.contains(&line(edit)));
    // A test that misses a guard's negation misses its deletion too.
    let guards = edits.iter().filter(|edit| edit.operator == Operator::DeleteGuard);
    let guards: HashSet<u32> = guards.map(line).collect();
    edits.retain(|edit| edit.what != NEGATED || !guards.contains(&line(edit)));
    edits.sort_by_key(|edit| (line(edit), Reverse(edit.rank()), edit.range.start));
    let mut mutants = Vec::new();
    for of_line in edits.chunk_by(|a, b| line(a) == line(b)) {
        for (place, edit) in of_line.iter().take(MOST_PER_LINE).enumerate() {
            mutants.push(Mutant {
                range: edit.range.clone(),
                replacement: edit.replacement.clone(),
                opposite: edit.opposite.clone(),
                line: line(edit),
                deletes: edit.deletes.clone(),
                operator: edit.operator.name_and_rank().0,
                what: edit.what.clone(),
                value: edit.rank() + if place == 0 { BEST_OF_LINE } else { 0 },
            });
        }
    }
    mutants.sort_by_key(|mutant| Reverse(mutant.value));
    mutants
}

/// Where a text's lines start, and which of them changed.
pub(super) struct Lines {
    starts: Vec<usize>,
    /// Ascending and disjoint.
    changed: Vec<Range<u32>>,
}

impl Lines {
    fn new(source: &str, changed: &[Range<u32>]) -> Self {
        let mut changed: Vec<_> =
            changed.iter().filter(|lines| !lines.is_empty()).cloned().collect();
        changed.sort_by_key(|lines| lines.start);
        changed.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            if touches {
                kept.end = kept.end.max(next.end);
            }
            touches
        });
        let starts = [0].into_iter().chain(source.match_indices('\n').map(|(at, _)| at + 1));
        Self { starts: starts.collect(), changed }
    }

    fn number(&self, byte: usize) -> u32 {
        self.starts.partition_point(|start| *start <= byte) as u32
    }

    /// Whether any line from the start of `bytes` to its end changed.
    pub fn is_changed(&self, bytes: Range<usize>) -> bool {
        let first = self.number(bytes.start);
        let next = self.changed.get(self.changed.partition_point(|lines| lines.end <= first));
        next.is_some_and(|lines| lines.start <= self.number(bytes.end))
    }
}
