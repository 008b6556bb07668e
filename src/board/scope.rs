//! The globs of which scopes and settings are made. Besides matching paths, this file decides
//! whether two globs could ever match the same path, which is how overlapping scopes are found.

use super::refusal::Kind;
use crate::text_type;
use anyhow::{Error, Result};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::{Deserialize, Serialize};
use std::{collections::HashSet, str::FromStr};

const MAX_BYTES: usize = 1024;
const MAX_ALTERNATIVES: usize = 64;

/// A glob from the repository's root. `*` stays within a folder, `**` crosses folders.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Glob(String);
text_type!(Glob);

impl FromStr for Glob {
    type Err = Error;
    fn from_str(text: &str) -> Result<Self> {
        let bad = |why: &str| {
            Kind::Usage.because(
                format!("bad glob {text:?}: {why}"),
                "write it from the repository's root, such as 'src/auth/**' or 'docs/*.md'",
            )
        };
        let glob = match text.trim_start_matches("./") {
            "." => "**".to_owned(),
            folder if folder.ends_with('/') => format!("{folder}**"),
            other => other.to_owned(),
        };
        if glob.len() > MAX_BYTES {
            return Err(bad(&format!("it is longer than {MAX_BYTES} bytes")));
        }
        if glob.split('/').any(|part| matches!(part, "" | "." | "..")) {
            return Err(bad("it is not a path inside the repository"));
        }
        if glob.starts_with('!') {
            return Err(bad("a glob cannot be negated"));
        }
        // Every glob of every card is parsed here, so skip compiling where possible. Only these
        // characters can make a glob malformed.
        if !glob.contains(['[', '{', '}', '\\']) {
            return Ok(Glob(glob));
        }
        compile(&glob).map_err(|error| bad(&error.kind().to_string()))?;
        if alternatives(&glob).is_none() {
            return Err(bad(&format!("its braces give more than {MAX_ALTERNATIVES} patterns")));
        }
        Ok(Glob(glob))
    }
}

impl Glob {
    /// A pattern written in the source, which a test has checked.
    pub fn built_in(pattern: &'static str) -> Glob {
        Glob(pattern.into())
    }

    /// The glob that covers exactly this path.
    pub fn file(path: &str) -> Glob {
        let mut glob = String::new();
        for c in path.chars() {
            if "*?[]{}\\!".contains(c) {
                glob.push('\\');
            }
            glob.push(c);
        }
        Glob(glob)
    }

    /// The glob that covers everything below this folder.
    pub fn folder(path: &str) -> Glob {
        Glob(format!("{}/**", Glob::file(path)))
    }

    /// The folders before the first wildcard, with their final `/`.
    pub fn fixed_folder(&self) -> &str {
        let fixed = &self.0[..self.0.find(['*', '?', '[', '{', '\\']).unwrap_or(self.0.len())];
        &fixed[..fixed.rfind('/').map_or(0, |slash| slash + 1)]
    }

    /// The most names that a path which it covers can have; `None` if there is no limit.
    pub fn depth(&self) -> Option<usize> {
        (!self.0.contains("**")).then(|| self.0.split('/').count())
    }

    /// Whether some path could match both globs.
    pub fn overlaps(&self, other: &Glob) -> bool {
        self.overlaps_apart_from(other, |_| false)
    }

    /// As [`overlaps`](Glob::overlaps), but it leaves out each pattern for which `skip` holds. A glob
    /// has one pattern for each choice in its braces.
    pub(super) fn overlaps_apart_from(&self, other: &Glob, skip: impl Fn(&str) -> bool) -> bool {
        let (mine, theirs) = (self.fixed_folder(), other.fixed_folder());
        if !mine.starts_with(theirs) && !theirs.starts_with(mine) {
            return false;
        }
        let theirs = other.paths(&skip);
        self.paths(&skip).iter().any(|a| {
            theirs.iter().any(|b| intersect(a, b, &|a, b| intersect(a, b, &Class::intersects)))
        })
    }

