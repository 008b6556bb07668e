//! Two ballots that agree decide a question; otherwise its default stands.

use super::*;
use crate::ring::{
    question::{Standing, path},
    voting::{Ask, DismissPanel},
};

const DEFAULT: &str = "no two agreed, so the default stands: a; to undo: one commit";

/// `one` has asked question 1.
fn open() -> Scene {
    let mut scene = Scene::new();
    scene.ask("one");
    scene
}

fn ask(asked: Asked) -> Result<Question> {
    Scene::new().act("one", Ask { asked: &asked, panel: &[] })
}

fn awaited(scene: &Scene) -> Vec<&'static str> {
    let question = scene.board.questions().get(1).unwrap();
    let names = ["lead", "one", "eye", "two", "fresh"].into_iter();
    names.filter(|voter| question.awaits(&name(voter))).collect()
}

#[test]
fn questions_are_numbered_from_one_and_filed_by_the_hundred() {
    let mut scene = open();
    assert_eq!(scene.ask("two").id, 2);
    assert_eq!(scene.journal(), ["ask: question 2: Which?"]);
    assert_eq!(scene.board.questions().last_id().unwrap(), 2);
    assert_eq!(scene.board.questions().open().unwrap().len(), 2);
    refused(scene.board.questions().get(3), Kind::Usage, "there is no question 3");
    assert_eq!([path(99), path(100)], ["questions/000/99.yaml", "questions/001/100.yaml"]);
}

#[test]
fn a_question_has_two_to_twenty_options_that_differ() {
    let of = |options| ask(Asked { options, default: "0".into(), ..asked() });
    let many = |count: u32| Vec::from_iter((0..count).map(|n| n.to_string()));
    for options in [many(1), many(21), words(&["0", "yes", " YES"])] {
        refused(of(options), Kind::Usage, "needs 2 to 20 options that differ");
    }
    of(many(2)).unwrap();
    of(many(20)).unwrap();
}

#[test]
fn a_question_has_a_default_among_its_options_a_cost_of_undoing_and_a_task_that_exists() {
    assert_eq!(ask(Asked { default: " B".into(), ..asked() }).unwrap().asked.default, "b");
    refused(ask(Asked { default: "d".into(), ..asked() }), Kind::Usage, "\"d\" is not an option");
    refused(ask(Asked { undo_cost: " ".into(), ..asked() }), Kind::Usage, "is empty");
    refused(ask(Asked { task: Some(TASK), ..asked() }), Kind::Usage, "there is no task 1");
}

#[test]
fn a_ballot_stays_sealed_while_the_question_is_open() {
    let mut scene = open();
    let question = scene.vote("eye", "b").unwrap();
    assert_eq!(question.result(), "open, 1 of 3 ballots in; default: a");
    assert_eq!((question.ballots.len(), question.decision), (0, None));
    assert_eq!(scene.journal(), ["vote: a sealed ballot on question 1"]);
    assert_eq!(awaited(&scene), ["lead", "two", "fresh"]);
}

#[test]
fn two_ballots_that_agree_decide_and_the_asker_gets_the_reasons() {
    let mut scene = open();
    scene.vote("eye", "b").unwrap();
    assert_eq!(scene.vote("two", "b").unwrap().state, Standing::Decided);
    assert_eq!(scene.journal()[0], "settle: question 1: decided by vote: b");
    let letter = "Question 1, decided by vote: b\nYou asked: Which?\neye, for b: b is best\ntwo, for b: b is best";
    assert_eq!(scene.letters("one"), [letter]);
    assert_eq!((scene.board.questions().open().unwrap(), awaited(&scene)), (vec![], vec![]));
}

#[test]
fn the_third_ballot_breaks_a_tie_or_leaves_the_default() {
    for (third, result) in [("c", "decided by vote: c"), ("a", DEFAULT)] {
        let mut scene = open();
        scene.vote("eye", "b").unwrap();
        assert_eq!(scene.vote("two", "c").unwrap().state, Standing::Open);
        assert_eq!(scene.vote("lead", third).unwrap().result(), result);
    }
}

