//! The records of a verification: the runs of the check, the breaks (deliberate faults) that were
//! tried, and their outcomes. A task's card keeps a summary of them ([`Evidence`]), and a git note
//! keeps the details.

use super::{
    account::{Account, Line, Status},
    ids::{BreakId, Name, listed},
};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeSet, ops::Not};

/// Where a break came from. The last two are findings about the tests themselves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum BreakKind {
    Executor,
    Observer,
    Revert,
    Hunk,
    Mutant,
    WeakenedTest,
    Runner,
}

impl BreakKind {
    pub fn is_about_tests(self) -> bool {
        matches!(self, BreakKind::WeakenedTest | BreakKind::Runner)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display, strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case", const_into_str)]
pub enum Outcome {
    /// A test that passes without the break failed with it, each time.
    Caught,
    /// No test failed. A finding about the tests themselves has this outcome too.
    Survived,
    /// The broken code did not parse or build, or the sandbox denied it something. That proves
    /// nothing.
    Unviable,
    /// Each run of the tests was stopped at a limit on time, memory or writes.
    Timeout,
}

impl Outcome {
    /// Whether the tests noticed the break, by failing or by never ending.
    pub fn is_noticed(self) -> bool {
        matches!(self, Outcome::Caught | Outcome::Timeout)
    }
}

/// The sandbox in which an experiment ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case", const_into_str)]
pub enum Confinement {
    Namespaces,
    Landlock,
    Seatbelt,
    Off,
}

/// One run of a command. Its full log stays in the clone, since it can hold secrets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub command: String,
    /// `None` if it timed out or died of a signal.
    pub exit: Option<i32>,
    /// The counts of its tests, or else how the command ended.
    pub summary: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failing: Vec<String>,
    /// How many more tests failed than `failing` names.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub more_failing: usize,
    /// The known failures: tests that fail here and on the base alike, and so count against nobody.
    /// Set only on a run of unbroken code.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub known_failures: Vec<String>,
    /// The flaky tests: those that failed, and then passed on the same tree. Set only on a run of
    /// unbroken code, where it includes the tests that flaked later in the same experiment.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flaky: Vec<String>,
    pub millis: u64,
    /// The SHA-256 of the output, which also names the log file.
    pub sha256: String,
    /// Set only on an experiment's run of the unbroken code. Its breaks ran in the same sandbox.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confinement: Option<Confinement>,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// What stands for a failure that has no name among flaky tests.
pub const THE_CHECK: &str = "the check";

impl Run {
    /// The most failing tests that a run names.
    const MOST_NAMES: usize = 20;

    /// Sets the failing tests, and counts those that do not fit.
    pub fn set_failing(&mut self, names: impl IntoIterator<Item = String>) {
        let mut names = names.into_iter();
        self.failing = names.by_ref().take(Run::MOST_NAMES).collect();
        self.more_failing = names.count();
    }

    /// The failing tests as a list for people.
    pub fn failing_in_words(&self) -> String {
        let more = std::iter::repeat_n("", self.more_failing);
        listed(self.failing.iter().map(String::as_str).chain(more))
    }

    /// The summary with the failing tests, for a reason on the board. Where the output names none,
    /// only the log can say more.
    pub fn brief(&self) -> String {
        let Run { summary, sha256, .. } = self;
        let cause = match self.failing.is_empty() {
            true => format!("{summary} (see artel/logs/{sha256:.12}* in the git directory)"),
            false => format!("{summary} (failing: {})", self.failing_in_words()),
        };
        Vec::from_iter([cause].into_iter().chain(self.set_aside())).join("; ")
    }

    /// Says which known failures were set aside, if any were.
    pub fn set_aside(&self) -> Option<String> {
        let known = listed(&self.known_failures);
        (!known.is_empty()).then(|| format!("set aside, since they fail on the base too: {known}"))
    }

    /// The caveats about this run's known failures and flaky tests.
    pub fn caveats(&self) -> Vec<String> {
        let flaky = (!self.flaky.is_empty()).then(|| {
            format!(
                "flaky, since they failed and then passed on the same code: {}",
                listed(&self.flaky)
            )
        });
        self.set_aside().into_iter().chain(flaky).collect()
    }

    /// The result of a gate that these runs passed. It is called green only if no test failed.
    pub fn gate_result(runs: &[Run]) -> String {
        let known = BTreeSet::from_iter(runs.iter().flat_map(|run| &run.known_failures));
        match known.is_empty() {
            true => "the gate is green".into(),
            false => format!("the gate passed, with known failures set aside: {}", listed(known)),
        }
    }
}

/// Why a base is too red for its failures to be set aside by name. The cause is then taken to be the
/// environment, such as a service that is down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display)]
pub enum Breakdown {
    #[strum(to_string = "it does not build")]
    NoBuild,
    /// Over half of the tests fail, and at least five.
    #[strum(to_string = "most of its tests fail")]
    MostFail,
    #[strum(to_string = "its check fails without naming a test")]
    Unnamed,
    /// The failures have names, but the check cannot be shown to have run to its end.
    #[strum(to_string = "its failing tests may hide other failures")]
    CutShort,
}

/// One break, and the result of running the check on it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub id: BreakId,
    pub kind: BreakKind,
    pub file: String,
    /// The first line that the break changes in the submitted file.
    pub line: u32,
    pub outcome: Outcome,
    /// What the break does, in a few words.
    pub what: String,
    /// A unified diff against the submitted commit.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub patch: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<Run>,
    /// For a survivor, some of the tests that run the block that it is in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub run_by: Vec<String>,
    /// An observer's break of lines that the task did not touch. It blocks nothing.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub off_task: bool,
}

/// A trial as a card keeps it. The patch and the run are in the note.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub id: BreakId,
    pub kind: BreakKind,
    pub file: String,
    pub line: u32,
    pub outcome: Outcome,
    pub waived: bool,
    pub what: String,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub off_task: bool,
}

