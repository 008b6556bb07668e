//! What a verification saw: the runs, the breaks and their outcomes.

use super::ids::{BreakId, Name, listed};
use crate::word_enum;
use serde::{Deserialize, Serialize};

word_enum! {
    /// Where a break came from. The last two are findings about the tests themselves.
    BreakKind {
        Executor = "executor",
        Observer = "observer",
        Revert = "revert",
        Hunk = "hunk",
        Mutant = "mutant",
        WeakenedTest = "weakened-test",
        Runner = "runner",
    }
}

word_enum! {
    Outcome {
        /// It built, tests ran, and the check went red.
        Caught = "caught",
        /// The check stayed green. A finding about the tests has this rank too.
        Survived = "survived",
        /// It did not parse or build, or the sandbox refused it something. That proves nothing.
        Unviable = "unviable",
        /// It was stopped for its time, its memory or its writes. That proves and blocks nothing.
        Timeout = "timeout",
    }
}

word_enum! {
    /// What kept the runs of an experiment from doing harm.
    Confinement {
        Namespaces = "namespaces",
        Landlock = "landlock",
        Seatbelt = "seatbelt",
        Off = "off",
    }
}

/// One run of a command. Its full log stays in the clone, since it can hold secrets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub command: String,
    /// `None` if it timed out or died of a signal.
    pub exit: Option<i32>,
    /// The test runner's closing counts, or else how the command ended.
    pub summary: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failing: Vec<String>,
    pub millis: u64,
    /// Of the output; it also names the log file.
    pub sha256: String,
    /// On an experiment's unbroken run, and true of its breaks too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confinement: Option<Confinement>,
}

impl Run {
    /// The summary with the failing tests, for a reason on the board. Where the output names none,
    /// only the log can say more.
    pub fn brief(&self) -> String {
        match self.failing.is_empty() {
            true => format!(
                "{} (see artel/logs/{:.12}* in the git directory)",
                self.summary, self.sha256
            ),
            false => format!("{} (failing: {})", self.summary, listed(&self.failing)),
        }
    }
}

/// One break, and what the check made of it.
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
}

impl Row {
    pub fn survived(&self) -> bool {
        self.outcome == Outcome::Survived
    }

    /// Whether it survived, and is not waived.
    pub fn blocks(&self) -> bool {
        self.survived() && !self.waived
    }
}

impl From<&Trial> for Row {
    fn from(trial: &Trial) -> Row {
        let Trial { id, kind, file, line, outcome, what, .. } = trial.clone();
        Row { id, kind, file, line, outcome, waived: false, what }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub by: Name,
    /// That of the run on the unbroken commit.
    pub summary: String,
    pub breaks: Vec<Row>,
    pub untried: u32,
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

    /// Such as `3 caught, 1 survived`.
    pub fn tally(&self) -> String {
        let survivors = self.survivors().count();
        let counts = [
            (self.count(Outcome::Caught), "caught"),
            (survivors, "survived"),
            (self.count(Outcome::Survived) - survivors, "waived"),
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

/// An observer's reason why a survivor may stand. It holds for the same break after rework.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Waiver {
    pub id: BreakId,
    pub by: Name,
    pub reason: String,
}
