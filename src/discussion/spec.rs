//! Reads a discussion's spec and its checklists into numbered lines. An audit may argue only from
//! these lines, and a hard block must cite one that forbids.

use super::{
    faults::Faults,
    form::{self, unwrap_lines},
    headings::Field,
    language::{Language, checklist},
    markdown::{self, Line, Shape},
    words::{fold, holds, words},
};
use crate::{
    board::{
        ids::{Name, listed},
        pattern::pattern,
    },
    refuse,
};
use anyhow::Result;
use serde::{Deserialize, Serialize};

const PARTS: [Field; 3] = [Field::Problem, Field::Constraints, Field::Done];
const MOST_LINES: usize = 500;
/// A longer line that ends in a colon is a paragraph, and is not repeated before each bullet.
const LEAD_BYTES: usize = 200;
const TEMPLATE: &str = include_str!("briefs/spec.template.md");
const CHECKLIST_TEMPLATE: &str = "- <one thing that an option must not do>\n- <another>";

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

impl Clause {
    /// The heading that it stands under. Those that artel knows are stored in English.
    pub fn part_in(&self, language: Language) -> &str {
        match PARTS.iter().find(|field| field.into_str() == self.part) {
            Some(field) => field.name_in(language),
            None if self.part == Language::English.texts().context => language.texts().context,
            None => &self.part,
        }
    }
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

/// An angle's name as it is typed. It becomes part of a file's name, so spaces turn into hyphens.
pub fn angle_name(word: &str) -> Result<Name> {
    Vec::from_iter(word.split_whitespace()).join("-").parse()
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
            let forbids = matches!(section.field, Some(Field::Constraints | Field::Done));
            let mut part =
                section.field.map_or(Language::English.texts().context, Field::into).to_owned();
            let mut body = unwrap_lines(&section.lines);
            if section.field.is_none() {
                drop_title(&mut body);
            }
            // A bullet is read with the line that introduces it, such as "We must not:".
            let mut lead: Option<Line> = None;
            for line in body {
                let text = without_id(&line.text);
                lead = lead.filter(|lead| line.shape == Shape::Item && line.depth > lead.depth);
                if line.is_heading() {
                    part = text;
                    continue;
                }
                let text = match &lead {
                    Some(lead) => format!("{}: {text}", lead.text.trim_end_matches(':')),
                    None => text,
                };
                if lead.is_none() && forbids && text.len() < LEAD_BYTES && text.ends_with(':') {
                    lead = Some(line);
                }
                let id = format!("S{}", lines.len() + 1);
                lines.push(Clause { id, part: part.clone(), text, forbids });
            }
        }
        check_length(lines.len(), &mut faults);
        faults.finish("spec", TEMPLATE)?;
        Ok(Spec { text: markdown::unwrapped(text), lines })
    }

    /// The language of its headings.
    pub fn language(&self) -> Language {
        let sections = form::sections(&self.text, &PARTS);
        let constraints = sections.iter().find(|it| it.field == Some(Field::Constraints));
        match constraints.is_some_and(|it| holds(&it.heading.text, "ràng buộc")) {
            true => Language::Vietnamese,
            false => Language::English,
        }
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
    let is_title = |line: &Line| words(&line.text).len() <= 12 && !line.text.ends_with(['.', ':']);
    lines.drain(..lines.iter().take_while(|line| plain(line) && is_title(line)).count());
}

impl Angle {
    /// The angle whose checklist ships with artel under this name.
    pub fn built_in(name: Name, language: Language) -> Result<Angle> {
        let Some(checklist) = checklist(name.as_str(), language) else {
            let known = Language::ALL.map(|it| listed(it.texts().checklists.map(|(name, _)| name)));
            let known = known.join(", or ");
            refuse!(
                Usage,
                "no checklist for \"{name}\" is built in, only for {known}",
                "in a discussion, give your own: --angle NAME=FILE"
            );
        };
        Angle::read(name, checklist)
    }

    /// Whether a word means this angle: in any case, without accents, or in the other language.
    pub fn is_called(&self, word: &str) -> bool {
        let [ours, theirs] =
            [self.name.as_str(), word].map(|it| checklist(it, Language::Vietnamese));
        fold(self.name.as_str()) == fold(word) || (ours.is_some() && ours == theirs)
    }

    pub fn read(name: Name, checklist: &str) -> Result<Angle> {
        let is_item = |line: &Line| line.shape == Shape::Item;
        let mut body = markdown::read(&markdown::unwrapped(checklist), is_item);
        if body.iter().any(is_item) {
            drop_title(&mut body);
        }
        body.retain(|line| !line.is_heading());
        let mut entries = form::entries(&body);
        // A bullet is read with the line that introduces it, such as "Never these:".
        let mut lead = String::new();
        entries.retain_mut(|entry| {
            let is_lead = !is_item(entry) && entry.text.ends_with(':');
            if is_lead {
                lead = format!("{} ", entry.text);
            } else {
                entry.text = format!("{lead}{}", without_id(&entry.text));
            }
            !is_lead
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
            text: entry.text.clone(),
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
