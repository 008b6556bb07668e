//! A night of 70 tasks, written through the library with made-up runs in place of checks.

use crate::{assert_has, world::World};
use git_artel::{
    board::{
        card::{Card, Submission},
        claiming::Claim,
        crew::Role,
        evidence::{BreakKind, Evidence, Outcome, Run, Trial},
        ids::{BreakId, Name, Oid},
        judging::{Finding, RecordVerdict, Reject, TakeLease},
        landing::{Land, Landing},
        membership::Join,
        note::{Note, Step},
        operation::Operation,
        planning::{AddTask, Draft},
        span::Span,
        submitting::Submit,
    },
    ring::{
        owner::Escalate,
        question::Asked,
        takeover::{HandOver, Rescue, Resume},
        voting::{Ask, CloseOverdue},
        watch::Silence,
    },
    store::{Clock, Store},
};
use jiff::Timestamp;
use std::{ops::Range, path::Path, time::Duration};

const VERBS: [&str; 7] =
    ["Rate-limit", "Validate", "Cache", "Retry", "Audit", "Paginate", "Expire"];
const THINGS: [&str; 5] = [
    "transfer codes",
    "the card list",
    "振込の通知",
    "standing orders that fall on a holiday",
    "logins",
];
const CREW: [(&str, Role); 5] = [
    ("lead", Role::Coordinator),
    ("executor-1", Role::Executor),
    ("executor-2", Role::Executor),
    ("executor-3", Role::Executor),
    ("observer", Role::Observer),
];
const LEAD_IS_SILENT: Range<u64> = 171..330;
const EXECUTOR_IS_SILENT: Range<u64> = 401..470;

struct Night {
    store: Store,
    commit: Oid,
    /// Each executor's minutes of writing left.
    busy: [u64; 3],
    /// When the open question closes.
    closes_at: Option<Timestamp>,
}

fn name(text: &str) -> Name {
    text.parse().unwrap()
}

fn run(summary: &str) -> Run {
    let (command, summary, sha256) = ("make test".into(), summary.into(), String::new());
    Run {
        known_failures: Vec::new(),
        flaky: Vec::new(),
        more_failing: 0,
        command,
        exit: Some(0),
        summary,
        failing: Vec::new(),
        millis: 90_000,
        sha256,
        confinement: None,
    }
}

impl Night {
    fn act<O: Operation>(&self, by: &str, operation: O) -> O::Output {
        self.store.write(|_, _| true, |_| Ok((name(by), operation.clone()))).unwrap()
    }

    fn note(&self, step: Step, card: &Card, breaks: Vec<Trial>) -> Oid {
        let note = Note {
            step,
            tasks: vec![card.id],
            result: String::new(),
            by: name("observer"),
            at: self.store.clock.now(),
            commit: format!("{:02}{:038}", card.id.0, card.round).parse().unwrap(),
            tree: self.commit.clone(),
            base: self.commit.clone(),
            guards: None,
            checks: vec![run("412 passed")],
            breaks,
            untried: None,
            lines: None,
            caveats: Vec::new(),
            landed_as: [].into(),
            withdrawn: Vec::new(),
            waivers: Vec::new(),
        };
        self.store.notes().add(&note).unwrap()
    }

    fn execute(&mut self, nth: usize) {
        let (by, board) = (CREW[nth + 1].0, self.store.board().unwrap());
        self.busy[nth] = self.busy[nth].saturating_sub(1);
        match board.queues().claimed_by(&name(by)).unwrap() {
            Some(card) if self.busy[nth] == 0 && card.id.0 % 33 == 0 => {
                let text = "May I run the migration on staging? It drops the old column.";
                self.act(by, Escalate { text, task: Some(card.id), work: None });
            }
            Some(card) if self.busy[nth] == 0 => {
                let submission = Submission {
                    commit: self.commit.clone(),
                    base: self.commit.clone(),
                    at: self.store.clock.now(),
                    files: Vec::new(),
                    registries: Vec::new(),
                    guards: Some("the limit, and its reset".into()),
                    proof: Evidence::new(&name(by), &run("412 passed"), &[], 0),
                };
                self.act(by, Submit { id: card.id, submission: &submission, note: None });
            }
            None if board.queues().own_work(&name(by)).unwrap().is_some()
                || board.queues().ready().unwrap().next().is_some() =>
            {
                let card = self.act(by, Claim { id: None });
                self.busy[nth] =
                    if card.rejections > 0 { 6 } else { 9 + u64::from(card.id.0 * 7 % 19) };
            }
            _ => {}
        }
    }

    fn observe(&self) {
        let held = self.store.board().unwrap().held().unwrap();
        if let Some(card) = held.iter().find(|card| card.lease.is_some()) {
            let is_weak = card.id.0 % 8 == 3 && card.rejections == 0;
            let trial = |line| {
                Trial {
                    run_by: Vec::new(),
                    off_task: false,
                id: BreakId(format!("b{line}")),
                kind: BreakKind::Mutant,
                file: "src/limits.rs".into(),
                line,
                outcome: if is_weak && line == 42 { Outcome::Survived } else { Outcome::Caught },
                what: "shift the bound".into(),
                patch: "@@ -1,2 +1,2 @@\n fn allows(&self) -> bool {\n-    self.tries < MOST\n+    self.tries <= MOST\n".into(),
                run: Some(run("411 passed, 1 failed")),
            }
            };
            let trials: Vec<Trial> = (40..46).map(trial).collect();
            let found = Evidence::new(&name("observer"), &run("412 passed"), &trials, 0);
            let (found, note) = (Finding::Evidence(found), self.note(Step::Verify, card, trials));
            self.act(
                "observer",
                RecordVerdict {
                    leased: card,
                    finding: &found,
                    awaits_review: false,
                    note: Some(note),
                },
            );
            if is_weak {
                self.act(
                    "observer",
                    Reject { seen: card, reason: "no test at the limit", note: None },
                );
            }
        } else if held.iter().any(|card| card.submission.is_some() && card.verdict.is_none()) {
            self.act("observer", TakeLease { id: None });
        }
    }

