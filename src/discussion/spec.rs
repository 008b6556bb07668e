//! Reads a discussion's spec and its checklists into numbered lines. An audit may argue only from
//! these lines, and a hard block must cite one that forbids.

use super::{
    faults::Faults,
    form::{self, unwrap_lines},
    headings::Field,
    markdown::{self, Line, Shape},
    words::words,
};
use crate::{
    board::{ids::Name, pattern::pattern},
    refuse,
};
use anyhow::Result;
use serde::{Deserialize, Serialize};

const PARTS: [Field; 3] = [Field::Problem, Field::Constraints, Field::Done];
const MOST_LINES: usize = 500;
const TEMPLATE: &str = include_str!("briefs/spec.template.md");
const CHECKLIST_TEMPLATE: &str = "- <one thing that an option must not do>\n- <another>";

/// The checklists that ship, by angle.
pub const BUILT_IN: [(&str, &str); 3] = [
    ("security", include_str!("checklists/security.md")),
    ("cost", include_str!("checklists/cost.md")),
    ("operations", include_str!("checklists/operations.md")),
];

/// A line that can be cited.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Clause {
    pub id: String,
    /// The heading that it stands under; none in a checklist.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub part: String,
    pub text: String,
    /// Whether it can carry a hard block.
    pub forbids: bool,
}

impl std::fmt::Display for Clause {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.id, self.text)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spec {
    pub text: String,
    pub lines: Vec<Clause>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Angle {
    pub name: Name,
    pub lines: Vec<Clause>,
}

/// Whether a line describes the problem, or states what a solution must do.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Problem,
    Requirement,
}

/// Whether a line forbids something. In the description of the problem, a bare "never" only reports
/// a symptom, as in "the import never ends".
fn forbids(text: &str, purpose: Purpose) -> bool {
    pattern!(r"(?i)\b(must not|mustn['’]t|must never)\b").is_match(text)
        || (purpose == Purpose::Requirement
            && pattern!(r"(?i)\b(never|không được|khong duoc)\b").is_match(text))
}

/// Removes a leading id such as `S3:`, which the author may have copied from an earlier listing.
fn without_id(text: &str) -> String {
    pattern!(r"^[SC]\d+[:.)] +").replace(text, "").into()
}

impl Spec {
    pub fn read(text: &str) -> Result<Spec> {
        let (sections, mut faults) = (form::sections(text, &PARTS), Faults::default());
        PARTS.iter().for_each(|part| _ = form::required(&sections, *part, None, &mut faults));
        let mut lines: Vec<Clause> = Vec::new();
        for section in &sections {
            let purpose = match section.field {
                None | Some(Field::Problem) => Purpose::Problem,
                Some(_) => Purpose::Requirement,
            };
            let mut part = section.field.map_or("Context", Field::into).to_owned();
            let mut body = unwrap_lines(&section.lines);
            if section.field.is_none() {
                drop_title(&mut body);
            }
            // "We must not:" forbids each bullet under it.
            let mut lead: Option<Line> = None;
            for line in body {
                let text = without_id(&line.text);
                let says_so = line.shape != Shape::Code && forbids(&text, purpose);
                lead = lead.filter(|lead| line.shape == Shape::Item && line.depth > lead.depth);
                if line.is_heading() && !says_so {
                    part = text;
                    continue;
                }
                let (id, forbids) = (format!("S{}", lines.len() + 1), says_so || lead.is_some());
                let text = match &lead {
                    Some(lead) => format!("{}: {text}", lead.text.trim_end_matches(':')),
                    None => text,
                };
                if lead.is_none()
                    && says_so
                    && text.len() < 200
                    && (line.is_heading() || text.ends_with(':'))
                {
                    lead = Some(line);
                }
                lines.push(Clause { id, part: part.clone(), text, forbids });
            }
        }
        check_length(lines.len(), &mut faults);
        faults.finish("spec", TEMPLATE)?;
        Ok(Spec { text: markdown::unwrapped(text), lines })
    }

    /// Makes the lines with these ids forbid.
    pub fn forbid(&mut self, ids: &[String]) -> Result<()> {
        let count = self.lines.len();
        for id in ids {
            match self.lines.iter_mut().find(|line| line.id.eq_ignore_ascii_case(id.trim())) {
                Some(line) => line.forbids = true,
                None => refuse!(
                    Usage,
                    "the spec has no line {id:?} to forbid",
                    "its lines are S1 to S{count}, and every line of a checklist forbids already"
                ),
            }
        }
        Ok(())
    }
}

/// A few plain words above everything else are a title.
fn drop_title(lines: &mut Vec<Line>) {
    let plain = |line: &&Line| matches!(line.shape, Shape::Text | Shape::Bold);
    let is_title = |line: &Line| {
        words(&line.text).len() <= 12
            && !line.text.ends_with('.')
            && !forbids(&line.text, Purpose::Requirement)
    };
    lines.drain(..lines.iter().take_while(|line| plain(line) && is_title(line)).count());
}

impl Angle {
    pub fn read(name: Name, checklist: &str) -> Result<Angle> {
        let is_item = |line: &Line| line.shape == Shape::Item;
        let mut body = markdown::read(&markdown::unwrapped(checklist), is_item);
        if body.iter().any(is_item) {
            drop_title(&mut body);
        }
        body.retain(|line| !line.is_heading());
        let mut entries = form::entries(&body);
        entries.retain(|entry| {
            is_item(entry)
                || !entry.text.ends_with(':')
                || forbids(&entry.text, Purpose::Requirement)
        });
        let mut faults = Faults::default();
        if entries.is_empty() {
            faults.form(None, "it has no lines");
        }
        check_length(entries.len(), &mut faults);
        faults.finish(&format!("checklist for {name}"), CHECKLIST_TEMPLATE)?;
        let clause = |(entry, number): (&Line, usize)| Clause {
            id: format!("C{number}"),
            part: String::new(),
            text: without_id(&entry.text),
            forbids: true,
        };
        Ok(Angle { name, lines: entries.iter().zip(1..).map(clause).collect() })
    }
}

fn check_length(lines: usize, faults: &mut Faults) {
    if lines > MOST_LINES {
        faults.form(None, format!("it has {lines} lines, and the limit is {MOST_LINES}"));
    }
}
