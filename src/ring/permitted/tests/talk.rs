//! Who may write letters, items for the owner, discussions, questions and ballots.

use super::*;
use crate::{
    discussion::{
        spec::Spec,
        state::{Discussion, Phase},
        steering::Opening,
    },
    ring::{
        mail::Letter,
        owner::{Item, QUEUE, Queue},
        question::{self, Ballot, Question, REGISTER, Standing},
        tests::asked,
    },
};

#[test]
fn a_letter_is_added_in_its_signers_name_and_never_changed() {
    let letter = |from| Letter { from: name(from), at: Default::default(), body: "Hi".into() };
    let post = |from| move |it: &mut Scene| it.board.post(&name("eye"), letter(from)).unwrap();
    let sent = Scene::new().allows("new", "write as new", post("new"));
    let sent = sent.allows("one", "write as one", post("one"));
    sent.allows(NOBODY, "out of step", |it| it.board.put("mail/eye/000/1.yaml", letter("two")));
    for count in [1u32, 2] {
        sent.allows(NOBODY, "change the mail of eye", |it| {
            it.board.put("mail/eye/last.yaml", count)
        });
    }
}

impl Scene {
    #[track_caller]
    fn allows_queue(&self, signers: &str, edit: impl FnOnce(&mut Queue)) -> Scene {
        let why = if signers == ANYONE { "" } else { "answer for the owner" };
        self.allows(signers, why, |scene| scene.board.update(QUEUE, edit).unwrap())
    }

    /// The change is to question 1.
    #[track_caller]
    fn allows_question(&self, signers: &str, why: &str, edit: impl FnOnce(&mut Question)) {
        let mut question = self.board.question(1).unwrap();
        edit(&mut question);
        self.allows(signers, why, |scene| scene.board.put(&question::path(1), question));
    }
}

fn enqueue(id: u32, by: &str, discussion: Option<&str>) -> impl FnOnce(&mut Queue) {
    let (text, at, discussion) = (String::new(), Default::default(), discussion.map(name));
    move |queue| {
        queue.items.push(Item { id, text, task: None, discussion, by: name(by), at });
        queue.last = id;
    }
}

#[test]
fn a_member_adds_the_next_item_for_the_owner_and_only_the_owner_takes_one_away() {
    let queued = Scene::new().allows_queue("owner one", enqueue(1, "one", None));
    queued.allows("owner two", "", |scene| scene.ask_the_owner("two", None).unwrap());
    for (id, by) in [(1, "two"), (4, "two"), (2, "new")] {
        queued.allows_queue("owner", enqueue(id, by, None));
    }
    queued.allows_queue("owner", |queue| queue.items.clear());
    queued.allows_rule("owner", "owner", |board, actor| board.answer(actor, 1, "Yes"));
}

#[test]
fn an_escalation_and_its_answer_pass_as_the_rules_make_them() {
    let escalate = |by| move |scene: &mut Scene| scene.ask_the_owner(by, Some(TASK)).unwrap();
    let parked = with_task(Verified).allows("eye", "", escalate("eye"));
    let mut scene = parked.allows("owner two", "", escalate("two"));
    for id in [1, 2] {
        scene = scene.allows_rule("owner", "owner", |board, actor| board.answer(actor, id, "Yes"));
    }
    assert_eq!(scene.state(TASK), Open);
}

#[test]
fn a_discussions_item_comes_and_goes_with_any_participant() {
    let queued = Scene::new().allows_queue("owner new", enqueue(1, "new", Some("csv")));
    queued.allows_queue(ANYONE, |queue| queue.items.clear());
}

#[test]
fn any_signer_moves_a_discussion_on_and_only_the_owner_ends_or_reopens_it() {
    let (path, why) = ("discussions/csv.yaml", "decide discussions/csv.yaml");
    let opening = Opening {
        slug: name("csv"),
        spec: Spec { text: String::new(), lines: Vec::new() },
        rules: None,
        angles: Vec::new(),
        subject: None,
        authors: Default::default(),
    };
    let open = Scene::new().allows_rule(ANYONE, "new", |it, me| it.open_discussion(me, &opening));
    let at = |phase| Discussion { phase, ..open.board.discussion(&opening.slug).unwrap() };
    open.allows(ANYONE, "", |scene| scene.board.put(path, at(Phase::Decide)));
    open.allows("owner", why, |scene| scene.board.remove(path));
    let decided = open.allows("owner", why, |scene| scene.board.put(path, at(Phase::Decided)));
    decided.allows("owner", why, |scene| scene.board.put(path, at(Phase::Decide)));
}

