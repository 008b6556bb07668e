//! The board's rules, tried in memory: a file per subject, and here what they all start from.

use super::{
    Board,
    actor::Actor,
    card::{Card, State, Submission},
    claiming::Claim,
    config::Config,
    evidence::{BreakKind, Evidence, Outcome, Row},
    ids::{BreakId, Name, Oid, TaskId},
    journal::Event,
    judging::{Finding, RecordVerdict, Reject, TakeLease},
    landing::{Land, Landing},
    membership::Join,
    operation::Operation,
    planning::{AddTask, Draft, DropTask},
    records::{Records, Source},
    refusal::{Kind, Refusal},
    scope::Glob,
    settings::Configure,
    submitting::Submit,
};
use crate::conformance;
use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use std::{collections::BTreeMap, rc::Rc};

mod bar;
mod claiming;
mod crew;
mod files;
mod gate;
mod globs;
mod importing;
mod landing;
mod lifecycle;
mod numbering;
mod planning;
mod settings;
mod sharing;
mod signers;
mod soundness;
mod storage;
mod text;
mod verdict;
mod wanting;

pub(crate) fn name(text: &str) -> Name {
    text.parse().unwrap()
}

/// An object id whose short form shows `number` too.
pub(crate) fn oid(number: u64) -> Oid {
    format!("{number:010x}").repeat(4).parse().unwrap()
}

pub(crate) fn words(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|text| text.to_string()).collect()
}

pub(crate) fn globs(patterns: &[&str]) -> Vec<Glob> {
    patterns.iter().map(|pattern| pattern.parse().unwrap()).collect()
}

/// The ids of these cards, in their order.
pub(crate) fn ids(cards: impl IntoIterator<Item = Card>) -> Vec<TaskId> {
    cards.into_iter().map(|card| card.id).collect()
}

pub(crate) fn titled(title: &str) -> Draft {
    Draft { title: Some(title.into()), ..Draft::default() }
}

/// A break for each outcome, with the outcome's word as its id: `caught`, `survived`.
pub(crate) fn evidence(by: &str, outcomes: &[Outcome]) -> Evidence {
    let breaks = outcomes.iter().map(|outcome| row(outcome.into_str(), *outcome)).collect();
    Evidence {
        by: name(by),
        summary: String::new(),
        breaks,
        untried: 0,
        lines: None,
        caveats: Vec::new(),
        method: None,
        confinement: None,
    }
}

pub(crate) fn row(id: &str, outcome: Outcome) -> Row {
    let (id, file, what) = (BreakId(id.into()), String::new(), String::new());
    Row { id, kind: BreakKind::Hunk, file, line: 1, outcome, waived: false, what, off_task: false }
}

/// Commit 1 on base 0, with no break of its own.
pub(crate) fn submission(by: &str, files: &[&str]) -> Submission {
    Submission {
        commit: oid(1),
        base: oid(0),
        at: Timestamp::UNIX_EPOCH,
        files: words(files),
        registries: Vec::new(),
        guards: None,
        proof: evidence(by, &[]),
    }
}

/// Asserts a refusal of this kind with these words in its text, which is `MESSAGE; HINT`.
#[track_caller]
pub(crate) fn refused<T>(result: Result<T>, kind: Kind, words: &str) {
    let Err(error) = result else { panic!("not refused with {words:?}") };
    let refusal = Refusal::of(&error);
    let text = format!("{}; {}", refusal.message, refusal.hint);
    assert!(text.contains(words), "{text:?} lacks {words:?}");
    assert_eq!(refusal.kind, kind, "{text}");
}

/// A tree as the store would keep it: the text of each file, by path.
#[derive(Clone, Default)]
pub(crate) struct Tree(pub BTreeMap<String, String>);

impl Tree {
    /// Writes the changes of records that were opened on this tree, and opens the result.
    pub fn commit(&mut self, records: &Records) -> Records {
        for (path, text) in records.changes().unwrap() {
            match text {
                Some(text) => self.0.insert(path, text),
                None => self.0.remove(&path),
            };
        }
        Records::over(Rc::new(self.clone()))
    }
}