    fn merge(&self, by: &str) {
        let board = self.store.board().unwrap();
        let tasks = board.queues().to_merge().unwrap();
        let Some(first) = tasks.first() else { return };
        let (note, after) =
            (self.note(Step::Merge, first, Vec::new()), board.ledger().unwrap().landed.clone());
        let landing = Landing {
            after,
            tip: self.commit.clone(),
            pushed: None,
            tasks,
            what: String::new(),
            note,
            on_target: [].into(),
            replaced: None,
        };
        self.act(by, Land { landing: &landing });
    }

    fn pass(&mut self, minute: u64) {
        let is_up = |by: &str| match by {
            "lead" => !LEAD_IS_SILENT.contains(&minute),
            "executor-2" => !EXECUTOR_IS_SILENT.contains(&minute),
            _ => true,
        };
        for (by, _) in CREW.iter().filter(|(by, _)| is_up(by) && minute.is_multiple_of(8)) {
            self.store.beats().write(&name(by)).unwrap();
        }
        let silence = |of| Silence { name: name(of), beat: None, length: Span::minutes(30) };
        let board = self.store.board().unwrap();
        if !is_up("lead") && minute > LEAD_IS_SILENT.start + 10 {
            self.act(
                "observer",
                HandOver { silence: &silence("lead"), beat: None, heir: &name("observer") },
            );
        } else if minute == LEAD_IS_SILENT.end {
            self.act("lead", Resume);
        } else if minute == EXECUTOR_IS_SILENT.start + 30 {
            let id = board.queues().claimed_by(&name("executor-2")).unwrap().unwrap().id;
            self.act(
                "lead",
                Rescue { silence: &silence("executor-2"), beat: None, id, work: None },
            );
        }
        if minute % 100 == 50 {
            let asked = Asked {
                text: "Commit the generated client?".into(),
                options: vec!["commit".into(), "ignore".into()],
                default: "ignore".into(),
                undo_cost: "one commit".into(),
                task: None,
            };
            let closes_at = self.act("executor-1", Ask { asked: &asked, panel: &[] }).closes_at;
            self.closes_at = Some(closes_at);
        }
        if self.closes_at.take_if(|at| *at <= self.store.clock.now()).is_some() {
            self.act("executor-1", CloseOverdue { open: &|_, _| Ok(None) });
        }
        (0..3).filter(|nth| is_up(CREW[nth + 1].0)).for_each(|nth| self.execute(nth));
        let coordinator = board.crew().unwrap().coordinator.clone().unwrap();
        if minute % 3 == 2 && is_up(coordinator.as_str()) {
            self.merge(coordinator.as_str());
        }
        if minute.is_multiple_of(2) {
            self.observe();
        }
    }
}

/// It leaves its page in `target/tmp/`, to be looked at.
#[test]
#[ignore = "writes about a thousand commits"]
fn a_night_of_seventy_tasks_fits_one_screen_with_every_section() {
    let (world, owner) = World::board();
    let mut store = Store::open(&owner.dir).unwrap();
    store.clock = Clock::offset_by(Some(world.path("clock")));
    let mut night =
        Night { store, commit: owner.rev("HEAD").parse().unwrap(), busy: [0; 3], closes_at: None };
    for (by, role) in CREW {
        night.act(by, Join { role: Some(role), clone: None });
    }
    for nth in 0..72 {
        let title = Some(format!("{} {}", VERBS[nth % 7], THINGS[nth % 5]));
        night.act(
            "lead",
            AddTask { draft: &Draft { title, again: true, ..Draft::default() }, numbers: &[] },
        );
    }
    let began = std::time::Instant::now();
    for minute in 0..540 {
        world.set_clock(Duration::from_mins(minute).saturating_sub(began.elapsed()));
        night.pass(minute);
    }

    let page = Path::new(env!("CARGO_TARGET_TMPDIR")).join("seventy.html");
    let text = owner.ok(&["report", "--html", page.to_str().unwrap()]);
    println!("{text}");
    assert_has!(&text, "Needs you: 2", "Landed: 70 tasks", "Caught: 9 tasks", "Decisions: 5");
    assert_has!(&text, "Takeovers: 2", "from executor-2, silent for", "a silent executor held");
    assert_has!(&text, "while verified work waited", "while nothing was under way");
    assert!(text.lines().count() <= 22, "{text}");
    assert!(text.lines().rev().skip(1).all(|line| line.chars().count() <= 80), "{text}");
    assert_eq!(
        owner.ok(&["report", "--all"]).matches("by default; to undo: one commit").count(),
        5
    );
}
