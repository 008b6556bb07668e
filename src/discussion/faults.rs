//! Collects everything that is wrong with a file that a participant hands in. All faults are
//! reported in one refusal, so that the author can fix them in one try.

use crate::board::{pattern::pattern, refusal::Kind};
use anyhow::Result;

const SHOWN: usize = 40;

#[derive(Default)]
pub struct Faults {
    /// Each with its line; `None` concerns the whole file.
    found: Vec<(Option<usize>, String)>,
    breaks_a_rule: bool,
}

impl Faults {
    /// Records a fault of form: something is missing, or cannot be parsed.
    pub fn form(&mut self, line: impl Into<Option<usize>>, text: impl Into<String>) {
        self.found.push((line.into(), text.into()));
    }

    /// Records something that can be parsed, but that a rule of the discussion forbids.
    pub fn rule(&mut self, line: impl Into<Option<usize>>, text: impl Into<String>) {
        self.breaks_a_rule = true;
        self.form(line, text);
    }

    /// Refuses if any fault was recorded. `what` names the kind of file, and the hint shows
    /// `template`.
    pub fn finish(mut self, what: &str, template: &str) -> Result<()> {
        self.found.sort_by_key(|(line, _)| line.unwrap_or(usize::MAX));
        self.found.dedup();
        let mut message = match self.found.len() {
            0 => return Ok(()),
            1 => format!("the {what} has a fault:"),
            count => format!("the {what} has {count} faults:"),
        };
        for (line, text) in self.found.iter().take(SHOWN) {
            let line = line.map(|line| format!("line {line}: ")).unwrap_or_default();
            message += &format!("\n{line}{text}");
        }
        if self.found.len() > SHOWN {
            message += &format!("\n… and {} more", self.found.len() - SHOWN);
        }
        let kind = if self.breaks_a_rule { Kind::Refused } else { Kind::Usage };
        let hint = format!("mend it and hand it in again, in this form:\n{}", template.trim_end());
        Err(kind.because(message, hint))
    }
}

/// Hides the excerpts and scores in a list of faults, so that others can see it while the file is
/// sealed. `None` if `message` is no such list.
pub fn without_quotations(message: &str) -> Option<String> {
    let is_list = pattern!(r"^the \w+ has (a fault|\d+ faults):\n").is_match(message);
    is_list.then(|| pattern!(r"“.*”|\(\d+(, \d+)+\)").replace_all(message, "[sealed]").into())
}
