//! Reads and checks the fields of one finding in an audit: its score, its hard block, its reasons
//! and its fixes.

use super::{
    cite,
    faults::Faults,
    form,
    markdown::Line,
    spec::{Angle, Clause},
    state::Discussion,
    words::{excerpt, fold, words},
};
use crate::board::{ids::listed, pattern::pattern};

/// The most reasons, and the most fixes, in one finding.
const MOST: usize = 3;
/// The longest reason or fix. A longer reason makes several points, and a longer fix is a rewrite.
const ENTRY_CHARS: usize = 800;

/// What an audit is checked against, and the faults that have been found in it so far.
pub(super) struct Reader<'a> {
    pub discussion: &'a Discussion,
    pub angle: &'a Angle,
    /// The lines that this audit may cite: those of the spec and of its angle's checklist.
    pub lines: Vec<&'a Clause>,
    pub faults: Faults,
}

impl Reader<'_> {
    pub fn score(&mut self, line: &Line) -> u8 {
        let number = pattern!(r"^[^\w-]*(\d+)(?:[.,]0+\b)?( ?(?:/|out of|of|trên) ?10\b)?(.*)$");
        let spoils =
            pattern!(r"^([.,]\d|%| ?(/|out of|trên|-|–|to|or) ?\d+\b\W*$| ?(/|out of) ?\d)");
        let score = number.captures(&line.text).filter(|parts| !spoils.is_match(&parts[3]));
        score.and_then(|parts| parts[1].parse().ok()).filter(|score| *score <= 10).unwrap_or_else(
            || {
                self.faults.form(
                    line.number,
                    format!(
                        "{} is not a score; give one whole number from 0 to 10",
                        excerpt(&line.text)
                    ),
                );
                0
            },
        )
    }

    /// Reads the "Hard block" field, and returns the ids of the forbidding lines on which a "yes"
    /// rests.
    pub fn blocked_by(&mut self, verdict: &[Line], reasons: &[Line]) -> Vec<String> {
        let Some(at) = verdict.first().map(|line| line.number) else { return Vec::new() };
        let text = form::joined(verdict);
        let folded = fold(&text);
        let is_undecided = pattern!("^(yes (or )?no|co (hoac |hay )?khong)( |$)").is_match(&folded)
            && !pattern!(r"^\W*\w+\W*[,:(—–-]").is_match(&text);
        match folded.split(' ').next() {
            Some("no" | "none" | "false" | "khong") => return Vec::new(),
            Some("yes" | "true" | "co") if !is_undecided => {}
            _ => {
                self.faults
                    .form(at, format!("\"Hard block\" is yes or no, not {}", excerpt(&text)));
                return Vec::new();
            }
        }
        // If the field cites lines itself, those count. A bare "yes" rests on what the reasons
        // cite.
        let mut cited = cite::cited(&text, &self.lines);
        if cited.is_empty() && cite::ids(&text).is_empty() {
            cited =
                reasons.iter().flat_map(|reason| cite::cited(&reason.text, &self.lines)).collect();
        }
        let forbidding = self.lines.iter().filter(|line| line.forbids);
        let grounds: Vec<String> = forbidding
            .clone()
            .filter(|line| cited.contains(line))
            .map(|line| line.id.clone())
            .collect();
        if grounds.is_empty() {
            let ids = listed(forbidding.map(|line| &line.id));
            self.faults.rule(at, format!("a hard block must cite a forbidding line that the option breaks ({ids}); if it breaks none, say no and lower the score"));
        }
        grounds
    }

    /// Records a fault if there are too many entries or one is too long, and returns those worth
    /// checking further.
    pub fn limit_entries(&mut self, mut entries: Vec<Line>, what: &str) -> Vec<Line> {
        let introduces_list =
            entries.len() > 1 && entries[0].depth == 0 && entries[0].text.ends_with(':');
        entries.drain(..usize::from(introduces_list));
        entries.retain(|entry| !entry.is_heading());
        if let Some(extra) = entries.get(MOST) {
            let count = entries.len();
            self.faults.rule(
                extra.number,
                format!("there are {count} {what}; keep the {MOST} that matter most"),
            );
        }
        entries.retain(|entry| {
            let fits = entry.text.chars().count() <= ENTRY_CHARS;
            if !fits {
                self.faults.rule(
                    entry.number,
                    format!(
                        "keep each of the {what} to one point, in up to {ENTRY_CHARS} characters"
                    ),
                );
            }
            fits
        });
        entries.truncate(4 * MOST);
        entries
    }

    pub fn check_reason(&mut self, reason: &Line) {
        let (at, text, ids) = (reason.number, excerpt(&reason.text), cite::ids(&reason.text));
        if cite::cited(&reason.text, &self.lines).is_empty() {
            let (spec, list) = (self.discussion.spec.lines.len(), self.angle.lines.len());
            let what = ids
                .first()
                .map_or("cites nothing".into(), |id| format!("cites {id}, which does not exist"));
            self.faults.rule(at, format!("the reason {text} {what}; name a line (S1 to S{spec}, C1 to C{list}) or quote it"));
        } else if words(&reason.text).len() <= ids.len() {
            self.faults.rule(
                at,
                format!("the reason {text} only names a line; say what the option does about it"),
            );
        }
        if let Some(code) = self.discussion.code().filter(|code| !code.is_cited_in(&reason.text)) {
            let example = code.files.keys().next().map_or("FILE", String::as_str);
            self.faults.rule(at, format!("the reason {text} points at no line of the change; give a file and a line that the brief shows, as {example}:1"));
        }
    }
}
