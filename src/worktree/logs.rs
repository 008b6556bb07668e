//! Stores the output of runs, and shortens it for messages. Output can hold secrets, so the logs
//! stay in this clone and are never put on the board.

use super::pool::Pool;
use crate::{
    board::{
        ids::{one_line, sha256},
        pattern::pattern,
    },
    process::file::replace,
};
use anstream::adapter::strip_str;
use anyhow::Result;
use std::{
    fs::{self, File},
    path::PathBuf,
    time::SystemTime,
};

const TAIL_LINES: usize = 15;
/// A compiler gives the place of an error on the lines after it.
const FIRST_ERROR_LINES: usize = 4;
const TAIL_COLUMNS: usize = 300;
/// The oldest logs go when all of them take more.
const LOG_BYTES: u64 = 256 << 20;

pub struct Log {
    pub path: PathBuf,
    /// The digest of the output, which is also the file's name.
    pub sha256: String,
}

impl Pool {
    pub fn keep_log(&self, output: &[u8]) -> Result<Log> {
        let sha256 = sha256(output);
        let path = self.logs().join(format!("{sha256}.log"));
        // Many quick runs print the same, and to replace a file costs a write to the disk.
        if File::open(&path).and_then(|it| it.set_modified(SystemTime::now())).is_err() {
            replace(&path, output)?;
        }
        Ok(Log { path, sha256 })
    }

    pub(super) fn logs(&self) -> PathBuf {
        self.state.join("logs")
    }

    pub(super) fn prune_logs(&self) {
        let entries = fs::read_dir(self.logs()).into_iter().flatten().flatten();
        let about = |entry: fs::DirEntry| {
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len().max(4096), entry.path()))
        };
        let mut logs: Vec<_> = entries.filter_map(about).collect();
        logs.sort();
        let mut total = 0;
        for (_, size, path) in logs.into_iter().rev() {
            total += size;
            if total > LOG_BYTES {
                let _ = fs::remove_file(path);
            }
        }
    }
}

/// The last lines of some output, each passed through `mask`, for a message to the caller.
pub fn tail(output: &str, mask: &dyn Fn(&str) -> String) -> String {
    let mut lines = Vec::from_iter(output.trim_end().lines().rev().take(TAIL_LINES));
    lines.reverse();
    shown(&lines, mask)
}

/// The [`tail`] of an installer's or a compiler's output, after its first error if that came earlier.
/// The first error is usually the cause, and warnings or a stack trace can push it out of the tail.
pub fn first_error_and_tail(output: &str, mask: &dyn Fn(&str) -> String) -> String {
    // A line with `|` is source code that a compiler quotes.
    let error = pattern!(r"^[^|]*(?i:error|fatal)(\[\w+\]| [A-Z]+\d+)?[:\]] ");
    let lines = Vec::from_iter(output.trim_end().lines());
    let (earlier, last) = lines.split_at(lines.len().saturating_sub(TAIL_LINES));
    let first = earlier.iter().position(|line| error.is_match(&without_escapes(line)));
    let lead = match &earlier[first.unwrap_or(earlier.len())..] {
        long if long.len() > FIRST_ERROR_LINES => [&long[..FIRST_ERROR_LINES], &["…"]].concat(),
        short => short.to_vec(),
    };
    shown(&[&lead, last].concat(), mask)
}

fn shown(lines: &[&str], mask: &dyn Fn(&str) -> String) -> String {
    let short = |line: &&str| {
        let plain = mask(&without_escapes(line)).replace('\t', "    ");
        one_line(&plain.chars().take(TAIL_COLUMNS).collect::<String>())
    };
    Vec::from_iter(lines.iter().map(short)).join("\n")
}

/// Removes ANSI escape sequences. `strip_str` alone would drop other control characters too, which
/// are part of what a test printed and which `one_line` makes visible.
fn without_escapes(line: &str) -> String {
    let is_kept = |c: char| c.is_control() && c != '\x1b';
    let parts = line.split(is_kept).zip(line.matches(is_kept).chain([""]));
    parts.map(|(text, control)| format!("{}{control}", strip_str(text))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tail_loses_its_colours_and_shows_other_control_characters() {
        assert_eq!(tail("\x1b[31mré\x1b(B\x1b[m\td\x07\0", &str::to_owned), r"ré    d\u{7}\u{0}");
    }

    #[test]
    fn the_first_error_is_shown_before_a_tail_that_lacks_it() {
        let noise = "warning: unused variable `error`\n7 |     error: Error::new(),\n".repeat(10);
        let end = tail(&noise, &str::to_owned);
        let shown = |output: String| first_error_and_tail(&output, &str::to_owned);
        for error in [
            "error[E0425]: cannot find value `x`",
            "a.c:3:1: fatal error: b.h: No such file",
            "src/a.ts(3,1): error TS2304: Cannot find name 'x'.",
            "[ERROR] A.java:[3,1] cannot find symbol",
            "ModuleNotFoundError: No module named 'x'",
        ] {
            let output = format!("{noise}\x1b[31m{error}\x1b[m\n1\n2\n3\nerror: later\n{noise}");
            assert_eq!(shown(output), format!("{error}\n1\n2\n3\n…\n{end}"));
        }
        assert_eq!(shown(format!("0\nerror: a\n1\n{end}")), format!("error: a\n1\n{end}"));
        assert_eq!(shown(noise), end);
    }
}
