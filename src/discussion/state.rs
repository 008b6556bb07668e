//! The record of a discussion on the board. A sealed file (a participant's hidden answer) is stored
//! in it only once its phase has closed.

use super::{
    candidate::Candidate,
    clustering::Group,
    decision::Decision,
    finding::Finding,
    spec::{Angle, Clause, Spec},
    subject::{Code, Subject},
};
use crate::{
    board::{
        Board,
        difference::{Changed, Difference},
        ids::{Name, TaskId, listed},
        sealed::Seal,
    },
    refuse,
};
use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

pub const PROPOSERS: usize = 3;
pub const ROUNDS: usize = 3;
/// The lowest score at which the subject of a second opinion needs no revision.
pub const USABLE: u8 = 5;
const FOLDER: &str = "discussions";

/// The phases of a discussion. Each is named after the command that it waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display, strum::EnumString)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Phase {
    Propose,
    Cluster,
    Audit,
    Revise,
    Respec,
    Decide,
    Decided,
    /// It has ended with nothing chosen.
    Closed,
}

impl Phase {
    pub fn is_over(self) -> bool {
        matches!(self, Phase::Decided | Phase::Closed)
    }
}

/// Why a second opinion holds the task whose code it audits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Hold {
    /// Someone opened it on the task, or on one of its commits.
    Asked,
    /// The task changes guarded paths.
    Guard,
}

/// A file that was handed in: its text, and in `says` its parsed content.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Contribution<T> {
    pub by: Name,
    pub text: String,
    pub says: T,
}

/// One participant's place in the present phase: reserved by a brief, or filled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub by: Name,
    pub at: Timestamp,
    pub angle: Option<Name>,
    pub seal: Option<Seal>,
}

/// One round's audits, by angle.
pub type Audits = BTreeMap<Name, Contribution<Vec<Finding>>>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Discussion {
    pub slug: Name,
    pub by: Name,
    pub at: Timestamp,
    pub phase: Phase,
    /// Grows with each change of phase, so that a file checked in one cannot land in another.
    pub stage: u32,
    pub spec: Spec,
    /// The project's own rules, for every brief.
    pub rules: Option<String>,
    pub angles: Vec<Angle>,
    /// The design or code under review. If it is set, the discussion is a second opinion, and has
    /// no candidates.
    pub subject: Option<Subject>,
    /// Who wrote a candidate or the subject, and so may not judge it.
    pub authors: BTreeSet<Name>,
    /// The reserved and filled places of the present phase. The filled ones are in the order of
    /// handing in.
    pub places: Vec<Place>,
    /// The participants whose brief is of a spec or a revision that has since been replaced. They
    /// must take a new one.
    pub outdated: BTreeSet<Name>,
    pub candidates: Vec<Contribution<Candidate>>,
    pub clustering: Option<Contribution<Vec<Group>>>,
    /// The closed rounds, oldest first.
    pub rounds: Vec<Audits>,
    pub decision: Option<Contribution<Decision>>,
    /// `None` if it holds no task, as in format 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hold: Option<Hold>,
    /// Why it was closed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub closed: Option<String>,
}

/// A hard block, with the line that it rests on.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Block {
    pub angle: Name,
    pub line: String,
    pub text: String,
}

impl std::fmt::Display for Block {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}, {}: {}", self.angle, self.line, self.text)
    }
}

impl Discussion {
    /// How many candidates an audit covers. A subject is `candidate-1`.
    pub fn options(&self) -> usize {
        if self.subject.is_some() { 1 } else { self.candidates.len() }
    }

    pub fn code(&self) -> Option<&Code> {
        self.subject.as_ref()?.code.as_ref()
    }

    pub fn groups(&self) -> &[Group] {
        self.clustering.as_ref().map_or(&[], |clustering| &clustering.says)
    }

    pub fn angle(&self, name: &Name) -> Result<&Angle> {
        let exact = self.angles.iter().find(|angle| lowercase(&angle.name) == lowercase(name));
        match exact.or_else(|| self.angles.iter().find(|angle| angle.is_called(name.as_str()))) {
            Some(angle) => Ok(angle),
            None => {
                let (slug, angles) =
                    (&self.slug, listed(self.angles.iter().map(|angle| &angle.name)));
                refuse!(Usage, "{slug} has no angle {name}", "its angles are {angles}")
            }
        }
    }

    /// The audit round that is open, or else the last one that closed.
    pub fn round(&self) -> usize {
        self.rounds.len() + usize::from(self.phase == Phase::Audit)
    }