const BALLOT: &str = "or cast that ballot";

/// `one` has asked question 1, and `eye` has voted for b.
fn voting() -> Scene {
    let asked = Scene::new().allows("one", BALLOT, |scene| scene.ask("one"));
    asked.allows("eye", BALLOT, |scene| scene.vote("eye", "b").unwrap())
}

#[test]
fn a_member_asks_the_next_question_in_its_own_name_with_no_ballots_in_it() {
    let scene = voting();
    let second = scene.allows("two", BALLOT, |scene| scene.ask("two")).board.question(2).unwrap();
    let seals = scene.board.question(1).unwrap().seals;
    for (place, question, why) in [
        (3, Question { id: 3, ..second.clone() }, BALLOT),
        (2, Question { seals, ..second.clone() }, BALLOT),
        (2, Question { state: Standing::Default, ..second.clone() }, BALLOT),
        (2, Question { by: name("new"), ..second.clone() }, "new may not write questions/"),
        (3, second.clone(), "two (executor) may not write questions/"),
        (2, second, "two (executor) may not miscount the questions"),
    ] {
        let put = |scene: &mut Scene| scene.board.put(&question::path(place), question);
        scene.allows(NOBODY, why, put);
    }
    scene.allows(NOBODY, "delete questions/", |scene| scene.board.remove(&question::path(1)));
    scene.allows(NOBODY, "miscount the questions", |scene| scene.board.remove(REGISTER));
}

#[test]
fn an_open_question_takes_only_its_signers_own_first_ballot_and_a_closed_one_nothing() {
    let scene = voting();
    let seal = scene.board.question(1).unwrap().seals[&name("eye")].clone();
    scene.allows_question(NOBODY, BALLOT, |it| _ = it.seals.insert(name("one"), seal));
    scene.allows_question(NOBODY, BALLOT, |it| it.seals.clear());
    scene.allows_question(NOBODY, BALLOT, |it| it.asked.default = "c".into());
    scene.allows_question(NOBODY, BALLOT, |it| it.closes_at = it.at);
    let closed = scene.allows("two", "", |scene| scene.vote("two", "b").unwrap());
    closed.allows_question(NOBODY, BALLOT, |it| {
        it.ballots.values_mut().for_each(|it| it.reason.clear())
    });
}

#[test]
fn a_fresh_voter_votes_without_joining_and_a_panel_is_only_ever_dismissed() {
    let panel = vec![name("new")];
    let scene = Scene::new().allows_rule("one", "one", |it, me| it.ask_panel(me, &asked(), panel));
    scene.allows("new", BALLOT, |scene| scene.vote("new", "b").unwrap());
    scene.allows_rule(ANYONE, "one", |board, actor| board.dismiss_panel(actor, 1, "it hangs"));
    scene.allows_question(NOBODY, BALLOT, |question| question.panel.push(name("two")));
}

#[test]
fn a_decision_follows_from_ballots_that_were_cast_or_is_the_default() {
    let mut scene = voting();
    for (state, decision, voters) in [
        (Standing::Open, None, &["eye"][..]),
        (Standing::Decided, Some("b"), &["eye"]),
        (Standing::Decided, Some("b"), &["eye", "two"]),
        (Standing::Default, Some("b"), &[]),
        (Standing::Default, None, &[]),
    ] {
        scene.allows_question(
            NOBODY,
            "owner may not decide question 1 against its ballots",
            |it| {
                let ballot = Ballot { option: "b".into(), reason: String::new() };
                it.ballots = voters.iter().map(|voter| (name(voter), ballot.clone())).collect();
                (it.state, it.decision) = (state, decision.map(Into::into));
            },
        );
    }
    scene.pass(300);
    scene.allows("two", "write as two", |scene| scene.close_overdue("two"));
}