impl Source for Tree {
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.0.get(path).map(|text| text.clone().into_bytes()))
    }

    fn list(&self, folder: &str) -> Result<Vec<String>> {
        let below = self.0.keys().filter_map(|path| path.strip_prefix(folder)?.strip_prefix('/'));
        let mut names: Vec<_> = below.flat_map(|rest| rest.split('/').next()).collect();
        names.dedup();
        Ok(words(&names))
    }
}

/// A board with a clock. Its steps panic if they are refused; [`Scene::act`] tries any rule.
#[derive(Clone)]
pub(crate) struct Scene {
    pub board: Board,
    pub now: Timestamp,
    /// The sessions that are not live.
    pub stale: Vec<&'static str>,
    /// What the last rule logged.
    pub events: Vec<Event>,
    /// The board's files as of the last [`Scene::reopen`].
    pub tree: Tree,
}

impl Scene {
    /// `lead` coordinates, `one` and `two` execute, and `eye` observes.
    pub fn new() -> Scene {
        Scene::with_crew(&["lead", "one", "eye", "two"])
    }

    /// Each name takes the next vacant place. The target is `main`, and the check `make test`.
    pub fn with_crew(names: &[&str]) -> Scene {
        let check = Some("make test".into());
        let mut board = Board::create(Config { target: "main".into(), check, ..Config::default() });
        for member in names {
            let actor =
                Actor { name: &name(member), now: Timestamp::UNIX_EPOCH, is_live: &|_| true };
            Join { role: None, clone: None }.apply(&mut board, actor).unwrap();
        }
        let (events, now) = (board.records_mut().take_events(), Timestamp::UNIX_EPOCH);
        Scene { board, now, stale: Vec::new(), events, tree: Tree::default() }
    }

    pub fn pass(&mut self, seconds: i64) {
        self.now += SignedDuration::from_secs(seconds);
    }

    /// Asks the board something as `by`.
    pub fn view<T>(&self, by: &str, question: impl FnOnce(&Board, Actor) -> T) -> T {
        let is_live = |name: &Name| !self.stale.contains(&name.as_str());
        question(&self.board, Actor { name: &name(by), now: self.now, is_live: &is_live })
    }

    /// Runs an operation as the store does: its changes are kept only if it succeeds and logs an
    /// event. Every test that comes through here also shows that a receiver accepts the change.
    pub fn act<O: Operation>(&mut self, by: &str, operation: O) -> Result<O::Output> {
        let mut board = self.board.clone();
        let result = self.view(by, |_, actor| operation.apply(&mut board, actor))?;
        self.events = board.records_mut().take_events();
        if !self.events.is_empty() {
            let paths = board.changed_since(&self.board);
            if let Err(error) = conformance::check(&self.board, &board, &name(by), &paths) {
                panic!("a receiver refuses {:?}: {error:#}", self.journal());
            }
            self.board = board;
        }
        Ok(result)
    }

    /// What the last rule logged, as lines such as `claim 1: task 1`.
    pub fn journal(&self) -> Vec<String> {
        self.events.iter().map(Event::line).collect()
    }

    /// Saves the board as YAML text, and goes on with what reads back.
    pub fn reopen(&mut self) {
        self.board = Board::open(self.tree.commit(&self.board)).unwrap();
    }

    #[track_caller]
    pub fn card(&self, id: TaskId) -> Card {
        self.board.card(id).unwrap()
    }

    #[track_caller]
    pub fn state(&self, id: TaskId) -> State {
        self.card(id).state
    }

    #[track_caller]
    pub fn set(&mut self, key: &str, value: &[&str]) {
        self.act("owner", Configure { key, words: &words(value) }).unwrap();
    }

    /// Adds a task with this scope, titled `task N`.
    #[track_caller]
    pub fn add(&mut self, scope: &[&str]) -> TaskId {
        self.add_with(Draft { scope: Some(globs(scope)), ..Draft::default() })
    }