    /// What each angle found on a candidate as it stands now. Nothing while a round is open.
    pub fn findings(&self, number: usize) -> Vec<(&Angle, &Finding)> {
        let audits = self.rounds.last().filter(|_| self.phase != Phase::Audit);
        let finding = |angle: &Angle| {
            audits?
                .get(&angle.name)?
                .says
                .iter()
                .find(|finding| finding.candidates.contains(&number))
        };
        self.angles.iter().filter_map(|angle| Some((angle, finding(angle)?))).collect()
    }

    pub fn blocks(&self, number: usize) -> Vec<Block> {
        let mut blocks = Vec::new();
        for (angle, finding) in self.findings(number) {
            let is_cited = |line: &&Clause| finding.blocked_by.contains(&line.id);
            blocks.extend(self.spec.lines.iter().chain(&angle.lines).filter(is_cited).map(
                |line| Block {
                    angle: angle.name.clone(),
                    line: line.id.clone(),
                    text: line.text.clone(),
                },
            ));
        }
        blocks
    }

    /// The task that it was opened to hold. The task's card says whether it still does.
    pub fn task(&self) -> Option<TaskId> {
        self.hold.and(self.code()?.task)
    }

    /// Whether the last closed round found a hard block on the subject, or gave it too low a score.
    pub fn objects(&self) -> bool {
        let audits = self.rounds.last().into_iter().flat_map(|audits| audits.values());
        let mut findings = audits.flat_map(|audit| &audit.says);
        findings.any(|finding| !finding.blocked_by.is_empty() || finding.score < USABLE)
    }

    /// A discussion on guarded paths closes by itself when its audits pass.
    pub fn why_closed(&self) -> &str {
        self.closed.as_deref().unwrap_or("the change passed its audits")
    }

    /// Why the spec must change, when the phase is `respec`.
    pub fn dead_end(&self) -> &'static str {
        match self.rounds.is_empty() {
            true => {
                "all candidates share one mechanism, so the spec needs fixing: it leaves no choice, or it names the answer"
            }
            false => "all options are hard-blocked, so the spec needs fixing",
        }
    }

    /// The command that the discussion waits for.
    pub fn next_command(&self) -> String {
        let slug = &self.slug;
        match self.phase {
            Phase::Propose | Phase::Cluster | Phase::Audit => {
                format!("git artel discuss brief {slug} --as NAME")
            }
            Phase::Revise if self.hold.is_some() => "git artel submit".into(),
            Phase::Revise if self.code().is_some() => {
                format!("git artel discuss revise {slug} --commit REV")
            }
            Phase::Revise | Phase::Respec => {
                format!("git artel discuss {} {slug} FILE", self.phase)
            }
            Phase::Decide if self.hold.is_some() && self.objects() => format!(
                "git artel discuss close {slug} --reason TEXT, or to let it land: git artel discuss decide {slug} FILE --accept-risk"
            ),
            Phase::Closed => "git artel discuss list".into(),
            Phase::Decide => format!("git artel discuss decide {slug} FILE --choose CANDIDATE"),
            Phase::Decided => format!("git artel add TITLE --from {slug}"),
        }
    }
}

/// Slugs and angles name files, so those that differ only in case are the same.
pub(super) fn lowercase(name: &Name) -> String {
    name.as_str().to_lowercase()
}

fn path(slug: &Name) -> String {
    format!("{FOLDER}/{slug}.yaml")
}

pub(super) fn save(board: &mut Board, discussion: &Discussion) {
    board.records_mut().put(&path(&discussion.slug), discussion.clone());
}

/// Reads the board's discussions.
#[derive(Clone, Copy)]
pub struct Discussions<'a>(&'a Board);

impl Board {
    pub fn discussions(&self) -> Discussions<'_> {
        Discussions(self)
    }
}

impl Discussions<'_> {
    /// A copy, to read or to change and save.
    pub fn get(self, slug: &Name) -> Result<Discussion> {
        match self.0.get::<Discussion>(&path(slug))? {
            Some(discussion) => Ok(Discussion::clone(&discussion)),
            None => {
                refuse!(Usage, "there is no discussion {slug}", "see them: git artel discuss list")
            }
        }
    }

    pub fn slugs(self) -> Result<Vec<Name>> {
        self.0
            .list(FOLDER)?
            .iter()
            .filter_map(|file| file.strip_suffix(".yaml"))
            .map(str::parse)
            .collect()
    }
}

/// The discussion that a commit opened or changed, if any.
pub(super) fn changed(diff: &Difference) -> Result<Option<Changed<Discussion>>> {
    Ok(diff.records(|path| path.split('/').next() == Some(FOLDER))?.pop())
}
