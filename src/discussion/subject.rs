//! The subject of a second opinion: the one design, or change to the code, that a discussion audits
//! in place of candidates.

use super::{language::Language, markdown};
use crate::{
    board::{
        ids::{Oid, TaskId},
        limits,
        pattern::pattern,
    },
    refuse,
};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Subject {
    /// The design; or, for code, the task and any note on the revision.
    pub text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<Code>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Code {
    pub task: Option<TaskId>,
    pub commit: Oid,
    /// `None` for a root commit.
    pub base: Option<Oid>,
    /// The diff, each line after its number in the new file.
    pub listing: String,
    /// The last line that the listing shows of each file.
    pub files: BTreeMap<String, usize>,
}

impl Subject {
    pub fn design(text: &str) -> Result<Subject> {
        let text = markdown::unwrapped(text);
        limits::DESIGN.filled(&text)?;
        Ok(Subject { text, code: None })
    }

    /// A description of the subject in one line.
    pub fn title(&self) -> String {
        let first = self.text.lines().next().unwrap_or_default().trim_start_matches(['#', ' ']);
        match &self.code {
            None => first.into(),
            Some(Code { task: Some(task), commit, .. }) => {
                format!("task {task}, at {}", commit.short())
            }
            Some(code) => format!("commit {}", code.commit.short()),
        }
    }

    pub fn markdown(&self, language: Language) -> String {
        let words = (!self.text.trim().is_empty()).then(|| markdown::fenced(&self.text));
        let code = self.code.as_ref().map(|code| {
            format!("{}\n\n{}", language.texts().the_change, markdown::fenced(&code.listing))
        });
        Vec::from_iter(words.into_iter().chain(code)).join("\n")
    }
}

impl Code {
    /// `patch` is git's unified diff from `base` to `commit`.
    pub fn of(task: Option<TaskId>, commit: Oid, base: Option<Oid>, patch: &str) -> Result<Code> {
        limits::CHANGE.fits(patch.len())?;
        let (mut listing, mut files) = (String::new(), BTreeMap::new());
        let (mut path, mut next, mut in_hunk) = (String::new(), 0, false);
        for line in patch.lines() {
            if let Some(hunk) = pattern!(r"^@@ -\S+ \+(\d+)").captures(line) {
                listing += &if in_hunk { "  …\n".into() } else { format!("\n=== {path}\n") };
                (next, in_hunk) = (hunk[1].parse()?, true);
            } else if line.starts_with("diff --git ") {
                in_hunk = false;
            } else if !in_hunk {
                if let Some(header) =
                    pattern!(r#"^(?:--- "?a|\+\+\+ "?b)/(.*?)"?\t?$"#).captures(line)
                {
                    path = header[1].into();
                } else if line.starts_with("Binary files ") || line.starts_with("rename ") {
                    listing += &format!("\n{line}");
                }
            } else {
                let is_new = !line.starts_with(['-', '\\']);
                let number = if is_new { next.to_string() } else { String::new() };
                listing += &format!("{number:>5} {line}\n");
                files.insert(path.clone(), next.max(1));
                next += usize::from(is_new);
            }
        }
        if files.is_empty() && task.is_some() {
            // A task must not get past its audit by changing only binary files or modes.
            listing = patch.into();
        } else if files.is_empty() {
            let commit = commit.short();
            refuse!(Usage, "{commit} changes no line of text", "name a commit that does");
        }
        Ok(Code { task, commit, base, listing: listing.trim_start_matches('\n').into(), files })
    }

    /// Whether a text points into the change: `src/a.rs:12`, `a.rs#L12`, "line 12 of a.rs". A change with no
    /// line of text has nothing to point at.
    pub fn is_cited_in(&self, text: &str) -> bool {
        let number = pattern!(r"(?i)(?:\S:|#L|\bL|\blines? |\bdòng )(\d+)");
        let lines: Vec<usize> =
            number.captures_iter(text).filter_map(|found| found[1].parse().ok()).collect();
        self.files.is_empty()
            || self.files.iter().any(|(path, last)| {
                text.contains(path.rsplit('/').next().unwrap_or(path))
                    && lines.iter().any(|line| (1..=*last).contains(line))
            })
    }
}
