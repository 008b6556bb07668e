//! Who may write letters, items for the owner, discussions, questions and ballots.

use super::*;
use crate::{
    board::{refusal::Kind, sealed::Seal, tests::refused},
    discussion::{
        closing::Revealed,
        places::Ticket,
        spec::Spec,
        state::{Discussion, Phase},
        steering::{OpenDiscussion, Opening},
        taking_part::HandIn,
        tests::{design, fixture, room::Room},
    },
    ring::{
        mail::Letter,
        owner::{Answer, Item, QUEUE, Queue, Ruling},
        question::{self, Ballot, Question, REGISTER, Standing},
        tests::asked,
        voting::{Ask, DismissPanel},
    },
};
use std::cell::Cell;

#[test]
fn a_letter_comes_only_with_its_cause_in_its_signers_name_and_in_any_words() {
    let (path, escalate) =
        ("mail/one/000/1.yaml", |it: &mut Scene| it.ask_the_owner("lead", Some(TASK)));
    let letter = |from| Letter { from: name(from), at: Default::default(), body: "Hi".into() };
    let rewrite = |it: &mut Scene, from| it.board.records_mut().put(path, letter(from));
    let claimed = with_task(Claimed);
    claimed.allows(NOBODY, "change mail/", |it| {
        it.board.records_mut().post(&name("eye"), letter("one"))
    });
    claimed.allows(NOBODY, path, |it| (escalate(it), rewrite(it, "two")));
    let sent = claimed.allows("lead", "", |it| (escalate(it), rewrite(it, "lead")));
    sent.allows(NOBODY, path, |it| {
        it.board.records_mut().put(path, Letter { body: "Bye".into(), ..letter("lead") })
    });
    for count in [0u32, 2] {
        sent.allows(NOBODY, "change mail/", |it| {
            it.board.records_mut().put("mail/one/last.yaml", count)
        });
    }
}

impl Scene {
    #[track_caller]
    fn allows_queue(&self, expected: &str, edit: impl FnOnce(&mut Queue)) -> Scene {
        self.allows(expected, "", |scene| scene.board.records_mut().update(QUEUE, edit).unwrap())
    }

    /// The change is to question 1.
    #[track_caller]
    fn refuses_question(&self, edit: impl FnOnce(&mut Question)) {
        let mut question = self.board.questions().get(1).unwrap();
        edit(&mut question);
        self.allows(NOBODY, "", |scene| {
            scene.board.records_mut().put(&question::path(1), question)
        });
    }
}

fn enqueue(id: u32, by: &str, discussion: Option<&str>) -> impl FnOnce(&mut Queue) {
    let (text, at, discussion) = ("May I?".into(), Default::default(), discussion.map(name));
    move |queue| {
        queue.items.push(Item { id, text, task: None, discussion, by: name(by), at });
        queue.last = id;
    }
}

#[test]
fn a_member_adds_the_next_item_for_the_owner_and_only_an_answer_takes_one_away() {
    let queued = Scene::new().allows_queue("one", enqueue(1, "one", None));
    queued.allows("two", "", |scene| scene.ask_the_owner("two", None).unwrap());
    for (id, by, discussion) in
        [(1, "two", None), (4, "two", None), (2, "new", None), (2, "two", Some("csv"))]
    {
        queued.allows_queue(NOBODY, enqueue(id, by, discussion));
    }
    queued.allows_queue(NOBODY, |queue| queue.items.clear());
    queued.allows_rule("owner", "owner", Answer { id: 1, text: "Yes", ruling: Ruling::GoOn });
}

#[test]
fn an_escalation_and_its_answer_pass_as_the_rules_make_them() {
    let escalate = |by| move |scene: &mut Scene| scene.ask_the_owner(by, Some(TASK)).unwrap();
    let parked = with_task(Verified).allows("eye", "", escalate("eye"));
    let mut scene = parked.allows("two", "", escalate("two"));
    for id in [1, 2] {
        scene =
            scene.allows_rule("owner", "owner", Answer { id, text: "Yes", ruling: Ruling::GoOn });
    }
    assert_eq!(scene.state(TASK), Verified);
}

#[test]
fn anyone_opens_a_discussion_and_nobody_moves_it_on_or_removes_it_by_hand() {
    let opening = &Opening {
        hold: None,
        slug: name("csv"),
        spec: Spec { text: String::new(), lines: Vec::new() },
        rules: None,
        angles: Vec::new(),
        subject: None,
        authors: Default::default(),
    };
    let (path, open) = (
        "discussions/csv.yaml",
        Scene::new().allows_rule("new", "new", OpenDiscussion { opening }),
    );
    let at = |phase| Discussion { phase, ..open.board.discussions().get(&opening.slug).unwrap() };
    open.allows(NOBODY, path, |scene| scene.board.records_mut().put(path, at(Phase::Decide)));
    open.allows(NOBODY, path, |scene| scene.board.records_mut().remove(path));
    open.allows(NOBODY, "may not decide csv", |it| {
        it.board.records_mut().put(path, at(Phase::Decided))
    });
}