#[test]
fn the_default_stands_after_vote_within_which_is_one_tick_unless_set() {
    for (setting, seconds) in [("", 300), ("90s", 90)] {
        let mut scene = Scene::new();
        scene.set("vote_within", &[setting]);
        scene.ask("one");
        scene.vote("eye", "b").unwrap();
        scene.pass(seconds - 1);
        assert_eq!(scene.close_overdue("two"), []);
        scene.pass(1);
        let closed = scene.close_overdue("two").remove(0);
        assert_eq!((closed.result().as_str(), closed.ballots.len()), (DEFAULT, 1));
    }
}

#[test]
fn a_member_other_than_the_asker_votes_once_while_the_question_is_open() {
    let mut scene = open();
    scene.vote("eye", "b").unwrap();
    refused(scene.vote("one", "b"), Kind::Refused, "the asker does not vote");
    refused(scene.vote("eye", "c"), Kind::Refused, "eye has already voted");
    refused(scene.vote("fresh", "b"), Kind::Refused, "fresh is not on the crew");
    scene.vote("two", "b").unwrap();
    refused(scene.vote("lead", "c"), Kind::Refused, "is closed (decided by vote: b)");
}

fn dismiss(scene: &mut Scene) -> Question {
    scene.act("one", DismissPanel { id: 1, why: "it hangs" }).unwrap()
}

fn with_a_panel() -> Scene {
    let (mut scene, panel) = (Scene::new(), vec![name("fresh"), name("new")]);
    scene.act("one", Ask { asked: &asked(), panel: &panel }).unwrap();
    scene
}

#[test]
fn fresh_voters_have_a_question_alone_until_it_goes_to_the_crew_with_the_full_time() {
    let mut scene = with_a_panel();
    assert_eq!(awaited(&scene), ["fresh"]);
    refused(scene.vote("eye", "b"), Kind::Refused, "three fresh voters have question 1");
    scene.vote("fresh", "b").unwrap();
    scene.pass(200);
    assert_eq!(dismiss(&mut scene).closes_at.as_second(), 500);
    assert_eq!(scene.journal(), ["ask: question 1 goes to the crew: it hangs"]);
    assert_eq!(scene.vote("eye", "b").unwrap().state, Standing::Decided);
}

#[test]
fn a_question_that_is_settled_or_has_no_panel_gets_no_more_time() {
    let mut settled = with_a_panel();
    settled.vote("fresh", "b").unwrap();
    settled.vote("new", "b").unwrap();
    for mut scene in [settled, open()] {
        scene.pass(200);
        assert_eq!(dismiss(&mut scene).closes_at.as_second(), 300);
    }
}

const OVERTURNED: &str = r#"the crew chose "b", and not the default "a", on question 1: Which? (eye: b is best; lead: b is best)"#;

#[test]
fn a_vote_against_the_default_sends_back_what_was_handed_in_and_counts_no_rejection() {
    for state in [State::Submitted, State::Verified] {
        let mut scene = with_task(state);
        let before = scene.card(TASK);
        for (mut unmoved, option) in [(scene.clone(), "a"), (scene.clone().in_first_format(), "b")]
        {
            unmoved.decide_on_the_task(option);
            let mut card = unmoved.card(TASK);
            let is_named = std::mem::take(&mut card.questions) == [1];
            assert_eq!((&card, is_named), (&before, option == "a"), "format 1 named no questions");
        }
        scene.decide_on_the_task("b");
        let card = scene.card(TASK);
        assert_eq!((card.state, card.rejections), (State::Rework, 0));
        assert_eq!((card.reason.unwrap().as_str(), scene.letters("one")), (OVERTURNED, vec![]));
    }
}

#[test]
fn any_other_task_gets_a_note_and_whoever_must_act_gets_a_letter() {
    for (state, told) in [
        (State::Open, [None, None]),
        (State::Claimed, [Some("Task 1 must follow a vote"), None]),
        (State::Merged, [None, Some("To undo the default: one commit")]),
    ] {
        let mut scene = with_task(state);
        scene.decide_on_the_task("b");
        let card = scene.card(TASK);
        assert_eq!((card.state, card.remarks[0].text.as_str()), (state, OVERTURNED));
        assert_eq!(scene.board.questions().overturnings(&card).unwrap(), [OVERTURNED]);
        for (to, words) in ["one", "lead"].into_iter().zip(told) {
            let letters = scene.letters(to).concat();
            assert!(words.map_or(letters.is_empty(), |it| letters.contains(it)), "{to}: {letters}");
        }
    }
}
