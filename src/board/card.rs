//! A task's card: the board's record of what the task is, who holds it, and how far it has come.

use super::{
    evidence::{Evidence, Waiver},
    format::Format,
    ids::{Name, Oid, TaskId},
    scope::Glob,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display, strum::EnumString, strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive, const_into_str)]
pub enum State {
    Open,
    Claimed,
    Submitted,
    Verified,
    Merged,
    Rework,
    Parked,
    Dropped,
}

impl State {
    /// The states in which a task has a holder and holds its scope.
    pub const HELD: [State; 4] = [State::Claimed, State::Rework, State::Submitted, State::Verified];

    /// When a list is cut short, tasks in the earlier states are the ones kept.
    pub const BY_INTEREST: [State; 8] = [
        State::Verified,
        State::Submitted,
        State::Rework,
        State::Claimed,
        State::Parked,
        State::Open,
        State::Merged,
        State::Dropped,
    ];

    pub fn is_held(self) -> bool {
        State::HELD.contains(&self)
    }

    /// Whether the holder still has to submit the task.
    pub fn is_in_hand(self) -> bool {
        matches!(self, State::Claimed | State::Rework)
    }

    /// Whether the task is submitted, and has neither landed nor been sent back.
    pub fn is_handed_in(self) -> bool {
        matches!(self, State::Submitted | State::Verified)
    }

    pub fn is_finished(self) -> bool {
        matches!(self, State::Merged | State::Dropped)
    }
}

/// What sort of change a task is, which decides what counts as proof.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "kebab-case")]
#[derive(
    strum::Display, strum::EnumString, strum::VariantArray, strum::IntoStaticStr, strum::EnumMessage,
)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum TaskKind {
    /// A bug fix needs the same proof. The longest of these words is the one that is shown.
    #[default]
    #[strum(serialize = "feature", serialize = "bug", serialize = "fix")]
    Feature,
    Refactor,
    Test,
    Docs,
    Chore,
}

impl TaskKind {
    /// Whether undoing the change, or a hunk of it, should turn the tests red.
    pub fn reverts_are_breaks(self) -> bool {
        !matches!(self, TaskKind::Refactor | TaskKind::Docs)
    }

    /// Whether a submission must show a break that its tests catch.
    pub fn has_a_control(self) -> bool {
        !matches!(self, TaskKind::Docs | TaskKind::Chore)
    }
}

pub const DEFAULT_PRIORITY: u8 = 2;
pub const LOWEST_PRIORITY: u8 = 4;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Card {
    pub id: TaskId,
    pub title: String,
    pub state: State,
    pub kind: TaskKind,
    /// 0 is the most urgent.
    pub priority: u8,
    /// The session that holds the task, or that did the work if the task has merged.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub holder: Option<Name>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scope: Vec<Glob>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<TaskId>,
    /// Those of `after` that have not merged.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub waits_for: Vec<TaskId>,
    /// The tasks that wait for this one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blocks: Vec<TaskId>,
    /// The owner's command, which replaces the board's `check` until the task lands.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check: Option<String>,
    /// A session's command, which must be green too for the task to land.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extra_check: Option<String>,
    /// The session that chose a kind which needs less proof, and so may not do the task.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub eased_by: Option<Name>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub numbers: BTreeMap<Name, u64>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub body: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub remarks: Vec<Remark>,
    /// The ids of the questions that were asked about it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub questions: Vec<u32>,
    /// Why it was last sent back, parked, released or dropped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The newest commit of the task that is pinned, from which a later claim resumes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub work: Option<Work>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub submission: Option<Submission>,
    /// The observer who is verifying it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lease: Option<Name>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Evidence>,
    /// The verdict decides nothing until an observer's model has had its turn. See `review`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub awaits_review: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub waivers: Vec<Waiver>,
    /// The blobs of the notes written about it, oldest first. No other note has any authority.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Oid>,
    /// Grows whenever a verdict is discarded, so that a run which began earlier cannot record one.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub round: u32,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub rejections: u32,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub inconclusive: u32,
    /// How often `merge` has sent it back.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub failed_merges: u32,
    /// Unlike `reason` and the counts above, this outlasts a new submission and a new start.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sent_back: Option<SentBack>,
    /// The questions about it that the crew decided against the asker's default.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub overturned: Vec<u32>,
    /// Files that its holder has asked for, and that another task held then.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub wants: Vec<Glob>,
    /// It is parked until the owner answers, and nobody else can open it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub escalated: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suspended: Option<Suspended>,
    /// What identifies it in the file that it was imported from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
    /// It arrived finished: it counts as merged, and nobody verified it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub imported: bool,
    /// The tip of the target with which it landed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub landed: Option<Oid>,
    /// The commits of the target that carry its work or revert it, oldest first and without merges.
    /// They are its own commits, or what a squash or a rebase has made of them. Format 1 had none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub on_target: Vec<Oid>,
    /// What it had landed each time that it was undone or reopened, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub past_landings: Vec<PastLanding>,
    /// The owner has reverted it, and nobody else can open it again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub undone: bool,
    /// It is parked for its `reason`, and only the owner can open it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub shelved: bool,
    /// The second opinions that hold it, by the name of their discussion. See `opinions`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub opinions: BTreeMap<Name, Opinion>,
    /// The commit whose changes to guarded paths may land.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cleared: Option<Oid>,
}

