//! Tries random operations, with random arguments, as random sessions. Many are refused.

use super::*;
use crate::{
    board::{
        card::{State, Submission, TaskKind, Work},
        claiming::{Assign, Claim, Release, WidenScope},
        crew::Role,
        evidence::{Breakdown, Outcome},
        format::Format,
        gate::Allow,
        goal::{MeetGoal, SetGoal},
        ids::{BreakId, Name},
        importing::{Entry, Import, Need},
        judging::{EndLease, Finding, RecordVerdict, Reject, TakeLease, Waive},
        landing::{Blame, Land, Landing, Retarget, SendBack},
        membership::{Join, Leave},
        numbering::IssueNumber,
        planning::{AddRemark, AddTask, DropTask},
        pull_requests::{Published, PullRequests, RecordPullRequests},
        records::Records,
        reimporting::{Change, Reimport},
        reopening::{Reopen, Undo},
        review::EndReview,
        sealed::Envelope,
        settings::{Configure, SetSigners},
        sharing::{CloneId, MoveName, Offer, Share, Withhold},
        span::Span,
        submitting::Submit,
        tests::{evidence, submission},
        wanting::WantFiles,
    },
    discussion::tests::room::Room,
    ring::{
        health::{EndOutage, RecordFlakes, RecordKnownFailures, RecordOutage},
        owner::{self, Answer, Escalate, Ruling},
        question::{Asked, Ballot},
        takeover::{HandOver, Rescue, Resume},
        tests::asked,
        voting::{Ask, CloseOverdue, DismissPanel, Vote},
        watch::Silence,
    },
};
use strum::VariantArray;

const NAMES: [&str; 6] = ["owner", "lead", "eye", "one", "two", "new"];

pub struct Player {
    pub scene: Scene,
    rng: Rng,
    /// What the sessions' own refs hold.
    sealed: Records,
    objects: u64,
    by: &'static str,
}

impl Player {
    /// One board in four stays in the first format, whose rules differ.
    pub fn new(seed: u64) -> Player {
        let scene = if seed % 4 == 3 { Scene::new().in_first_format() } else { Scene::new() };
        Player {
            scene,
            rng: Rng::with_seed(seed),
            sealed: Records::default(),
            objects: 1000,
            by: "",
        }
    }

