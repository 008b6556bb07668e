//! Masks secrets in test names and output. A test's name can quote a secret, and names are
//! published on the board. Every value from the environment, or from a file that was copied into
//! the lab (the tests' scratch worktree), is treated as a possible secret.

use crate::board::pattern::pattern;
use aho_corasick::{AhoCorasick, Match};
use anyhow::Result;
use std::{
    collections::BTreeSet,
    env, fs,
    path::{Path, PathBuf},
};

const MASK: &str = "***";
/// A shorter value is left alone, since it is in too many words.
const SHORTEST: usize = 4;
/// A shorter value is masked only where it is not part of a longer word.
const SHORTEST_IN_A_WORD: usize = 8;
/// A larger file is data, and not a list of settings.
const LARGEST_FILE: u64 = 1 << 20;

/// Values that every project has, and that would spoil the names of its tests.
const PLAIN_VALUES: &[&str] =
    &["true", "false", "none", "null", "test", "tests", "debug", "info", "error", "main", "local"];

/// The values to mask.
pub struct Secrets(AhoCorasick);

impl Secrets {
    /// The values of our own environment, and those in `files`.
    pub fn of(files: &[PathBuf]) -> Result<Secrets> {
        let is_small = |file: &&PathBuf| {
            file.metadata().is_ok_and(|it| it.is_file() && it.len() <= LARGEST_FILE)
        };
        let texts = files.iter().filter(is_small).filter_map(|file| fs::read(file).ok());
        let texts: Vec<String> =
            texts.map(|bytes| String::from_utf8_lossy(&bytes).into()).collect();
        let is_public = pattern!(r"^(USER|LOGNAME|LANG|LC_.*|TERM.*|EDITOR|PAGER|ARTEL_.*)$");
        let variables =
            env::vars_os().filter(|(key, _)| !is_public.is_match(&key.to_string_lossy()));
        let values: Vec<String> =
            variables.map(|(_, value)| value.to_string_lossy().into()).collect();
        Secrets::among(
            values.iter().map(String::as_str).chain(texts.iter().flat_map(|it| values_in(it))),
        )
    }

    fn among<'a>(values: impl Iterator<Item = &'a str>) -> Result<Secrets> {
        let is_worth_masking = |value: &&str| {
            let is_place = value.starts_with('/') && Path::new(value).exists();
            value.len() >= SHORTEST
                && value.contains(char::is_alphanumeric)
                && !is_place
                && !PLAIN_VALUES.iter().any(|plain| plain.eq_ignore_ascii_case(value))
        };
        let parts =
            values.flat_map(str::lines).flat_map(parts_of).map(str::trim).filter(is_worth_masking);
        // Go puts underscores for the spaces in a test's name.
        let spellings: BTreeSet<String> =
            parts.flat_map(|it| [it.into(), it.replace(' ', "_")]).collect();
        Ok(Secrets(AhoCorasick::new(spellings)?))
    }

    /// Replaces each secret in `text`, and the password of any URL, with `***`.
    pub fn mask(&self, text: &str) -> String {
        let is_wordy = |side: Option<char>| side.is_some_and(char::is_alphanumeric);
        let counts = |found: &Match| {
            let (before, after) = (&text[..found.start()], &text[found.end()..]);
            found.len() >= SHORTEST_IN_A_WORD
                || !(is_wordy(before.chars().next_back()) || is_wordy(after.chars().next()))
        };
        let values = self.0.find_overlapping_iter(text).filter(counts).map(|found| found.range());
        let passwords = url_passwords(text).map(|found| found.range());
        let mut ranges: Vec<_> = values.chain(passwords).collect();
        ranges.sort_by_key(|range| range.start);
        let (mut masked, mut done) = (String::new(), 0);
        for range in ranges {
            if range.start >= done {
                masked += &text[done..range.start];
                masked += MASK;
            }
            done = done.max(range.end);
        }
        masked + &text[done..]
    }
}