    fn paths(&self, skip: &dyn Fn(&str) -> bool) -> Vec<Vec<Step<Vec<Step<Class>>>>> {
        let path = |pattern: &String| {
            let step = |part| if part == "**" { Step::Any } else { Step::One(name_steps(part)) };
            let mut steps: Vec<_> = names(pattern).into_iter().map(step).collect();
            if matches!(steps.last(), Some(Step::Any)) {
                // `a/**` covers what is below `a`, but not `a`.
                steps.push(Step::One(vec![Step::Any]));
            }
            steps
        };
        alternatives(&self.0).unwrap_or_default().iter().filter(|it| !skip(it)).map(path).collect()
    }
}

/// Several globs, compiled to match many paths.
#[derive(Clone, Debug, Default)]
pub struct Matcher(GlobSet);

impl Matcher {
    pub fn new<'a>(globs: impl IntoIterator<Item = &'a Glob>) -> Result<Matcher> {
        let mut set = GlobSetBuilder::new();
        for pattern in globs.into_iter().flat_map(|glob| alternatives(&glob.0).unwrap_or_default())
        {
            set.add(compile(&pattern)?);
        }
        Ok(Matcher(set.build()?))
    }

    pub fn covers(&self, path: &str) -> bool {
        self.0.is_match(path)
    }
}

fn compile(glob: &str) -> Result<globset::Glob, globset::Error> {
    GlobBuilder::new(glob).literal_separator(true).backslash_escape(true).build()
}

/// The characters of a glob that are neither escaped nor in a class such as `[a,b]`, with their offsets.
pub(super) fn unquoted_chars(glob: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut chars, mut in_class) = (glob.char_indices(), false);
    std::iter::from_fn(move || {
        loop {
            let (at, c) = chars.next()?;
            match c {
                ']' => in_class = false,
                _ if in_class => {}
                '[' => in_class = true,
                '\\' => _ = chars.next(),
                _ => return Some((at, c)),
            }
        }
    })
}

