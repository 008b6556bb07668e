//! What test runners say, and which files tell them what to run. Pure functions of text.

mod compiled;
mod files;
mod javascript;
mod python;
mod scripts;
mod tap;
#[cfg(test)]
mod tests;

pub use files::is_runner_change;
pub use scripts::runs_file;

use std::collections::HashSet;

use crate::board::pattern::pattern;

const SUMMARY_CHARS: usize = 200;
const NAME_CHARS: usize = 200;
const MOST_NAMES: usize = 50;

/// What one run's output says.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Reading {
    /// The runner's closing counts, as one bounded line. Empty when no known runner gave any.
    pub summary: String,
    /// The first failing tests, in the order in which they were reported.
    pub failing: Vec<String>,
    /// Whether any test ran, to its end or not. `None` when no known runner spoke.
    pub tests_ran: Option<bool>,
    /// The code did not compile, parse, import or collect, and no test failed on its own.
    pub build_failed: bool,
}

/// What one runner reported, over all its suites.
#[derive(Default, PartialEq)]
struct Report {
    closing: Vec<String>,
    failing: Vec<String>,
    ran: bool,
    /// A test failed on its own, even if the output does not name it.
    failed: bool,
    /// The runner itself says that a suite did not build or load.
    unloadable: bool,
}

impl Report {
    fn fail(&mut self, name: &str) {
        self.failing.push(name.into());
        self.failed = true;
        self.ran = true;
    }

    /// Records a closing line that gives its counts as `3 passed, 1 failed`.
    fn close(&mut self, line: &str) {
        let failed = count(line, "failed") + count(line, "failing");
        let passed = ["passed", "passing", "xfailed", "xpassed"].map(|word| count(line, word));
        self.failed |= failed > 0;
        self.ran |= failed > 0 || passed.iter().any(|n| *n > 0);
        self.closing.push(line.to_owned());
    }
}

/// Each returns an empty report when the output is not its runner's.
const RUNNERS: [fn(&[&str]) -> Report; 10] = [
    compiled::cargo,
    compiled::nextest,
    compiled::go,
    compiled::surefire,
    python::pytest,
    python::unittest,
    javascript::jest,
    javascript::vitest,
    javascript::mocha,
    tap::tap,
];

/// Reads a check's output, stdout and stderr together. Several suites and runners add up. Of the
/// output's own text only the names of tests are kept, after `mask` has been over them.
pub fn read(output: &str, mask: &dyn Fn(&str) -> String) -> Reading {
    let escapes = pattern!(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|\([A-Z])");
    let plain = escapes.replace_all(output, "");
    let lines: Vec<&str> = plain.lines().map(as_last_drawn).collect();
    let lines = python::without_captured(&compiled::without_captured(&lines));
    let reports: Vec<Report> = RUNNERS
        .iter()
        .map(|runner| runner(&lines))
        .filter(|report| *report != Report::default())
        .collect();

    let ran = reports.iter().any(|report| report.ran);
    let closing: Vec<&str> =
        reports.iter().flat_map(|report| report.closing.iter().map(String::as_str)).collect();
    let mut seen = HashSet::new();
    Reading {
        summary: bounded(&only_counts(&closing.join("; ")), SUMMARY_CHARS),
        failing: reports
            .iter()
            .flat_map(|report| &report.failing)
            .filter(|name| seen.insert(*name))
            .take(MOST_NAMES)
            .map(|name| bounded(&mask(name), NAME_CHARS))
            .collect(),
        tests_ran: (!reports.is_empty()).then_some(ran),
        build_failed: !reports.iter().any(|report| report.failed)
            && (has_build_error(&lines, ran) || reports.iter().any(|report| report.unloadable)),
    }
}

/// The numbers in a runner's closing words, and the words that runners use for them. A test can print
/// anything on the same line.
fn only_counts(closing: &str) -> String {
    let count = pattern!(
        r"(?ix-u)^[(]*(\d{1,7}([./]\d{1,7})?(m?s|m)? | [|] | (failures|errors|skipped|successes)=\d{1,7}
        | a | after | assertions | before | built | deselected | end | errors? | expected | fail(ed|ing|ures)?
        | files | flaky | found | ignored | in | its | leaky | no | not | ok | out | packages? | pass(ed|ing)?
        | pending | program | pytest | ran | rerun | result | run | seconds | skipped | slow | stopped
        | subtests | tests? | timed | todo | total | unexpected | warnings? | without | xfailed | xpassed
        )[),.:;]*$"
    );
    closing.split_whitespace().filter(|word| count.is_match(word)).collect::<Vec<_>>().join(" ")
}

