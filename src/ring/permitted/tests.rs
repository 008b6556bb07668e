//! Forgeries are refused. That real commits pass is held here for the rarer rules, and by the
//! simulation for the rest.

use super::permitted;
use crate::{
    board::{
        Board,
        card::{Card, State, Submission},
        config::Config,
        crew::{Actor, Member, Role},
        evidence::{BreakKind, Evidence, Outcome, Row, Waiver},
        ids::{BreakId, Name, Oid, TaskId},
        landing::Landing,
        planning::Draft,
        records::Records,
        sealed::Envelope,
        sharing::CloneId,
        verdict::Finding,
    },
    ring::question::{self, Asked, Ballot, Standing},
};
use anyhow::Result;
use jiff::Timestamp;

const TASK: TaskId = TaskId(1);

fn name(text: &str) -> Name {
    text.parse().unwrap()
}

fn oid() -> Oid {
    "1".repeat(40).parse().unwrap()
}

fn evidence(by: &str, outcomes: &[Outcome]) -> Evidence {
    let row = |outcome: &Outcome| Row {
        id: BreakId(outcome.to_string()),
        kind: BreakKind::Hunk,
        file: String::new(),
        line: 1,
        outcome: *outcome,
        waived: false,
        what: String::new(),
    };
    let breaks = outcomes.iter().map(row).collect();
    Evidence { by: name(by), summary: String::new(), breaks, untried: 0 }
}

fn judged<T>(
    old: &Board,
    by: &str,
    change: impl FnOnce(&mut Board, Actor) -> Result<T>,
) -> Result<Board> {
    let (mut new, by) = (old.clone(), name(by));
    change(&mut new, Actor { name: &by, now: Timestamp::UNIX_EPOCH, is_live: &|_| false }).unwrap();
    permitted(old, &new, &by, &new.changed_since(old)).map(|()| new)
}

#[track_caller]
fn act<T>(board: &mut Board, by: &str, rule: impl FnOnce(&mut Board, Actor) -> Result<T>) {
    *board = judged(board, by, rule).unwrap();
}

#[track_caller]
fn forge<T>(board: &Board, by: &str, why: &str, change: impl FnOnce(&mut Board) -> Result<T>) {
    let error = judged(board, by, |board, _| change(board)).err().expect("it was permitted");
    assert!(error.to_string().contains(why), "{error}");
}

#[track_caller]
fn forge_card(board: &Board, by: &str, why: &str, change: impl FnOnce(&mut Card)) {
    forge(board, by, why, |board| {
        let mut card = board.card(TASK)?;
        change(&mut card);
        board.save(&card)
    });
}

/// A crew of four, and one task that `holder` has submitted.
fn submitted(holder: &str) -> Board {
    let mut board = Board::create(Config::default());
    for member in ["lead", "one", "eye", "two"] {
        act(&mut board, member, |board, actor| board.join(Some(actor.name), None));
    }
    let draft = Draft { title: Some("task".into()), ..Draft::default() };
    act(&mut board, "lead", |board, actor| board.add(actor, &draft));
    act(&mut board, "lead", |board, actor| board.assign(actor, TASK, &name(holder), None));
    let submission = Submission {
        commit: oid(),
        base: oid(),
        at: Timestamp::UNIX_EPOCH,
        files: vec!["a".into()],
        registries: Vec::new(),
        guards: None,
        proof: evidence(holder, &[]),
    };
    act(&mut board, holder, |board, actor| board.submit(actor, TASK, &submission, None));
    board
}

fn verified() -> Board {
    let mut board = submitted("one");
    let finding = Finding::Evidence(evidence("eye", &[Outcome::Caught, Outcome::Survived]));
    act(&mut board, "eye", |board, actor| board.lease(actor, None));
    act(&mut board, "eye", |board, actor| {
        board.conclude(actor, &board.card(TASK)?, &finding, None)
    });
    let survivor = [BreakId("survived".into())];
    act(&mut board, "eye", |board, actor| {
        board.waive(actor, &board.card(TASK)?, &survivor, "harmless", Some(&oid()))
    });
    board
}

#[test]
fn the_rarer_rules_are_permitted() {
    let board = verified();
    let check = Draft { check: Some("true".into()), ..Draft::default() };
    judged(&board, "lead", |board, actor| board.edit(actor, TASK, &check)).unwrap();
    judged(&board, "lead", |board, actor| board.configure(actor, "check", &["x".into()])).unwrap();
    judged(&board, "lead", |board, actor| board.drop_task(actor, TASK, Some("no"), None)).unwrap();
    judged(&board, "lead", |board, actor| board.leave(actor)).unwrap();
    judged(&board, "one", |board, actor| board.widen(actor, TASK, &["b".parse()?])).unwrap();
    judged(&board, "one", |board, actor| board.release(actor, TASK, None)).unwrap();
    judged(&board, "one", |board, actor| board.number(actor, &name("db"), Some(TASK), 7)).unwrap();
    judged(&board, "two", |board, actor| board.remark(actor, TASK, "seen")).unwrap();
    judged(&board, "owner", |board, actor| board.allow(actor, &oid(), &oid(), "mine")).unwrap();
    judged(&board, "owner", |board, actor| board.retarget(actor, "dev", &oid())).unwrap();
    let mut board = board;
    act(&mut board, "eye", |board, actor| board.escalate(actor, "deploy?", Some(TASK), None));
    act(&mut board, "two", |board, actor| board.escalate(actor, "and?", Some(TASK), None));
    act(&mut board, "owner", |board, actor| board.answer(actor, 1, "yes"));
    act(&mut board, "owner", |board, actor| board.answer(actor, 2, "yes"));
    assert_eq!(board.card(TASK).unwrap().state, State::Open);
}

