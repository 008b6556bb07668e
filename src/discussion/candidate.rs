//! Reads and checks a candidate: one participant's proposed solution. It must give exactly one
//! direction, in words and not in code.

use super::{
    faults::Faults,
    form::{self, Section},
    headings::Field,
    language::Language,
    markdown::{Line, Shape},
    words::fold,
};
use crate::board::{ids::Name, pattern::pattern};
use anyhow::Result;
use serde::{Deserialize, Serialize};

const DIRECTION_CHARS: usize = 400;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    pub direction: String,
    pub how_it_runs: Vec<String>,
    pub assumes: Vec<String>,
    pub fails_when: Vec<String>,
    pub stops_fitting_when: Vec<String>,
    pub will_not_do: Vec<String>,
}

/// Candidates are numbered from 1.
pub fn name(number: usize) -> String {
    format!("candidate-{number}")
}

/// The numbers of the candidates that a text names: "candidate-2", "candidates 1 and 3".
pub fn mentioned(text: &str) -> Vec<usize> {
    let (folded, mut numbers) = (fold(text), Vec::new());
    let mention = pattern!(
        r"\b(candidate ?\d+|candidates( (and )?\d\b)+|(ung vien|phuong an) \d\b( va \d\b)*)"
    );
    for found in mention.find_iter(&folded) {
        numbers.extend(
            found.as_str().split(|c: char| !c.is_ascii_digit()).flat_map(str::parse::<usize>),
        );
    }
    numbers.sort_unstable();
    numbers.dedup();
    numbers
}

/// Records a fault if the line is the author's signature. The file goes into briefs, which must not
/// show who wrote it.
pub(super) fn check_unsigned(line: &Line, author: &Name, faults: &mut Faults) {
    let folded = fold(&line.text);
    let signature =
        pattern!("^(author|by|written by|proposed by|signed|i am|tac gia) ").find(&folded);
    let rest = signature.map(|start| &folded[start.end()..]);
    if rest.or(line.text.starts_with(['—', '~']).then_some(&folded)) == Some(&fold(author.as_str()))
    {
        faults.rule(line.number, "this signs the file; nobody is to know who wrote it");
    }
}

impl Candidate {
    pub fn read(text: &str, author: &Name) -> Result<Candidate> {
        use Field::*;
        let known = [
            Direction,
            HowItRuns,
            Assumes,
            FailsWhen,
            StopsFitting,
            WillNotDo,
            Alternative,
            Winner,
        ];
        let (sections, mut faults) = (form::sections(text, &known), Faults::default());
        sections.iter().for_each(|section| check_section(section, author, &mut faults));
        let mut field = |field| form::required(&sections, field, None, &mut faults);
        let direction = field(Direction);
        let candidate = Candidate {
            direction: form::joined(&direction),
            how_it_runs: form::texts(field(HowItRuns)),
            assumes: form::texts(field(Assumes)),
            fails_when: form::texts(field(FailsWhen)),
            stops_fitting_when: form::texts(field(StopsFitting)),
            will_not_do: form::texts(field(WillNotDo)),
        };
        check_one_direction(&sections, &direction, &mut faults);
        faults.finish("candidate", Language::English.texts().candidate_template)?;
        Ok(candidate)
    }

    /// The candidate as briefs show it: under the template's headings, without the author's title
    /// or formatting.
    pub fn markdown(&self, language: Language) -> String {
        let parts = [
            (Field::HowItRuns, &self.how_it_runs),
            (Field::Assumes, &self.assumes),
            (Field::FailsWhen, &self.fails_when),
            (Field::StopsFitting, &self.stops_fitting_when),
            (Field::WillNotDo, &self.will_not_do),
        ];
        let parts = parts.map(|(field, entries)| {
            format!("\n{}:\n{}", field.name_in(language), form::bullets(entries))
        });
        format!("{}: {}\n{}", Field::Direction.name_in(language), self.direction, parts.concat())
    }
}

fn check_section(section: &Section, author: &Name, faults: &mut Faults) {
    let at = section.heading.number;
    match section.field {
        Some(Field::Alternative) => {
            faults.rule(at, "this offers a second direction; give exactly one")
        }
        Some(Field::Winner) => {
            faults.rule(at, "this judges your own work; leave that to the audits")
        }
        _ => {}
    }
    let mut was_code = false;
    for line in &section.lines {
        let is_code = line.shape == Shape::Code;
        if is_code && !was_code {
            faults.rule(line.number, "this is code; say in words what happens (a `name` is fine)");
        }
        was_code = is_code;
        if section.field.is_some() {
            check_unsigned(line, author, faults);
        }
        if pattern!(r"(?i)^(my |self.)?(score|rating|điểm)\W+\d+( ?/ ?10)?\W*$")
            .is_match(&line.text)
        {
            faults.rule(line.number, "this scores your own work; leave that to the audits");
        }
    }
}

fn check_one_direction(sections: &[Section], direction: &[Line], faults: &mut Faults) {
    let headings = sections.iter().filter(|section| section.field == Some(Field::Direction));
    let mut items = direction.iter().filter(|entry| entry.shape == Shape::Item);
    if let Some(second) = headings.map(|section| &section.heading).nth(1).or(items.nth(1)) {
        faults.rule(second.number, "this is a second direction; give exactly one");
    } else if form::joined(direction).chars().count() > DIRECTION_CHARS {
        faults.rule(
            direction[0].number,
            format!("give the direction in up to {DIRECTION_CHARS} characters; move the rest to \"How it runs\""),
        );
    }
}