/// Where a second opinion that holds a task stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", tag = "stands")]
pub enum Opinion {
    /// The audits of the present change are not all in.
    Awaited,
    /// The audits ask for another change.
    Against { sent_back: Option<Interrupted> },
    /// The last round of audits failed too.
    WithOwner,
}

/// The state from which a second opinion sent a task back, and the `round` that this began. While
/// that round lasts, nothing else has happened to the task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Interrupted {
    pub state: State,
    pub round: u32,
}

/// A submission that landed before its task was undone or reopened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PastLanding {
    pub commit: Oid,
    pub base: Oid,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub reverted: bool,
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Remark {
    pub by: Name,
    pub at: Timestamp,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Work {
    pub commit: Oid,
    /// The commit of the target on which the work is built.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<Oid>,
    pub by: Name,
    /// The SHA-256 of a patch with the files that were uncommitted. The patch never leaves its clone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub snapshot: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Submission {
    pub commit: Oid,
    /// The merge-base from which the change was measured.
    pub base: Oid,
    pub at: Timestamp,
    /// The changed files, apart from registries.
    pub files: Vec<String>,
    /// The changed registry files, which land only if the coordinator grants them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub registries: Vec<String>,
    /// What the tests are meant to guard.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub guards: Option<String>,
    /// The executor's own run and control break.
    pub proof: Evidence,
}

/// How often a task's submissions have been sent back, by anyone, and why the last one was.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SentBack {
    pub times: u32,
    pub reason: String,
}

/// What a task had handed in when it was escalated. See `suspension`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Suspended {
    /// The state to return to: submitted or verified, or rework if the work has been overruled.
    pub state: State,
    pub holder: Name,
    pub submission: Submission,
    pub terms: Terms,
}

/// What a verdict rests on, besides the commit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    /// The owner's check for the task, or else the board's.
    pub check: Option<String>,
    pub extra_check: Option<String>,
    pub kind: TaskKind,
    pub scope: Vec<Glob>,
}

/// The task that a branch named by [`Card::branch`] belongs to.
pub fn task_of_branch(branch: &str) -> Option<TaskId> {
    branch.strip_prefix("artel/")?.split_once('/')?.0.parse().ok()
}

impl Card {
    pub fn new(id: TaskId, title: String) -> Card {
        Card {
            id,
            title,
            state: State::Open,
            kind: TaskKind::default(),
            priority: DEFAULT_PRIORITY,
            holder: None,
            scope: Vec::new(),
            after: Vec::new(),
            waits_for: Vec::new(),
            blocks: Vec::new(),
            check: None,
            extra_check: None,
            eased_by: None,
            numbers: BTreeMap::new(),
            body: String::new(),
            remarks: Vec::new(),
            questions: Vec::new(),
            reason: None,
            work: None,
            submission: None,
            lease: None,
            verdict: None,
            awaits_review: false,
            waivers: Vec::new(),
            notes: Vec::new(),
            round: 0,
            rejections: 0,
            inconclusive: 0,
            failed_merges: 0,
            sent_back: None,
            overturned: Vec::new(),
            wants: Vec::new(),
            escalated: false,
            suspended: None,
            origin: None,
            imported: false,
            landed: None,
            on_target: Vec::new(),
            past_landings: Vec::new(),
            undone: false,
            shelved: false,
            opinions: BTreeMap::new(),
            cleared: None,
        }
    }

