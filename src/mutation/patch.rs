//! Turns a supplied patch into edits. It accepts patches as people and agents really save them:
//! with other line endings, a terminal's colours, wrong line counts, or prose around them.

use super::{
    ansi::strip_escapes,
    edit::{Edit, Pair},
};
use crate::{
    board::{
        ids::{Oid, one_line},
        pattern::pattern,
    },
    git::Git,
    refuse,
};
use anyhow::Result;
use std::collections::HashSet;

/// Applies `patch` to `commit` and returns the resulting edits. Several readings of the patch are
/// tried, the strictest first. It is refused if none applies.
pub(super) fn patched(git: &Git, commit: &Oid, patch: &[u8]) -> Result<Vec<Edit>> {
    let patch = patch.strip_prefix(b"\xef\xbb\xbf").unwrap_or(patch);
    if patch.starts_with(b"\xff\xfe") || patch.starts_with(b"\xfe\xff") {
        refuse!(Usage, "the patch is saved as UTF-16", "save it as UTF-8: git diff --output=FILE");
    }
    let has_prefix = |line: &[u8]| {
        let name = line
            .strip_prefix(b"--- ")
            .or(line.strip_prefix(b"+++ "))
            .or(line.strip_prefix(b"diff --git "));
        name.is_some_and(|name| {
            [&b"a/"[..], b"b/", b"\"a/", b"\"b/"].iter().any(|prefix| name.starts_with(prefix))
        })
    };
    let is_prefixed = patch.split(|&byte| byte == b'\n').any(has_prefix);
    let depths: &[&str] = if is_prefixed { &["-p1"] } else { &["-p0", "-p1"] };
    let mut readings =
        [Endings::AsSaved, Endings::Lf, Endings::Crlf].map(|e| tidy(patch, e)).to_vec();
    // A patch that was copied from a terminal may have colours, and padding at the ends of lines.
    if let Ok(text) = str::from_utf8(patch) {
        let uncoloured = strip_escapes(text);
        let plain = pattern!(r"(?mR)[ \t]+$").replace_all(&uncoloured, "");
        readings.extend([Endings::Lf, Endings::Crlf].map(|e| tidy(plain.as_bytes(), e)));
    }
    let mut seen = HashSet::new();
    readings.retain(|reading| seen.insert(reading.clone()));
    let mut reason = None;
    for leniency in [&[][..], &["--recount"], &["--recount", "--unidiff-zero"]] {
        for reading in &readings {
            for depth in depths {
                match git.try_patch(commit, reading, &[leniency, &[depth]].concat())? {
                    Ok(changed) => {
                        return Ok(Pair::load(git, changed)?
                            .into_iter()
                            .filter_map(Edit::of)
                            .collect());
                    }
                    Err(error) => drop(reason.get_or_insert(error)),
                }
            }
        }
    }
    let reason = reason.unwrap_or_default();
    let reason = reason.lines().map(|line| one_line(line.trim_start_matches("error: ")));
    let (reason, at) = (reason.take(3).collect::<Vec<_>>().join("; "), commit.short());
    refuse!(
        Usage,
        "the patch does not apply to commit {at}: {reason}",
        "edit that commit's files and save `git diff`, or use: --replace FILE OLD NEW"
    )
}

/// The line endings to give the lines that a patch quotes.
#[derive(Clone, Copy, PartialEq)]
enum Endings {
    AsSaved,
    Lf,
    Crlf,
}

/// The patch with every line ended, clean headers, and nothing after a closing code fence.
fn tidy(patch: &[u8], endings: Endings) -> Vec<u8> {
    let mut lines: Vec<&[u8]> = patch.split(|&byte| byte == b'\n').collect();
    if lines.last().is_some_and(|line| line.is_empty()) {
        lines.pop();
    }
    let (mut tidied, mut in_hunk) = (Vec::new(), false);
    for (number, line) in lines.iter().enumerate() {
        let next = lines.get(number + 1).copied().unwrap_or_default();
        if in_hunk && line.starts_with(b"```") {
            in_hunk = false;
            continue;
        }
        if line.starts_with(b"diff ") || (line.starts_with(b"--- ") && next.starts_with(b"+++ ")) {
            in_hunk = false;
        }
        let is_quoted = in_hunk && matches!(line.first(), Some(b' ' | b'-' | b'+'));
        in_hunk |= line.starts_with(b"@@");
        let bare = line.strip_suffix(b"\r").unwrap_or(line);
        tidied.extend(if is_quoted && endings == Endings::AsSaved { *line } else { bare });
        if is_quoted && endings == Endings::Crlf && !next.starts_with(b"\\") {
            tidied.push(b'\r');
        }
        tidied.push(b'\n');
    }
    tidied
}
