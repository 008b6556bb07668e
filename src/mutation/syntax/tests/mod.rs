//! Mutants and skips, on snippets of source.

mod languages;
mod skips;
mod thresholds;

use super::*;

fn all_mutants(path: &str, source: &str) -> Vec<Mutant> {
    mutants(path, source, std::slice::from_ref(&(1..u32::MAX)))
}

/// Each mutant's first line as it then reads, by line and then best first. Each must parse.
fn mutated(path: &str, source: &str) -> Vec<String> {
    assert!(parses(path, source), "{source}");
    let mut mutants = all_mutants(path, source);
    mutants.sort_by_key(|mutant| mutant.line);
    let line = |mutant: Mutant| {
        let mut text = source.to_owned();
        text.replace_range(mutant.range, &mutant.replacement);
        assert!(parses(path, &text), "{text}");
        let line = text.lines().nth(mutant.line as usize - 1).unwrap_or_default();
        format!("{}: {}", mutant.line, line.trim()).trim_end().to_owned()
    };
    mutants.into_iter().map(line).collect()
}

#[track_caller]
fn assert_mutants(path: &str, source: &str, expected: &str) {
    let expected: Vec<&str> =
        expected.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    for source in [source.to_owned(), format!("\u{feff}{}", source.replace('\n', "\r\n"))] {
        let found = mutated(path, &source).join("\n").replace('\u{feff}', "");
        assert!(found == expected.join("\n"), "{path} gave:\n{found}");
    }
}