impl Row {
    pub fn survived(&self) -> bool {
        self.outcome == Outcome::Survived
    }

    /// Whether it survived on the task's own lines, and is not waived.
    pub fn blocks(&self) -> bool {
        self.survived() && !self.waived && !self.off_task
    }
}

impl From<&Trial> for Row {
    fn from(trial: &Trial) -> Row {
        let Trial { id, kind, file, line, outcome, what, off_task, .. } = trial.clone();
        Row { id, kind, file, line, outcome, waived: false, what, off_task }
    }
}

/// The summary of one verification, as a card keeps it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub by: Name,
    /// The summary of the run on the unbroken commit.
    pub summary: String,
    pub breaks: Vec<Row>,
    pub untried: u32,
    /// `None` for a submission's control, and for a verdict of format 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lines: Option<Account>,
    /// What weakens the evidence, such as flaky tests or a runner that names no test.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub caveats: Vec<String>,
    /// How the breaks were run, such as in a warm runner, and why not in a quicker way.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub method: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confinement: Option<Confinement>,
}

impl Evidence {
    pub fn new(by: &Name, baseline: &Run, trials: &[Trial], untried: u32) -> Evidence {
        Evidence {
            by: by.clone(),
            summary: baseline.summary.clone(),
            breaks: trials.iter().map(Row::from).collect(),
            untried,
            lines: None,
            caveats: baseline.caveats(),
            method: None,
            confinement: baseline.confinement,
        }
    }

    pub fn count(&self, outcome: Outcome) -> usize {
        self.breaks.iter().filter(|row| row.outcome == outcome).count()
    }

    /// The breaks that survived and are not waived.
    pub fn survivors(&self) -> impl Iterator<Item = &Row> {
        self.breaks.iter().filter(|row| row.blocks())
    }

    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        self.lines.iter().flat_map(|account| &account.0)
    }

    /// The lines that are unexamined and not waived.
    pub fn unexamined(&self) -> impl Iterator<Item = &Line> {
        self.lines().filter(|line| line.blocks() && line.status == Status::Unexamined)
    }

    /// Marks what these waivers cover, and nothing else, as waived.
    pub fn apply(&mut self, waivers: &[Waiver]) {
        let is_waived = |id: &BreakId| waivers.iter().any(|waiver| waiver.id == *id);
        for row in &mut self.breaks {
            row.waived = row.survived() && is_waived(&row.id);
        }
        for line in self.lines.iter_mut().flat_map(|account| &mut account.0) {
            line.waived = !line.findings.is_empty() && line.findings.iter().all(is_waived);
        }
    }

    /// The ids for which a waiver would apply to anything.
    pub fn findings(&self) -> impl Iterator<Item = &BreakId> {
        let survivors = self.breaks.iter().filter(|row| row.survived()).map(|row| &row.id);
        survivors.chain(self.lines().flat_map(|line| &line.findings))
    }

    pub fn has_finding(&self, id: &BreakId) -> bool {
        self.findings().any(|finding| finding == id)
    }

    /// One sentence that lists the places which block the task.
    pub fn objections(&self) -> String {
        let place = |row: &Row| format!("{}:{}", row.file, row.line);
        let (tests, mut code): (Vec<&Row>, Vec<&Row>) =
            self.survivors().partition(|row| row.kind.is_about_tests());
        code.sort_by_key(|row| (&row.file, row.line));
        let mut places = Vec::from_iter(code.into_iter().map(place));
        places.dedup();
        let parts = [
            ("no test guards", listed(places)),
            (
                "the tests have changed:",
                listed(tests.into_iter().map(|row| format!("{} {}", place(row), row.what))),
            ),
            ("not examined:", listed(self.unexamined().map(Line::place))),
        ];
        let parts = parts.iter().filter(|(_, list)| !list.is_empty());
        Vec::from_iter(parts.map(|(label, list)| format!("{label} {list}"))).join("; ")
    }

    /// The same evidence with one row for each line of its account, as JSON output shows it.
    pub fn line_by_line(&self) -> Evidence {
        Evidence { lines: self.lines.as_ref().map(Account::line_by_line), ..self.clone() }
    }

    /// Such as `3 caught, 1 survived`.
    pub fn tally(&self) -> String {
        let survivors = self.survivors().count();
        let off_task = self.breaks.iter().filter(|row| row.survived() && row.off_task).count();
        let counts = [
            (self.count(Outcome::Caught), "caught"),
            (survivors, "survived"),
            (self.count(Outcome::Survived) - survivors - off_task, "waived"),
            (off_task, "survived outside the task"),
            (self.count(Outcome::Unviable), "unviable"),
            (self.count(Outcome::Timeout), "stopped"),
            (self.untried as usize, "untried"),
        ];
        let parts: Vec<String> = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, word)| format!("{count} {word}"))
            .collect();
        if parts.is_empty() { "no breaks".into() } else { parts.join(", ") }
    }
}

/// An observer's decision to accept a finding, with the reason. It still applies if the same
/// finding comes up after rework.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Waiver {
    pub id: BreakId,
    pub by: Name,
    pub reason: String,
}