/// Whether a compiler or a loader gave up.
///
/// Once tests have run, such text may be theirs. It then counts only as a compiler's last word,
/// as in `jest && tsc`.
fn has_build_error(lines: &[&str], tests_ran: bool) -> bool {
    let compiler = pattern!(
        r"(?x)
          ^error:\ could\ not\ compile\ | ^error\[E\d+\]:                 # rustc
        | ^error:\ (failed\ to\ (parse|load)\ manifest|aborting\ due\ to)
        | ^\S+(\(\d+,\d+\):|:\d+:\d+\ -)\ error\ TS\d+: | ^Found\ \d+\ errors?\ in  # tsc
        | ^\S+\.(java|c|cc|cpp|cxx|h|hh|hpp):\d+(:\d+)?:\ (fatal\ )?error:  # javac, gcc, clang
        | ^\[ERROR\]\ COMPILATION\ ERROR
        | ^(collect2|clang):\ error:
        | ^(vet:\ )?\S+\.go:\d+:\d+:\x20"
    );
    if tests_ran {
        let mut last = lines.iter().rev().filter(|line| !line.trim().is_empty());
        let last =
            last.find(|line| !pattern!(r"^(warning: build failed|make.*\*\*\*)").is_match(line));
        return last.is_some_and(|line| compiler.is_match(line));
    }
    (0..lines.len()).any(|at| compiler.is_match(lines[at]) || is_load_error(lines, at))
}

/// An interpreter could not parse or find a module. `JSON.parse` throws `SyntaxError` too.
fn is_load_error(lines: &[&str], at: usize) -> bool {
    let error = pattern!(
        r"(?x)
          ^(Syntax|Indentation|Tab|Import|ModuleNotFound)Error(\ \[\w+\])?:
        | ^Error(\ \[\w+\])?:\ Cannot\ find\ (module|package)"
    );
    let trace = pattern!(r#"^\s*(\^+$|File "|at .*:\d+)"#);
    let mut around = lines[at.saturating_sub(3)..].iter().take(5);
    let line = lines[at];
    pattern!(r"^\S+: (line )?\d+: [Ss]yntax error").is_match(line)
        || (error.is_match(line)
            && !line.contains("JSON")
            && around.any(|line| trace.is_match(line)))
}

/// What a terminal shows of a line that was redrawn after carriage returns.
fn as_last_drawn(line: &str) -> &str {
    let line = line.trim_end();
    line.rsplit('\r').next().unwrap_or(line)
}

/// The number before `word`, as in `3 passed`; 0 when there is none.
fn count(line: &str, word: &str) -> u64 {
    let words: Vec<&str> = line.split([' ', ',', ';']).collect();
    words.windows(2).find(|pair| pair[1] == word).map_or(0, |pair| number(pair[0]))
}

/// 0 unless it is small enough for any sum of such numbers to fit.
fn number(text: &str) -> u64 {
    text.parse::<u32>().map_or(0, u64::from)
}

/// One line of at most `limit` characters, with no control characters.
fn bounded(text: &str, limit: usize) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    let line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    if line.chars().count() <= limit {
        return line;
    }
    line.chars().take(limit - 1).chain(['…']).collect()
}