    pub fn is_held_by(&self, name: &Name) -> bool {
        self.state.is_held() && self.holder.as_ref() == Some(name)
    }

    /// Whether it is parked so that only the owner can open it.
    pub fn waits_for_owner(&self) -> bool {
        self.escalated || self.undone || self.shelved
    }

    /// Whether it is merged by the crew's work, and did not arrive finished.
    pub fn has_landed(&self) -> bool {
        self.state == State::Merged && !self.imported
    }

    /// Each of its submissions that has landed, oldest first.
    pub fn landings(&self) -> Vec<PastLanding> {
        let last = self.submission.as_ref().filter(|_| self.state == State::Merged);
        let last = last.map(|Submission { commit, base, .. }| PastLanding {
            commit: commit.clone(),
            base: base.clone(),
            reverted: false,
        });
        self.past_landings.iter().cloned().chain(last).collect()
    }

    /// The task's own check commands: the owner's and a session's.
    pub fn own_checks(&self) -> impl Iterator<Item = &String> {
        self.check.iter().chain(&self.extra_check)
    }

    /// Whether both cards have the same checks and the same kind.
    pub fn needs_same_proof_as(&self, other: &Card) -> bool {
        (&self.check, &self.extra_check, self.kind)
            == (&other.check, &other.extra_check, other.kind)
    }

    /// The branch of its holder, or else of the last session that saved work on it.
    pub fn branch(&self) -> Option<String> {
        let name = self.holder.as_ref().or(self.work.as_ref().map(|work| &work.by))?;
        Some(format!("artel/{}/{name}", self.id))
    }

    /// The files that no other task may hold at the same time: this task's scope or, if it has
    /// none, the files that it submitted.
    pub fn holds(&self) -> Vec<Glob> {
        match &self.submission {
            Some(submission) if self.scope.is_empty() => {
                submission.files.iter().map(|file| Glob::file(file)).collect()
            }
            _ => self.scope.clone(),
        }
    }

    /// The observer's evidence, or until there is any, the executor's.
    pub fn evidence(&self) -> Option<&Evidence> {
        self.verdict.as_ref().or(self.submission.as_ref().map(|submission| &submission.proof))
    }

    /// Makes any verification that is under way void, and puts a submitted task back in the
    /// observers' queue. A task in rework keeps its verdict, for the holder to read.
    pub(super) fn void_verdict(&mut self) {
        self.round += 1;
        (self.lease, self.awaits_review) = (None, false);
        if self.state.is_handed_in() {
            (self.state, self.verdict) = (State::Submitted, None);
        }
    }

    /// Records, for the next review, that its submission is being sent back. Format 1 did not.
    pub(super) fn record_sending_back(&mut self, format: Format, reason: &str) {
        if format > Format::FIRST {
            let times = self.sent_back.as_ref().map_or(0, |earlier| earlier.times) + 1;
            self.sent_back = Some(SentBack { times, reason: reason.into() });
        }
    }

    /// Parks the task until the owner opens it.
    pub fn shelve(&mut self, reason: &str) {
        (self.state, self.shelved, self.reason) = (State::Parked, true, Some(reason.into()));
    }

    /// Takes the task from its holder, which frees its scope, and puts it in `state`. Its commits
    /// stay pinned.
    pub fn remove_holder(&mut self, state: State, reason: Option<&str>) {
        self.state = state;
        self.round += 1;
        self.holder = None;
        self.lease = None;
        self.submission = None;
        self.suspended = None;
        self.wants.clear();
        self.reason = reason.map(str::to_owned).or(self.reason.take());
    }
}