    #[track_caller]
    pub fn add_with(&mut self, mut draft: Draft) -> TaskId {
        draft.title.get_or_insert(format!("task {}", self.board.ledger().unwrap().last_id + 1));
        self.act("owner", AddTask { draft: &draft, numbers: &[] }).unwrap().id
    }

    #[track_caller]
    pub fn add_after(&mut self, earlier: &[TaskId]) -> TaskId {
        self.add_with(Draft { after: Some(earlier.into()), ..Draft::default() })
    }

    pub fn ready(&self) -> Vec<TaskId> {
        ids(self.board.queues().ready().unwrap().map(Result::unwrap))
    }

    #[track_caller]
    pub fn claim(&mut self, by: &str, id: TaskId) -> Card {
        self.act(by, Claim { id: Some(id) }).unwrap()
    }

    #[track_caller]
    pub fn submit(&mut self, by: &str, id: TaskId, files: &[&str]) -> Card {
        let submission = Submission { at: self.now, ..submission(by, files) };
        self.act(by, Submit { id, submission: &submission, note: None }).unwrap()
    }

    #[track_caller]
    pub fn lease(&mut self, by: &str, id: TaskId) -> Card {
        self.act(by, TakeLease { id: Some(id) }).unwrap()
    }

    /// Takes the lease, and records a run with this finding.
    #[track_caller]
    pub fn find(&mut self, by: &str, id: TaskId, finding: Finding) -> Card {
        let leased = self.lease(by, id);
        self.act(
            by,
            RecordVerdict { leased: &leased, finding: &finding, awaits_review: false, note: None },
        )
        .unwrap()
        .0
    }

    #[track_caller]
    pub fn verify(&mut self, by: &str, id: TaskId, outcomes: &[Outcome]) -> Card {
        self.find(by, id, Finding::Evidence(evidence(by, outcomes)))
    }

    #[track_caller]
    pub fn reject(&mut self, by: &str, id: TaskId) -> Card {
        let seen = self.card(id);
        self.act(by, Reject { seen: &seen, reason: "unguarded", note: None }).unwrap().0
    }

    /// What a gate that began now would land.
    pub fn landing(&self, ids: &[TaskId]) -> Landing {
        Landing {
            after: self.board.ledger().unwrap().landed.clone(),
            tip: oid(0x100 + u64::from(self.board.count_of(State::Merged).unwrap())),
            tasks: ids.iter().map(|id| self.card(*id)).collect(),
            pushed: None,
            what: String::new(),
            note: oid(2),
            on_target: [].into(),
            replaced: None,
        }
    }

    #[track_caller]
    pub fn land(&mut self, ids: &[TaskId]) {
        let landing = self.landing(ids);
        self.act("owner", Land { landing: &landing }).unwrap().unwrap();
    }

    /// Takes a task to `state` by the rules, with `one` as its executor and `eye` as its judge.
    #[track_caller]
    pub fn bring(&mut self, id: TaskId, state: State) {
        for _ in 0..10 {
            match (self.state(id), state) {
                (reached, _) if reached == state => return,
                (_, State::Dropped) => {
                    self.act("owner", DropTask { id, reason: None, work: None }).unwrap();
                }
                (State::Open | State::Rework, _) => drop(self.claim("one", id)),
                (State::Claimed, _) => drop(self.submit("one", id, &[])),
                (State::Submitted, State::Rework | State::Parked) => drop(self.reject("eye", id)),
                (State::Submitted, _) => drop(self.verify("eye", id, &[Outcome::Caught])),
                _ => self.land(&[id]),
            }
        }
        panic!("task {id} does not become {state}");
    }

    /// Adds a task with no scope, and brings it to `state`.
    #[track_caller]
    pub fn task_in(&mut self, state: State) -> TaskId {
        let id = self.add(&[]);
        self.bring(id, state);
        id
    }
}