#[test]
fn a_discussions_item_for_the_owner_may_be_in_other_words() {
    let mut room = Room::at(Phase::Audit);
    room.audit("eve", "security", &fixture("en/audit-security")).unwrap();
    let old = room.board.clone();
    room.audit("fay", "cost", &fixture("en/audit-cost")).unwrap();
    let reword = |queue: &mut Queue| queue.items[0].text = "Please decide.".into();
    room.board.records_mut().update(QUEUE, reword).unwrap();
    check(&old, &room.board, &name("fay"), &room.board.changed_since(&old)).unwrap();
}

#[test]
fn nobody_invents_a_round_of_audits_in_place_of_a_revision() {
    let mut room = Room::on(design("First."));
    let blocked = room.round(2, "yes, S4");
    let passed = Revealed::Audits(Room::on(design("First.")).round(8, "no").rounds.remove(0));
    let (ticket, passed) = (&Ticket { discussion: blocked, angle: None }, Cell::new(Some(passed)));
    let hand_in =
        HandIn { ticket, seal: &Seal::default(), reveal: &|_| Ok(passed.take().unwrap()) };
    refused(room.act("two", hand_in), Kind::Refused, "waits for a revision");
}

/// `one` has asked question 1, and `eye` has voted for b.
fn voting() -> Scene {
    let asked = Scene::new().allows("one", "ask a question", |scene| scene.ask("one"));
    asked.allows("eye", "", |scene| scene.vote("eye", "b").unwrap())
}

#[test]
fn a_member_asks_the_next_question_in_its_own_name_with_no_ballots_in_it() {
    let scene = voting();
    let asked = scene.allows("two", "", |scene| scene.ask("two"));
    let (second, first) =
        (asked.board.questions().get(2).unwrap(), scene.board.questions().get(1).unwrap());
    for question in [
        Question { id: 3, ..second.clone() },
        Question { seals: first.seals, ..second.clone() },
        Question { state: Standing::Default, ..second.clone() },
        Question { by: name("new"), ..second.clone() },
    ] {
        scene.allows(NOBODY, "ask a question", |scene| {
            scene.ask("two");
            scene.board.records_mut().put(&question::path(2), question)
        });
    }
    scene.allows(NOBODY, REGISTER, |it| it.board.records_mut().put(&question::path(2), second));
    for path in [&question::path(1), REGISTER] {
        scene.allows(NOBODY, path, |scene| scene.board.records_mut().remove(path));
    }
}

#[test]
fn an_open_question_takes_only_its_signers_own_first_ballot_and_a_closed_one_nothing() {
    let scene = voting();
    let seal = scene.board.questions().get(1).unwrap().seals[&name("eye")].clone();
    scene.refuses_question(|it| _ = it.seals.insert(name("one"), seal));
    scene.refuses_question(|it| it.seals.clear());
    scene.refuses_question(|it| it.asked.default = "c".into());
    scene.refuses_question(|it| it.closes_at = it.at);
    let closed = scene.allows("two", "", |scene| scene.vote("two", "b").unwrap());
    closed.refuses_question(|it| it.ballots.values_mut().for_each(|it| it.reason.clear()));
}

#[test]
fn a_fresh_voter_votes_without_joining_and_a_panel_is_only_ever_dismissed() {
    let scene =
        Scene::new().allows_rule("one", "one", Ask { asked: &asked(), panel: &[name("new")] });
    scene.allows("new", "", |scene| scene.vote("new", "b").unwrap());
    scene.allows_rule(ANYONE, "one", DismissPanel { id: 1, why: "it hangs" });
    scene.refuses_question(|question| question.panel.push(name("two")));
}

#[test]
fn a_decision_follows_from_ballots_that_were_cast_or_is_the_default() {
    let mut scene = voting();
    scene.pass(300);
    let closed = scene.allows("two", "close questions", |scene| scene.close_overdue("two"));
    for (state, decision, voters) in [
        (Standing::Open, None, &["eye"][..]),
        (Standing::Decided, Some("b"), &["eye"]),
        (Standing::Decided, Some("b"), &["eye", "two"]),
        (Standing::Default, Some("b"), &[]),
        (Standing::Default, None, &[]),
    ] {
        let ballot = Ballot { option: "b".into(), reason: String::new() };
        let ballots = voters.iter().map(|voter| (name(voter), ballot.clone())).collect();
        let question = Question {
            state,
            decision: decision.map(Into::into),
            ballots,
            ..closed.board.questions().get(1).unwrap()
        };
        scene.allows(NOBODY, "", |scene| {
            scene.close_overdue("two");
            scene.board.records_mut().put(&question::path(1), question)
        });
    }
}
