//! The types for names and ids. Each is validated once, when it is parsed, and is then safe in a
//! ref, a path and a commit trailer.

use crate::{refuse, text_type};
use anyhow::{Error, Result};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::{collections::BTreeSet, fmt, str::FromStr};
use unicode_normalization::UnicodeNormalization;

/// A task's number on its board.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TaskId(pub u32);

impl FromStr for TaskId {
    type Err = Error;
    fn from_str(text: &str) -> Result<Self> {
        match text.trim_start_matches('#').parse() {
            Ok(number) => Ok(TaskId(number)),
            Err(_) => {
                refuse!(Usage, "{text:?} is not a task id", "ids are numbers: git artel list")
            }
        }
    }
}

impl fmt::Display for TaskId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The name of a session or a counter: one component of a ref and of a path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Name(String);
text_type!(Name);

impl Name {
    const MAX_BYTES: usize = 100;

    pub fn owner() -> Name {
        Name("owner".into())
    }

    /// The name of an agent that has not joined, and so is neither a member nor the owner.
    pub fn guest() -> Name {
        Name("guest".into())
    }

    /// The sender of the mail that rules write.
    pub fn board() -> Name {
        Name("board".into())
    }

    pub fn is_owner(&self) -> bool {
        self.0 == "owner"
    }
}

impl FromStr for Name {
    type Err = Error;
    fn from_str(text: &str) -> Result<Self> {
        let name: String = text.nfc().collect();
        let allowed = |c: char| match c.is_ascii() {
            true => c.is_ascii_alphanumeric() || "-_.".contains(c),
            false => !c.is_whitespace() && !is_invisible(c),
        };
        let fits_a_ref = !name.starts_with(['-', '.'])
            && !name.ends_with('.')
            && !name.ends_with(".lock")
            && !name.contains("..");
        if name.is_empty()
            || name.len() > Self::MAX_BYTES
            || !name.chars().all(allowed)
            || !fits_a_ref
        {
            let most = Self::MAX_BYTES;
            refuse!(
                Usage,
                "{text:?} cannot be a name",
                "use up to {most} bytes of letters, digits, '-' and '_', such as exec-1"
            );
        }
        Ok(Name(name))
    }
}

/// Whether a character steers a terminal or reorders the text around it.
pub fn is_invisible(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}

/// Text as one line that is safe in a terminal, a commit subject and a trailer.
pub fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for c in text.chars() {
        match is_invisible(c) {
            true => line.extend(c.escape_default()),
            false => line.push(c),
        }
    }
    line
}

/// The full id of a git object, in hex.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Oid(String);
text_type!(Oid);

impl Oid {
    pub fn of_bytes(hash: &[u8]) -> Oid {
        // Several times faster than `hex::encode`, and a long list asks for thousands.
        let mut digits = vec![0; hash.len() * 2];
        hex::encode_to_slice(hash, &mut digits).expect("two digits for a byte");
        Oid(String::from_utf8(digits).expect("digits are text"))
    }

    pub fn short(&self) -> &str {
        &self.0[..10]
    }

    /// Whether this is the all-zero id, by which git tells a hook "no object".
    pub fn is_zero(&self) -> bool {
        self.0.bytes().all(|digit| digit == b'0')
    }
}

impl FromStr for Oid {
    type Err = Error;
    fn from_str(text: &str) -> Result<Self> {
        let is_hex = text.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'));
        anyhow::ensure!(is_hex && matches!(text.len(), 40 | 64), "{text:?} is not an object id");
        Ok(Oid(text.into()))
    }
}

/// Identifies a break by what it does and not by where, so that a waiver outlives rework.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct BreakId(pub String);

impl BreakId {
    /// The known id that this is, or is the beginning of. If there is none it stays as it is, for the
    /// caller to refuse.
    pub fn completed<'a>(&self, known: impl Iterator<Item = &'a BreakId>) -> Result<BreakId> {
        let matches =
            BTreeSet::from_iter(known.filter(|id| !self.0.is_empty() && id.0.starts_with(&self.0)));
        if matches.len() > 1 && !matches.contains(self) {
            let matches = listed(matches);
            refuse!(Usage, "{self} is the beginning of several ids: {matches}", "give more of it");
        }
        Ok(matches.first().copied().unwrap_or(self).clone())
    }
}

impl fmt::Display for BreakId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// Items joined by commas, for messages.
pub fn listed<T: fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 10;
    let mut items = items.into_iter();
    let shown: Vec<String> = items.by_ref().take(SHOWN).map(|item| item.to_string()).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_in_any_script_are_kept_in_one_unicode_form() {
        for name in ["исполнитель", "観察者", "🦀", "exec-1.b"] {
            assert_eq!(name.parse::<Name>().unwrap().as_str(), name);
        }
        assert_eq!("Vie\u{323}\u{302}t".parse::<Name>().unwrap().as_str(), "Việt");
    }

    #[test]
    fn names_that_would_escape_a_ref_a_path_or_a_command_are_refused() {
        let long = "x".repeat(101);
        for name in [
            "",
            "a/b",
            "a..b",
            "-x",
            ".x",
            "x.",
            "x.lock",
            "a b",
            "$(x)",
            "a\nb",
            "a\u{202e}",
            &long,
        ] {
            assert!(name.parse::<Name>().is_err(), "{name:?}");
        }
    }

    #[test]
    fn one_line_shows_what_a_terminal_would_obey() {
        assert_eq!(one_line("a\nb\x1b[2J Việt"), "a\\nb\\u{1b}[2J Việt");
    }

    #[test]
    fn the_beginning_of_a_break_id_is_enough_unless_two_share_it() {
        let known = ["ab12", "ab34", "ab34", "cd56"].map(|id| BreakId(id.into()));
        let completed = |word: &str| BreakId(word.into()).completed(known.iter());
        for (word, id) in [("c", "cd56"), ("ab3", "ab34"), ("ab12", "ab12"), ("56", "56"), ("", "")]
        {
            assert_eq!(completed(word).unwrap().0, id);
        }
        assert!(completed("ab").unwrap_err().to_string().ends_with("several ids: ab12, ab34"));
    }

    #[test]
    fn a_long_list_says_how_many_are_left() {
        assert_eq!(listed(1..=2), "1, 2");
        assert_eq!(listed(1..=12), "1, 2, 3, 4, 5, 6, 7, 8, 9, 10 and 2 more");
    }
}