#[test]
fn nobody_verifies_what_they_submitted_and_only_judges_verify() {
    let verify = |by: &'static str| {
        move |card: &mut Card| {
            (card.verdict, card.state) = (Some(evidence(by, &[Outcome::Caught])), State::Verified)
        }
    };
    forge_card(&submitted("one"), "one", "verdict on its own task", verify("one"));
    forge_card(&submitted("one"), "one", "verdict on its own task", verify("eye"));
    forge_card(&submitted("one"), "two", "give a verdict", verify("two"));
    forge_card(&submitted("one"), "eye", "give a verdict", verify("lead"));
    forge_card(&submitted("lead"), "lead", "verdict on its own task", verify("lead"));
    forge_card(&submitted("one"), "eye", "no verdict that", |card| card.state = State::Verified);
}

#[test]
fn an_executor_cannot_rewrite_its_card() {
    let board = verified();
    forge_card(&board, "one", "submission", |card| {
        card.submission.as_mut().unwrap().commit = "2".repeat(40).parse().unwrap()
    });
    forge_card(&board, "one", "choose the check", |card| card.check = Some("true".into()));
    forge_card(&board, "one", "verified to merged", |card| card.state = State::Merged);
    forge_card(&board, "one", "keep the verdict", |card| card.scope = vec!["b".parse().unwrap()]);
    forge_card(&board, "one", "waive", |card| {
        card.waivers.push(Waiver { id: BreakId("x".into()), by: name("one"), reason: "x".into() })
    });
    forge_card(&board, "two", "who holds", |card| card.holder = Some(name("two")));
    forge_card(&board, "two", "verified to open", |card| card.let_go(State::Open, None));
    forge(&board, "one", "out of step", |board| {
        board.remove("index/verified/0000.yaml");
        Ok(())
    });
}

#[test]
fn powers_stay_with_their_roles() {
    let board = verified();
    let owner = Name::owner();
    let posing = Actor { name: &owner, now: Timestamp::UNIX_EPOCH, is_live: &|_| false };
    let landing = Landing { after: None, tip: oid(), tasks: vec![], what: "x".into(), note: oid() };
    forge(&board, "eye", "landed tip", |board| board.land(posing, &landing));
    forge(&board, "one", "settings", |board| board.configure(posing, "check", &["x".into()]));
    forge(&board, "lead", "change target", |board| board.retarget(posing, "dev", &oid()));
    forge(&board, "one", "shared", |board| board.share(&CloneId("c".into()), None));
    forge(&board, "lead", "allowed.yaml", |board| board.allow(posing, &oid(), &oid(), "x"));
    let list = ["owner ssh-ed25519 AAAAb3du\nnew ssh-ed25519 AAAAbmV3".to_owned()];
    forge(&board, "lead", "change signers", |board| board.configure(posing, "signers", &list));
    forge(&board, "one", "own role", |b| b.update_crew(|c| c.members[1].role = Role::Observer));
    forge(&board, "one", "another session", |b| b.update_crew(|crew| crew.members.pop()));
    forge(&board, "one", "coordinator", |b| b.update_crew(|c| c.coordinator = Some(name("one"))));

    let mut board = board;
    act(&mut board, "owner", |board, actor| board.configure(actor, "signers", &list));
    let observer = Member { name: name("new"), role: Role::Observer };
    forge(&board, "new", "enrolled as executor", |b| b.update_crew(|c| c.members.push(observer)));
    act(&mut board, "one", |board, actor| board.escalate(actor, "deploy?", None, None));
    forge(&board, "lead", "answer for the owner", |board| {
        board.remove("owner.yaml");
        Ok(())
    });
    forge(&board, "lead", "write as owner", |b| b.tell(posing, &name("one"), "yes".into()));
}

#[test]
fn nobody_casts_anothers_ballot_or_decides_without_two() {
    let mut board = submitted("one");
    let asked = Asked {
        text: "which?".into(),
        options: vec!["a".into(), "b".into()],
        default: "a".into(),
        undo_cost: "none".into(),
        task: None,
    };
    act(&mut board, "one", |board, actor| board.ask(actor, &asked));
    let ballot = Ballot { option: "b".into(), reason: "why".into() };
    let seal = Records::default().put_sealed(Envelope { salt: "s".into(), content: ballot });
    let mut voted = board.question(1).unwrap();
    let mut decided = voted.clone();
    voted.seals.insert(name("eye"), seal.unwrap());
    (decided.state, decided.decision) = (Standing::Decided, Some("b".into()));
    for (question, why) in [(voted, "cast that ballot"), (decided, "against its ballots")] {
        forge(&board, "two", why, |board| {
            board.put(&question::path(1), question);
            Ok(())
        });
    }
}

#[test]
fn only_the_coordinator_imports_and_no_task_becomes_imported_later() {
    let mut board = Board::create(Config::default());
    board.join(Some(&name("one")), Some(Role::Executor)).unwrap();
    let entry = |title: &str, is_done| crate::board::importing::Entry {
        origin: title.into(),
        draft: Draft { title: Some(title.into()), ..Draft::default() },
        is_done,
        ..Default::default()
    };
    let entries = [entry("open", false), entry("done", true)];
    let import = |board: &mut Board, actor: Actor| {
        board.import(Actor { name: &Name::owner(), ..actor }, &entries, "plan")
    };
    assert!(judged(&board, "one", import).is_err());
    act(&mut board, "owner", import);
    let finish = |board: &mut Board, _: Actor| {
        board.save(&Card { state: State::Merged, imported: true, ..board.card(TASK)? })
    };
    assert!(judged(&board, "owner", finish).is_err());
}
