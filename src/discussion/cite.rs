//! Finds the lines of a spec or a checklist that an auditor's sentence cites, by id or by quoting
//! them, even loosely.

use super::{spec::Clause, words::words};
use crate::board::pattern::pattern;
use std::collections::HashSet;

/// This many matching words in a row count as a quotation, even without quotation marks.
const RUN: usize = 4;
/// A matching run with fewer letters than this is only a common phrase, such as "it is in the".
const RUN_LETTERS: usize = 16;
/// The share of words, in percent, that must match for a loose quotation.
const MOSTLY: usize = 75;

/// The ids that a text names, whether or not such lines exist.
pub fn ids(text: &str) -> Vec<String> {
    let found = pattern!(r"(?i)\b([SC])-?(\d+)\b").captures_iter(text);
    found.map(|id| id[1].to_uppercase() + &id[2]).collect()
}

/// Those of `lines` that `text` cites. Quotations count only if it names none of them by id.
pub fn cited<'a>(text: &str, lines: &[&'a Clause]) -> Vec<&'a Clause> {
    let ids = ids(text);
    let by_id: Vec<&Clause> = lines.iter().copied().filter(|line| ids.contains(&line.id)).collect();
    if !by_id.is_empty() {
        return by_id;
    }
    let said = stems(text);
    let quotations: Vec<Vec<String>> = pattern!(r#"["“«`‘]([^"“”«»`]+)["”»`’]|\B'([^']+)'\B"#)
        .find_iter(text)
        .map(|quotation| stems(quotation.as_str()))
        .filter(|words| words.len() >= 2 && letters(words) >= RUN_LETTERS / 2)
        .collect();
    let runs: HashSet<&[String]> =
        said.windows(RUN).filter(|run| letters(run) >= RUN_LETTERS).collect();
    let vocabulary: HashSet<&String> = said.iter().collect();
    let mut quoted: Vec<(&Clause, usize)> = Vec::new();
    for &clause in lines {
        let line = stems(&clause.text);
        let (own, share) = (line.iter().collect(), percent_in(&line, &vocabulary));
        if line.windows(RUN).any(|run| runs.contains(run))
            || (line.len() >= 2 && share >= MOSTLY)
            || quotations.iter().any(|quotation| percent_in(quotation, &own) >= MOSTLY)
        {
            quoted.push((clause, share));
        }
    }
    // A quotation of one line may also match another weakly, so keep only the best matches.
    let best = quoted.iter().map(|(_, share)| *share).max().unwrap_or(0);
    quoted
        .into_iter()
        .filter(|(_, share)| share * 100 >= best * MOSTLY)
        .map(|(line, _)| line)
        .collect()
}

/// Words without the commonest English endings, so that "stores tokens" quotes "store a token".
fn stems(text: &str) -> Vec<String> {
    let stem = |word: String| {
        let endings = ["ing", "ed", "es", "s", "e"].iter();
        let stem = endings.filter_map(|end| word.strip_suffix(end)).find(|stem| stem.len() >= 3);
        stem.unwrap_or(&word).to_owned()
    };
    words(text)
        .into_iter()
        .filter(|word| !["a", "an", "the"].contains(&word.as_str()))
        .map(stem)
        .collect()
}

fn letters(words: &[String]) -> usize {
    words.iter().map(String::len).sum()
}

fn percent_in(words: &[String], text: &HashSet<&String>) -> usize {
    words.iter().filter(|word| text.contains(word)).count() * 100 / words.len().max(1)
}
