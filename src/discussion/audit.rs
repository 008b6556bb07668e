//! Reads and checks an audit: the file in which a participant judges every option from one angle (a
//! point of view, like cost). This module splits the file into one block for each option, and
//! `finding_reader` checks the fields of a block.

use super::{
    candidate::{self, mentioned},
    clustering::{Group, resolve},
    faults::Faults,
    finding_reader::Reader,
    form::{self, Section},
    headings::{Field, label},
    markdown,
    spec::Angle,
    state::Discussion,
    words::{excerpt, words},
};
use crate::board::ids::listed;
use anyhow::Result;
use std::collections::BTreeMap;

use super::finding::Finding;

/// The empty form that an auditor fills in.
pub fn template(discussion: &Discussion, angle: &Angle) -> String {
    let language = discussion.spec.language();
    let (texts, reviewing) = (language.texts(), Field::Reviewing.name_in(language));
    let place = if discussion.code().is_some() { texts.place } else { "" };
    let block = texts.finding_template.replace("{place}", place);
    let blocks = (1..=discussion.options())
        .map(|number| format!("\n## {reviewing}: {}\n{block}", candidate::name(number)));
    format!("# {}: {}\n{}", Field::Angle.name_in(language), angle.name, blocks.collect::<String>())
}

/// Parses an audit into its findings, or refuses with a list of all its faults.
pub fn read(text: &str, discussion: &Discussion, angle: &Angle) -> Result<Vec<Finding>> {
    let lines = discussion.spec.lines.iter().chain(&angle.lines).collect();
    let mut reader = Reader { discussion, angle, lines, faults: Faults::default() };
    let sections = reader.sections(text);
    let (mut findings, mut seen) = (Vec::new(), BTreeMap::new());
    for block in sections.chunk_by(|_, next| next.field != Some(Field::Reviewing)) {
        let says_something = block.iter().any(|section| {
            matches!(section.field, Some(Field::Score | Field::HardBlock | Field::Reasons))
        });
        if !says_something {
            continue;
        }
        let start = block.iter().map(|section| section.heading.number).find(|number| *number > 0);
        let finding = reader.finding(block, start);
        for &number in &finding.candidates {
            if let Some(Some(first)) = seen.insert(number, start) {
                let name = candidate::name(number);
                reader.faults.form(start, format!("{name} was reviewed at line {first} already"));
            }
        }
        findings.push(finding);
    }
    let mut faults = reader.faults;
    for number in (1..=discussion.options()).filter(|number| !seen.contains_key(number)) {
        faults.form(None, format!("{} is not reviewed", candidate::name(number)));
    }
    let scores = || findings.iter().map(|finding| finding.score);
    if let (2.., Some(low @ 8..), Some(high)) = (findings.len(), scores().min(), scores().max())
        && high - low <= 1
    {
        let scores = listed(scores());
        faults.rule(None, format!("the scores ({scores}) are all high and alike, which tells the owner nothing; say what each option costs from your angle, where 5 is usable but costly"));
    }
    faults.finish("audit", &template(discussion, angle))?;
    Ok(findings)
}

impl Reader<'_> {
    fn groups(&self) -> &[Group] {
        self.discussion.groups()
    }

    /// Splits an audit into sections. A heading that only names an option starts that option's
    /// block, as "Reviewing" does.
    fn sections(&mut self, text: &str) -> Vec<Section> {
        use Field::*;
        let known = [Angle, Reviewing, Score, HardBlock, Reasons, Fixes, MissingFacts, Winner];
        let lines = markdown::read(text, |line| label(line, &known).is_some());
        let sections = form::split(lines, |line| {
            let is_bare = line.stands_out() && words(&line.text).len() <= 2;
            let names_option =
                (line.is_heading() || is_bare) && resolve(&line.text, self.groups()).is_some();
            let labelled = label(line, &known).map(|(field, value)| (field, value.to_owned()));
            labelled.or_else(|| names_option.then(|| (Reviewing, line.text.clone())))
        });
        for section in &sections {
            let at = section.heading.number;
            match section.field {
                None | Some(Reviewing) => {}
                Some(Winner) => {
                    self.faults.rule(at, "an audit names no winner and no total; the owner chooses")
                }
                Some(Angle) => {
                    let said = section.lines.first().map_or("", |line| &line.text);
                    let mut others =
                        self.discussion.angles.iter().filter(|other| *other != self.angle);
                    if let Some(other) =
                        others.find(|other| other.is_called(said) && !self.angle.is_called(said))
                    {
                        let (theirs, ours) = (&other.name, &self.angle.name);
                        self.faults.rule(
                            at,
                            format!("this audit is from the angle {theirs}, and yours is {ours}"),
                        );
                    }
                }
                Some(_) => {
                    for stray in section.lines.iter().filter(|line| line.is_heading()) {
                        self.faults.form(
                            stray.number,
                            format!(
                                "the heading {} has no place in an audit",
                                excerpt(&stray.text)
                            ),
                        );
                    }
                }
            }
        }
        sections
    }

    fn finding(&mut self, block: &[Section], start: Option<usize>) -> Finding {
        for field in [Field::Score, Field::HardBlock] {
            if let Some(again) = block.iter().filter(|section| section.field == Some(field)).nth(1)
            {
                self.faults.form(
                    again.heading.number,
                    format!("a second \"{field}\"; start each option's block with \"Reviewing\""),
                );
            }
        }
        let mut required = |field| form::required(block, field, start, &mut self.faults);
        let (score, verdict, reasons) =
            (required(Field::Score), required(Field::HardBlock), required(Field::Reasons));
        let optional = |field| {
            let mut entries = form::under(block, field);
            entries.retain(|entry| !entry.is_heading() && !form::says_none(&entry.text));
            entries
        };
        let (reasons, fixes) = (
            self.limit_entries(reasons, "reasons"),
            self.limit_entries(optional(Field::Fixes), "fixes"),
        );
        reasons.iter().for_each(|reason| self.check_reason(reason));
        Finding {
            candidates: self.candidates(block, start),
            score: score.first().map_or(0, |line| self.score(line)),
            blocked_by: self.blocked_by(&verdict, &reasons),
            reasons: form::texts(reasons),
            fixes: form::texts(fixes),
            missing_facts: form::texts(optional(Field::MissingFacts)),
        }
    }

    fn candidates(&mut self, block: &[Section], start: Option<usize>) -> Vec<usize> {
        let count = self.discussion.options();
        if count == 1 {
            return vec![1];
        }
        let names = form::under(block, Field::Reviewing);
        let Some(name) = names.first() else {
            self.faults.form(
                start,
                "this block does not say what it reviews; start it with \"Reviewing: candidate-N\"",
            );
            return Vec::new();
        };
        let is_list = names
            .iter()
            .all(|name| words(&name.text).len() == 2 && !mentioned(&name.text).is_empty());
        let text = if is_list { form::joined(&names) } else { name.text.clone() };
        let numbers = resolve(&text, self.groups()).unwrap_or_default();
        let is_within =
            |group: &Group| numbers.iter().all(|number| group.candidates.contains(number));
        if numbers.is_empty() || numbers.iter().any(|number| !(1..=count).contains(number)) {
            self.faults.form(name.number, format!("{} is no option here; name a group, or one of candidate-1 to candidate-{count}", excerpt(&text)));
        } else if !self.groups().iter().any(is_within) {
            self.faults
                .rule(name.number, "these candidates are in different groups; review them apart");
        }
        numbers
    }
}
