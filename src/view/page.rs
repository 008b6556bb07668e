//! Text on its way to a terminal. Nothing that passes through here can steer one.

use crate::board::ids::{is_invisible, one_line};
use serde::{Deserialize, Serialize};
use std::io::Write;

/// Results for stdout, and hints for stderr.
#[derive(Default)]
pub struct Page {
    out: String,
    err: String,
}

impl Page {
    /// Exactly one line, whatever the text holds.
    pub fn line(&mut self, text: impl AsRef<str>) {
        self.out += one_line(text.as_ref()).trim_end();
        self.out.push('\n');
    }

    /// Many lines of someone's text, indented so that none can pose as ours.
    pub fn block(&mut self, text: &str) {
        text.lines().for_each(|line| self.line(format!("    {}", line.replace('\t', "    "))));
    }

    /// A file's text, byte for byte. Its format must itself escape control characters, as YAML does.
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
        self.aside("hint", text.as_ref());
    }

    pub fn warn(&mut self, text: impl AsRef<str>) {
        self.aside("warning", text.as_ref());
    }

    pub(super) fn error(&mut self, text: &str) {
        self.aside("error", text);
    }

    fn aside(&mut self, label: &str, text: &str) {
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
    /// A reader that has gone away, as `head` does, is no error.
    pub fn emit(&self) {
        let mut stdout = std::io::stdout().lock();
        stdout.write_all(self.out.as_bytes()).and_then(|()| stdout.flush()).ok();
        std::io::stderr().write_all(self.err.as_bytes()).ok();
    }
}

/// JSON escapes only the first 32 control characters by itself.
pub(super) fn safe_json(json: String) -> String {
    if (json.is_ascii() && !json.contains('\x7f')) || !json.contains(is_invisible) {
        return json;
    }
    json.chars()
        .map(|c| if is_invisible(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() })
        .collect()
}