/// Extracts the values from a settings file in any common format: what follows a key, quoted text
/// that is not a key, whole lines without a key (as in a private key), and the cells of a table
/// below its header.
fn values_in(text: &str) -> impl Iterator<Item = &str> {
    let setting = pattern!(r#"^(?:export +|- )?["']?[\w.-]+["']? *(?:=|: ) *(.*)$"#);
    let quoted = pattern!(r#""((?:[^"\\]|\\.)*)"( *:)?|'([^']*)'( *:)?|>([^<>]+)<"#);
    let lines = text.trim_start_matches('\u{feff}').split(['\r', '\n']).map(str::trim);
    lines.filter(|line| !line.is_empty()).enumerate().flat_map(move |(nth, line)| {
        let after_key = setting.captures(line).and_then(|found| found.get(1));
        let value = after_key.map_or(line, |it| it.as_str());
        let row = if nth > 0 && after_key.is_none() { line } else { "" };
        let no_keys =
            quoted.captures_iter(line).filter(|found| found.get(2).or(found.get(4)).is_none());
        let in_quotes = no_keys.filter_map(|found| found.iter().skip(1).flatten().next());
        let uncommented = value.split(" #").next().unwrap_or(value);
        // Padding makes a line of base64 look like a key with no value.
        let padded = line.ends_with('=').then_some(line);
        [value, uncommented]
            .into_iter()
            .chain(padded)
            .chain(row.split([',', ';', '\t']))
            .chain(in_quotes.map(|it| it.as_str()))
    })
}

/// A value, and the parts of it that a program may print alone: a URL's password, and each value of a
/// query or a connection string.
fn parts_of(value: &str) -> impl Iterator<Item = &str> {
    let fields =
        pattern!(r"(?i)(?:pass|pwd|secret|token|key|sig)\w*[= ]([^;&\s]+)").captures_iter(value);
    let parts = url_passwords(value).chain(fields.filter_map(|found| found.get(1)));
    [value].into_iter().chain(parts.map(|part| part.as_str()))
}

fn url_passwords(text: &str) -> impl Iterator<Item = regex::Match<'_>> {
    pattern!(r"://[^\s/:@]*:([^\s/]+)@").captures_iter(text).filter_map(|found| found.get(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn masked(file: &str, text: &str) -> String {
        Secrets::among(values_in(file)).unwrap().mask(text)
    }

    #[test]
    fn a_value_is_found_in_each_form_of_file() {
        for file in [
            "KEY=s3cr3t-value",
            "\u{feff}# Settings\r\n\r\nexport KEY = \"s3cr3t-value\" # made up\r\n",
            "\u{feff}DB=s3cr3t-value",
            "KEY=s3cr3t-value # made up",
            "db:\n  password: s3cr3t-value\n",
            r#"{"user":"app","password":"s3cr3t-value"}"#,
            "[db]\npassword = 's3cr3t-value'",
            "<password>s3cr3t-value</password>",
            "s3cr3t-value\n",
            "db:\r  password: s3cr3t-value\r",
            "\nuser,password\r\napp,s3cr3t-value\r\n",
            "user;password\napp;s3cr3t-value",
            "user\tpassword\napp\ts3cr3t-value",
            "URL=postgres://app:s3cr3t-value@db.invalid/app",
            "DSN=Server=db;Password=s3cr3t-value;Port=1",
            "machine db.invalid login app password s3cr3t-value",
        ] {
            assert_eq!(masked(file, "test_password[s3cr3t-value]"), "test_password[***]", "{file}");
        }
    }

    #[test]
    fn values_that_overlap_leave_no_part_of_either() {
        assert_eq!(
            masked("A=one-two-three\nB=three-four-five", "x one-two-three-four-five"),
            "x ***"
        );
        assert_eq!(masked("A=open sesame now", "TestDoor/open_sesame_now"), "TestDoor/***");
        assert_eq!(masked("", "uses redis://:unknown@host"), "uses redis://:***@host");
    }

    #[test]
    fn a_hash_may_be_part_of_a_value_and_only_a_table_is_split_at_commas() {
        assert_eq!(masked("DB=open #sesame", "door open #sesame"), "door ***");
        assert_eq!(masked("A=1\nSHOPS=north,south", "test_south"), "test_south");
    }

    #[test]
    fn short_and_plain_values_spoil_no_names() {
        let file = "PIN=4711\nMODE=test\nON=1\nDIR=/dev\nNAME=shop";
        let name = "test_workshop.py::test_1 /dev/x pin 4711";
        assert_eq!(masked(file, name), "test_workshop.py::test_1 /dev/x pin ***");
    }
}
