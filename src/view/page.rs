//! `Page` collects the text of a reply, for stdout and for stderr. It escapes control characters,
//! so that text from a task or a test cannot send commands to the terminal.

use crate::board::ids::{is_invisible, one_line};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, io::Write};

/// Results for stdout, and hints for stderr.
#[derive(Default)]
pub struct Page {
    out: String,
    err: String,
    /// The tone of each line that has one, by the offset in `out` at which the line begins.
    tones: BTreeMap<usize, Tone>,
}

/// What kind of line it is, for a view that has colour. Printed text has none.
#[derive(Clone, Copy, Debug, Default)]
pub(super) enum Tone {
    #[default]
    Plain,
    Heading,
    Survivor,
    /// A line of a diff that no test is known to guard.
    Unguarded,
    Removed,
    Added,
}

impl Tone {
    /// The tone of one line of a unified diff.
    pub fn of_diff(line: &str) -> Tone {
        match line.chars().next() {
            Some('-') => Tone::Removed,
            Some('+') => Tone::Added,
            _ => Tone::Plain,
        }
    }
}

impl Page {
    /// Sets the tone of the next line for stdout.
    pub(super) fn tone(&mut self, tone: Tone) -> &mut Page {
        self.tones.insert(self.out.len(), tone);
        self
    }

    /// The lines for stdout, each with its tone.
    pub(super) fn lines(&self) -> impl Iterator<Item = (&str, Tone)> {
        self.out.split_terminator('\n').scan(0, |offset, line| {
            let tone = self.tones.get(offset).copied().unwrap_or_default();
            *offset += line.len() + 1;
            Some((line, tone))
        })
    }

    /// Adds exactly one line. Line breaks and control characters in `text` are escaped.
    pub fn line(&mut self, text: impl AsRef<str>) {
        self.out += one_line(text.as_ref()).trim_end();
        self.out.push('\n');
    }

    /// Adds a user's or a program's text, indented so that no line can be mistaken for artel's own.
    pub fn block(&mut self, text: &str) {
        text.lines().for_each(|line| self.line(format!("    {}", line.replace('\t', "    "))));
    }

    /// Adds a file's text, byte for byte. Its format must itself escape control characters, as YAML
    /// does.
    pub fn verbatim(&mut self, text: &str) {
        self.out += text;
    }

    /// Rows with their columns lined up. The last column is not padded.
    pub fn table<const N: usize>(&mut self, rows: &[[String; N]]) {
        let widths: [usize; N] = std::array::from_fn(|column| {
            rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
        });
        for row in rows {
            let cells = row.iter().zip(widths).enumerate().filter(|(_, (_, width))| *width > 0);
            self.line(
                cells
                    .map(|(column, (cell, width))| {
                        format!("{cell:0$}  ", if column + 1 < N { width } else { 0 })
                    })
                    .collect::<String>(),
            );
        }
    }

    pub fn omitted(&mut self, count: usize) {
        if count > 0 {
            self.line(format!("… and {count} more (--all)"));
        }
    }

    pub fn hint(&mut self, text: impl AsRef<str>) {
        self.stderr_line("hint", text.as_ref());
    }

    pub fn warn(&mut self, text: impl AsRef<str>) {
        self.stderr_line("warning", text.as_ref());
    }

    pub(super) fn error(&mut self, text: &str) {
        self.stderr_line("error", text);
    }

    fn stderr_line(&mut self, label: &str, text: &str) {
        let lines: Vec<String> =
            text.lines().map(|line| one_line(&line.replace('\t', "    "))).collect();
        self.err += &format!("{label}: {}\n", lines.join("\n    "));
    }

    pub(super) fn printed(self, code: u8) -> Printed {
        Printed { out: self.out, err: self.err, code }
    }
}

/// What a command writes, and its exit code.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Printed {
    pub out: String,
    pub err: String,
    pub code: u8,
}

impl Printed {
    /// Writes to stdout and stderr. A closed pipe, as after `| head`, is not an error.
    pub fn emit(&self) {
        let mut stdout = std::io::stdout().lock();
        stdout.write_all(self.out.as_bytes()).and_then(|()| stdout.flush()).ok();
        std::io::stderr().write_all(self.err.as_bytes()).ok();
    }
}

/// Escapes the control and invisible characters that serde_json leaves as they are. It escapes only
/// the first 32 itself.
pub(super) fn safe_json(json: String) -> String {
    if (json.is_ascii() && !json.contains('\x7f')) || !json.contains(is_invisible) {
        return json;
    }
    json.chars()
        .map(|c| if is_invisible(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() })
        .collect()
}