    /// Who changed the board; `None` if the operation was refused or had nothing to do.
    pub fn try_something(&mut self) -> Option<&'static str> {
        self.scene.pass(self.rng.i64(0..120));
        self.scene.stale = NAMES.into_iter().filter(|_| self.rng.u8(..3) == 0).collect();
        self.scene.events.clear();
        match self.rng.u8(..23) {
            0..3 => self.plan(),
            3..8 => self.execute(),
            8..13 => self.judge(),
            13..15 => self.talk(),
            15..18 | 20 => self.discuss(),
            19 => self.review_the_night(),
            18 => self.see_to_the_night(),
            _ => self.administer(),
        };
        (!self.scene.events.is_empty()).then_some(self.by)
    }

    /// Runs the operation mostly as `likely`, and now and then as anyone.
    fn act(&mut self, likely: &str, operation: impl Operation) -> Option<()> {
        let likely =
            NAMES.into_iter().find(|name| *name == likely).filter(|_| self.rng.u8(..5) > 0);
        self.by = likely.unwrap_or_else(|| self.anyone());
        self.scene.act(self.by, operation).ok().map(drop)
    }

    fn anyone(&mut self) -> &'static str {
        self.rng.choice(NAMES).unwrap()
    }

    fn object(&mut self) -> crate::board::ids::Oid {
        self.objects += 1;
        oid(self.objects)
    }

    fn maybe<T>(&mut self, make: impl FnOnce(&mut Player) -> T) -> Option<T> {
        (self.rng.u8(..3) == 0).then(|| make(self))
    }

    fn card_in(&mut self, states: &[State]) -> Option<Card> {
        let cards = states.iter().flat_map(|state| self.scene.board.in_state(*state).unwrap());
        self.rng.choice(Vec::from_iter(cards))
    }

    fn any_id(&mut self) -> TaskId {
        TaskId(self.rng.u32(1..=self.scene.board.ledger().unwrap().last_id + 1))
    }

    fn work(&mut self) -> Option<Work> {
        self.maybe(|it| Work { commit: it.object(), base: None, by: name("one"), snapshot: None })
    }

    fn draft(&mut self) -> Draft {
        Draft {
            title: Some(format!("task {}", self.rng.u8(..40))),
            scope: self.maybe(|it| globs(&[&format!("{}/**", it.rng.lowercase())])),
            after: self.maybe(|it| vec![it.any_id(), it.any_id()]),
            check: self.maybe(|it| it.rng.choice(["", "true", "make"]).unwrap().into()),
            priority: self.maybe(|it| it.rng.u8(..5)),
            kind: self.maybe(|it| *it.rng.choice(TaskKind::VARIANTS).unwrap()),
            body: self.maybe(|it| it.rng.lowercase().into()),
            again: self.rng.bool(),
        }
    }

    fn plan(&mut self) -> Option<()> {
        let (draft, id, work, counter) = (&self.draft(), self.any_id(), self.work(), &name("db"));
        match self.rng.u8(..12) {
            0..3 => {
                let numbers = &Vec::from_iter(self.maybe(|it| (counter.clone(), it.rng.u64(..9))));
                self.act("lead", AddTask { draft, numbers })
            }
            3..6 => self.act("lead", EditTask { id, draft }),
            6 => self.act("owner", EditTask { id, draft }),
            7 => {
                let reason = self.maybe(|_| "no need");
                self.act("lead", DropTask { id, reason, work })
            }
            8 => self.act("two", AddRemark { id, text: "seen" }),
            9 => {
                let task = self.rng.bool().then_some(id);
                self.act("lead", IssueNumber { counter, task, floor: 3 })
            }
            _ => {
                let entry = |_| Entry {
                    place: String::new(),
                    origin: self.rng.u8(..60).to_string(),
                    draft: self.draft(),
                    is_done: self.rng.u8(..4) == 0,
                    held_back: (self.rng.u8(..6) == 0).then(|| "deferred".into()),
                    after: [
                        self.maybe(|it| Need::Entry(it.rng.usize(..2))),
                        self.maybe(|it| Need::Named(it.any_id().to_string())),
                    ]
                    .into_iter()
                    .flatten()
                    .collect(),
                };
                let entries = &Vec::from_iter((0..2).map(entry));
                let board = &self.scene.board;
                match board.card(id).ok().filter(|card| card.origin.is_some()) {
                    Some(card) => {
                        let change = Change::towards(board, &card, &entries[0], &[id, TaskId(1)]);
                        self.act("lead", Reimport { changes: &[change.ok()?], source: "plan" })
                    }
                    None => self.act("lead", Import { entries, source: "plan" }),
                }
            }
        }
    }

    fn execute(&mut self) -> Option<()> {
        let (executor, work) = (self.rng.choice(["one", "two"])?, self.work());
        if self.rng.u8(..3) == 0 {
            return self.act(executor, Claim { id: None });
        }
        let states = if self.rng.u8(..4) > 0 { &[Claimed, Rework][..] } else { State::VARIANTS };
        let card = self.card_in(states)?;
        let (id, holder) = (card.id, card.holder.unwrap_or(name(executor)));
        match self.rng.u8(..17) {
            0 => self.act("lead", Assign { id, name: &name(executor), work }),
            1 => self.act(holder.as_str(), Release { id, work }),
            2 => {
                let globs = &globs(&[&self.rng.lowercase().to_string()]);
                self.act(holder.as_str(), WidenScope { id, globs })
            }
            5..8 => {
                let globs = &self.card_in(&State::HELD)?.holds();
                self.act(holder.as_str(), WantFiles { id, globs, work })
            }
            3 => self.act("two", Rescue { silence: &silent(holder), beat: None, id, work }),
            4 => self.act(holder.as_str(), Escalate { text: "May I?", task: Some(id), work }),
            _ => {
                let (commit, note) = (self.object(), Some(self.object()));
                let submission = &Submission { commit, ..submission(holder.as_str(), &[]) };
                self.act(holder.as_str(), Submit { id, submission, note })
            }
        }
    }

    fn judge(&mut self) -> Option<()> {
        let (card, note) = (&self.card_in(&[Submitted, Verified])?, Some(self.object()));
        let (id, reason) = (card.id, "a reason");
        match (&card.lease, self.rng.u8(..10)) {
            (_, 0) => self.act("eye", Reject { seen: card, reason, note }),
            (Some(judge), 1) => self.act(judge.as_str(), EndLease { id, why: reason }),
            (Some(judge), roll) => {
                let outcomes = [0; 2].map(|_| *self.rng.choice(Outcome::VARIANTS).unwrap());
                let finding = &match roll {
                    2 => Finding::Red(reason.into()),
                    3 => Finding::Inconclusive(reason.into()),
                    _ => Finding::Evidence(evidence(judge.as_str(), &outcomes)),
                };
                let awaits_review = self.rng.u8(..3) == 0;
                self.act(
                    judge.as_str(),
                    RecordVerdict { leased: card, finding, awaits_review, note },
                )
            }
            (None, 5..) if card.is_in_review() => {
                let failure = self.maybe(|_| reason);
                self.act("eye", EndReview { seen: card, failure })
            }
            (None, 1) => {
                let blame = self.rng.choice([Blame::Task, Blame::Nobody])?;
                self.act("lead", SendBack { gated: card, reason, blame })
            }
            (None, 2..5) if card.verdict.is_some() => {
                let breaks = &[BreakId("survived".into())];
                self.act("eye", Waive { seen: card, breaks, reason, note })
            }
            (None, 5..8) if card.state == Verified => {
                let tasks = self.scene.board.queues().to_merge().unwrap();
                let (tip, pushed) = (self.object(), self.maybe(Player::object));
                let on_target = tasks.iter().map(|card| (card.id, vec![tip.clone()])).collect();
                let replaced = self.maybe(Player::object);
                let landing =
                    &Landing { tasks, tip, pushed, on_target, replaced, ..self.scene.landing(&[]) };
                self.act("lead", Land { landing })
            }
            (None, _) => self.act("eye", TakeLease { id: Some(id) }),
        }
    }

    fn talk(&mut self) -> Option<()> {
        let (id, by) = (self.scene.board.questions().last_id().unwrap(), self.anyone());
        let content = Ballot { option: self.rng.choice(asked().options)?, reason: "best".into() };
        let salt = self.object().to_string();
        let seal = &self.sealed.put_sealed(Envelope { salt, content }).unwrap();
        let sealed = self.sealed.clone();
        let open = &|_: &Name, seal: &_| sealed.unseal(seal);
        match self.rng.u8(..10) {
            0 | 1 => {
                let panel = &Vec::from_iter(self.maybe(|_| name("new")));
                let task = self.card_in(State::VARIANTS).map(|card| card.id);
                self.act(by, Ask { asked: &Asked { task, ..asked() }, panel })
            }
            2 => self.act(by, DismissPanel { id, why: "it hangs" }),
            3 => self.act(by, CloseOverdue { open }),
            4 => self.act(by, Escalate { text: "Deploy?", task: None, work: None }),
            5 | 6 => {
                let id = self.rng.choice(owner::waiting(&self.scene.board).unwrap())?.id;
                let ruling = self.rng.choice([Ruling::GoOn, Ruling::Rework])?;
                self.act("owner", Answer { id, text: "Yes", ruling })
            }
            _ => self.act(by, Vote { id, seal, open }),
        }
    }

    /// The goal, and the health of the base. The first format has neither.
    fn see_to_the_night(&mut self) -> Option<()> {
        (self.scene.board.format().unwrap() > Format::FIRST).then_some(())?;
        let tests = &(0..self.rng.u8(..3)).map(|_| self.rng.u8(..4).to_string()).collect();
        match self.rng.u8(..8) {
            0 => {
                let text = self.rng.choice([None, Some("Ship"), Some("Mend")])?;
                self.act("owner", SetGoal { text })
            }
            1 => self.act("lead", MeetGoal { why: "it landed" }),
            2 | 3 => self.act("eye", RecordKnownFailures { tests }),
            4 => self.act("one", RecordFlakes { tests }),
            5 => self.act("two", EndOutage),
            _ => {
                let (tasks, base) = (&[self.card_in(&State::HELD)?.id], &self.object());
                self.act("one", RecordOutage { cause: Breakdown::Unnamed, base, tasks })
            }
        }
    }

    fn review_the_night(&mut self) -> Option<()> {
        let (id, reason) = (self.card_in(&[State::Merged])?.id, "not wanted");
        match self.rng.u8(..3) {
            0 => self.act("owner", Reopen { id, reason }),
            1 => {
                let (tip, note) = (self.object(), self.object());
                let on_target = [(id, vec![tip.clone()])].into();
                let landing = &Landing { tip, note, on_target, ..self.scene.landing(&[]) };
                self.act("owner", Undo { id, reason, landing })
            }
            _ => {
                let published = Published { tasks: vec![id], ..Published::default() };
                let branches = [(self.rng.lowercase().into(), published)].into();
                let record = &PullRequests { branches, ..PullRequests::default() };
                self.act("owner", RecordPullRequests { record, what: reason })
            }
        }
    }

    fn discuss(&mut self) -> Option<()> {
        let mut room = Room { scene: self.scene.clone(), sealed: self.sealed.clone() };
        self.by = room.try_something(&mut self.rng)?;
        Room { scene: self.scene, sealed: self.sealed } = room;
        Some(())
    }

    fn administer(&mut self) -> Option<()> {
        let (commit, by, board) = (&self.object(), self.anyone(), self.scene.board.clone());
        let clone = &CloneId(self.rng.lowercase().into());
        match self.rng.u8(..16) {
            0 => self.act("two", Leave),
            1..4 => {
                let (role, clone) = (
                    self.maybe(|it| *it.rng.choice(Role::VARIANTS).unwrap()),
                    self.maybe(|_| clone),
                );
                let by = self
                    .rng
                    .choice(&board.crew().unwrap().former)
                    .map_or(by.into(), Name::to_string);
                self.act(&by, Join { role, clone })
            }
            4 | 5 => {
                let silence = &silent(board.crew().unwrap().coordinator.clone()?);
                self.act(by, HandOver { silence, beat: None, heir: &name("eye") })
            }
            6..8 => self.act("lead", Resume),
            8 | 9 => {
                let settings = [
                    ("check", "true"),
                    ("check", "make"),
                    ("tick", "1m"),
                    ("tick", ""),
                    ("docs", "a/**"),
                    ("max_breaks", "20"),
                ];
                let (key, value) = self.rng.choice(settings)?;
                self.act("owner", Configure { key, words: &words(&[value]) })
            }
            10 => {
                let (landed, offer) =
                    (board.ledger().unwrap().landed.clone(), self.maybe(|_| Offer { commit }));
                self.act(
                    "owner",
                    Retarget { branch: by, tip: commit, after: landed.as_ref(), offer },
                )
            }
            11 => {
                let offer = self.maybe(|_| Offer { commit });
                self.act("owner", Allow { commit, tree: commit, reason: "mine", offer })
            }
            12 => match crate::board::sharing::of(&board).unwrap() {
                None => self.act("owner", Share { clone, offered: None }),
                Some(_) => self.act(by, MoveName { clone }),
            },
            13 => self.act("owner", Offer { commit }),
            14 => self.act("owner", Withhold { commits: &[commit.clone()].into() }),
            _ => {
                let line = |(nth, name)| format!("{name} ssh-ed25519 AAAAkey{nth}");
                let words = Vec::from_iter(
                    NAMES.into_iter().enumerate().map(line).filter(|_| self.rng.u8(..8) > 0),
                );
                self.act("owner", SetSigners { words, tips: [(by.into(), commit.clone())].into() })
            }
        }
    }
}

fn silent(name: Name) -> Silence {
    Silence { name, beat: None, length: Span::minutes(30) }
}
