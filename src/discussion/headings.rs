//! Recognises the headings in a participant's file, whatever their formatting or language. The
//! accepted names of each heading are in `headings.txt`.

use super::{
    language::Language,
    markdown::{Line, Shape},
    words::{fold, words},
};
use crate::board::pattern::pattern;
use std::{collections::BTreeMap, sync::LazyLock};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    strum::Display,
    strum::VariantArray,
    strum::IntoStaticStr,
)]
#[strum(const_into_str)]
pub enum Field {
    Problem,
    Constraints,
    #[strum(serialize = "Definition of done")]
    Done,
    Direction,
    #[strum(serialize = "How it runs")]
    HowItRuns,
    Assumes,
    #[strum(serialize = "Fails when")]
    FailsWhen,
    #[strum(serialize = "Stops fitting when")]
    StopsFitting,
    #[strum(serialize = "Will not do")]
    WillNotDo,
    Members,
    Differences,
    Angle,
    Reviewing,
    Score,
    #[strum(serialize = "Hard block")]
    HardBlock,
    Reasons,
    #[strum(serialize = "Smallest fixes")]
    Fixes,
    #[strum(serialize = "Missing facts")]
    MissingFacts,
    Decision,
    Why,
    #[strum(serialize = "Must not break")]
    MustNotBreak,
    #[strum(serialize = "Revisit when")]
    RevisitWhen,
    #[strum(serialize = "Option")]
    Choice,
    /// This and the next two are known only so that they can be refused.
    Winner,
    Alternative,
    Author,
}

/// A heading's row in `headings.txt`.
struct Names {
    vietnamese: &'static str,
    folded: Vec<String>,
}

static NAMES: LazyLock<BTreeMap<&str, Names>> = LazyLock::new(|| {
    let first = |names: &'static str| names.split('|').next().map(str::trim);
    let rows = include_str!("headings.txt").lines().filter(|row| !row.starts_with('#'));
    rows.filter_map(|row| {
        let (english, vietnamese) = row.split_once("||")?;
        let folded = english.split('|').chain(vietnamese.split('|')).map(fold).collect();
        Some((first(english)?, Names { vietnamese: first(vietnamese)?, folded }))
    })
    .collect()
});

impl Field {
    /// The heading as a brief writes it.
    pub fn name_in(self, language: Language) -> &'static str {
        match language {
            Language::English => self.into_str(),
            Language::Vietnamese => NAMES[self.into_str()].vietnamese,
        }
    }

    fn names(self) -> &'static [String] {
        &NAMES[self.into_str()].folded
    }
}

/// Which of `fields` a line opens, and the value that follows on the same line.
pub fn label<'a>(line: &'a Line, fields: &[Field]) -> Option<(Field, &'a str)> {
    let text = line.text.as_str();
    let is_mid_sentence = line.wraps && text.starts_with(char::is_lowercase) && !text.contains(':');
    if line.shape == Shape::Code || is_mid_sentence {
        return None;
    }
    let named = |head: &str| {
        // A gloss, a translation or a number is no part of the name: "2. Điểm / Score (0-10)".
        let head = pattern!(r"\([^)]*\)|/.*").replace_all(head, "");
        let mut words = words(&head);
        words.retain(|word| !word.chars().all(|c| c.is_ascii_digit()));
        let name = words.join(" ");
        fields.iter().copied().find(|field| field.names().contains(&name))
    };
    if let Some(cut) = pattern!(r"[:：]| [-–—=] ").find(text)
        && let Some(field) = named(&text[..cut.start()])
    {
        return Some((field, text[cut.end()..].trim()));
    }
    // Two headings read well with no colon: "Reviewing candidate-2" and "Score 7".
    let unmarked = text.match_indices(' ').take(3).find_map(|(at, _)| {
        let (field, value) = (named(&text[..at])?, text[at..].trim());
        let fits = match field {
            Field::Reviewing => line.stands_out() && !value.starts_with(['(', '/']),
            Field::Score => pattern!(r"^\d+( ?/ ?10)?$").is_match(value),
            _ => false,
        };
        fits.then_some((field, value))
    });
    // A heading may also run on into its value: "## Fails when the disk is full".
    let runs_on = || {
        let spaces = text.match_indices(' ').take(4).filter(|_| line.is_heading());
        let mut heads =
            spaces.map(|(at, _)| at).filter(|at| pattern!(r"\pL \pL").is_match(&text[..*at]));
        heads.find_map(|at| Some((named(&text[..at])?, text[at..].trim())))
    };
    unmarked.or_else(|| Some((named(text)?, ""))).or_else(runs_on)
}