/// Expands `{a,b}`; `None` if that gives too many patterns.
fn alternatives(glob: &str) -> Option<Vec<String>> {
    let (mut depth, mut cuts) = (0, Vec::new());
    for (at, c) in unquoted_chars(glob) {
        match c {
            '{' | ',' if depth == usize::from(c == ',') => {
                cuts.push(at);
                depth = 1;
            }
            '{' => depth += 1,
            '}' if depth == 1 => {
                cuts.push(at);
                let mut all = Vec::new();
                for cut in cuts.windows(2) {
                    all.extend(alternatives(
                        &[&glob[..cuts[0]], &glob[cut[0] + 1..cut[1]], &glob[at + 1..]].concat(),
                    )?);
                    if all.len() > MAX_ALTERNATIVES {
                        return None;
                    }
                }
                return Some(all);
            }
            '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    Some(vec![glob.to_owned()])
}

/// One element of a pattern. A path pattern is a list of steps over names, and a name pattern is a
/// list of steps over characters.
enum Step<T> {
    /// Any number of items.
    Any,
    One(T),
}

/// A set of characters, such as `[a-z]`, `?` or one literal character.
struct Class {
    negated: bool,
    ranges: Vec<(char, char)>,
}

impl Class {
    fn holds(&self, c: char) -> bool {
        self.ranges.iter().any(|&(low, high)| (low..=high).contains(&c)) != self.negated
    }

    /// Whether the classes share a character. Few need testing: the lowest shared one starts a
    /// range, comes just after a range, or is `char::MIN`.
    fn intersects(&self, other: &Class) -> bool {
        let ranges = self.ranges.iter().chain(&other.ranges);
        let starts = ranges.flat_map(|&(low, high)| [Some(low), (high..=char::MAX).nth(1)]);
        starts.flatten().chain([char::MIN]).any(|c| self.holds(c) && other.holds(c))
    }
}

/// Splits a pattern at its slashes, except for a slash inside a class, as in `[^/]*`.
fn names(pattern: &str) -> Vec<&str> {
    let (mut names, mut start, mut chars) = (Vec::new(), 0, pattern.char_indices().peekable());
    while let Some((at, c)) = chars.next() {
        match c {
            '/' => names.push(&pattern[std::mem::replace(&mut start, at + 1)..at]),
            '\\' => _ = chars.next_if(|(_, c)| *c != '/'),
            '[' => {
                chars.next_if(|(_, c)| "!^".contains(*c));
                // The first member may be `]` itself.
                chars.by_ref().skip(1).find(|(_, c)| *c == ']');
            }
            _ => {}
        }
    }
    names.push(&pattern[start..]);
    names
}

fn name_steps(name: &str) -> Vec<Step<Class>> {
    let exactly = |c| Step::One(Class { negated: false, ranges: vec![(c, c)] });
    let (mut steps, mut chars) = (Vec::new(), name.chars().peekable());
    while let Some(c) = chars.next() {
        steps.push(match c {
            '*' => Step::Any,
            '?' => Step::One(Class { negated: true, ranges: Vec::new() }),
            '\\' => exactly(chars.next().unwrap_or(c)),
            '[' => {
                let negated = chars.next_if(|c| "!^".contains(*c)).is_some();
                let mut ranges = Vec::new();
                while let Some(low) = chars.next().filter(|&c| c != ']' || ranges.is_empty()) {
                    let is_range = chars.peek() == Some(&'-') && chars.clone().nth(1) != Some(']');
                    ranges.push((low, if is_range { chars.nth(1).unwrap_or(low) } else { low }));
                }
                Step::One(Class { negated, ranges })
            }
            _ => exactly(c),
        });
    }
    steps
}

/// Whether some sequence fits both patterns: a search over pairs of positions.
fn intersect<T>(a: &[Step<T>], b: &[Step<T>], items_intersect: &dyn Fn(&T, &T) -> bool) -> bool {
    let (mut seen, mut todo) = (HashSet::new(), vec![(0, 0)]);
    while let Some((i, j)) = todo.pop() {
        if !seen.insert((i, j)) {
            continue;
        }
        match (a.get(i), b.get(j)) {
            (None, None) => return true,
            (Some(Step::Any), None) => todo.push((i + 1, j)),
            (None, Some(Step::Any)) => todo.push((i, j + 1)),
            (Some(Step::Any), _) | (_, Some(Step::Any)) => todo.extend([(i + 1, j), (i, j + 1)]),
            (Some(Step::One(x)), Some(Step::One(y))) if items_intersect(x, y) => {
                todo.push((i + 1, j + 1))
            }
            _ => {}
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{prelude::*, test_runner::RngSeed};

    fn glob(text: &str) -> Glob {
        text.parse().unwrap()
    }

    #[test]
    fn a_path_with_glob_characters_covers_only_itself() {
        let page = Glob::file("app/[id]/{x}.tsx");
        assert!(Matcher::new([&page]).unwrap().covers("app/[id]/{x}.tsx"));
        assert!(page.overlaps(&glob("app/*/*.tsx")));
        assert!(!page.overlaps(&glob("app/i/x.tsx")));
    }

    #[test]
    fn globs_outside_the_repository_or_malformed_are_refused() {
        for text in ["", "/etc/*", "../x", "a//b", "src/[", "src/{a", "!src", &"{a,b}".repeat(7)] {
            assert!(text.parse::<Glob>().is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 200, failure_persistence: None, ..ProptestConfig::default() })]
        #[test]
        fn a_glob_overlaps_a_path_exactly_when_it_covers_it(
            pattern in r"((\*\*|([ab?]|\[ab\]|\{a,bb\})?\*?[ab]|\*)/){0,2}(\*\*|[ab]\*?|\*)",
            path in "([ab]{1,2}/){0,2}[ab]{1,2}",
        ) {
            let pattern = glob(&pattern);
            prop_assert_eq!(pattern.overlaps(&Glob::file(&path)), Matcher::new([&pattern]).unwrap().covers(&path));
        }
    }

    #[test]
    fn a_slash_in_a_class_parts_no_folders() {
        let glob: Glob = "db/[^/]*.sql".parse().unwrap();
        assert!(glob.overlaps(&Glob::file("db/1.sql")) && !glob.overlaps(&Glob::file("db/1.rs")));
        assert_eq!(names(r"a\[/[]/]/[!]/]b/c\/d"), [r"a\[", "[]/]", "[!]/]b", r"c\", "d"]);
    }
}
