//! What only the owner may do waits in a queue, and parks only its own task.

use super::*;
use crate::{
    board::{
        card::{Card, TaskKind},
        membership::Leave,
        planning::{DropTask, EditTask},
        tests::globs,
    },
    ring::{
        owner,
        owner::{Answer, Answered, Escalate, Ruling, last_answer, queue_discussion},
    },
};

fn answer(scene: &mut Scene, by: &str, id: u32) -> Result<Answered> {
    scene.act(by, Answer { id, text: "Yes", ruling: Ruling::GoOn })
}

fn send_back(scene: &mut Scene, id: u32) -> Result<Answered> {
    scene.act("owner", Answer { id, text: "No", ruling: Ruling::Rework })
}

/// [`TASK`] has changed the file `a`, and was verified before `lead` escalated it as item 1.
fn suspended() -> Scene {
    let mut scene = with_task(State::Claimed);
    scene.submit("one", TASK, &["a"]);
    scene.bring(TASK, State::Verified);
    scene.ask_the_owner("lead", Some(TASK)).unwrap();
    scene
}

fn queue(scene: &Scene) -> Vec<String> {
    owner::waiting(&scene.board)
        .unwrap()
        .iter()
        .map(|it| format!("{} {}", it.id, it.text))
        .collect()
}

#[test]
fn an_escalation_parks_its_task_with_its_work_and_frees_the_session() {
    let mut scene = with_task(State::Claimed);
    scene.act("one", Escalate { text: "Deploy?", task: Some(TASK), work: Some(work()) }).unwrap();
    let card = scene.card(TASK);
    assert_eq!((card.state, card.escalated, card.holder), (State::Parked, true, None));
    assert_eq!(card.work, Some(work()));
    assert_eq!(card.reason.unwrap(), "it waits for the owner (item 1)");
    assert_eq!(scene.journal(), ["escalate 1: item 1: Deploy?"]);
    assert_eq!((queue(&scene), scene.letters("one")), (words(&["1 Deploy?"]), vec![]));
}

#[test]
fn the_same_escalation_again_is_the_same_item() {
    let mut scene = with_task(State::Open);
    let ids = [("one", None), ("one", None), ("two", None), ("one", Some(TASK))]
        .map(|(by, task)| scene.ask_the_owner(by, task).unwrap());
    assert_eq!(ids, [1, 1, 2, 3]);
}

#[test]
fn anothers_task_is_parked_only_by_its_judge_or_the_coordinator_and_its_holder_is_told() {
    for (state, by) in [(State::Claimed, "lead"), (State::Submitted, "eye")] {
        let mut scene = with_task(state);
        scene.ask_the_owner(by, Some(TASK)).unwrap();
        assert!(scene.letters("one")[0].starts_with("Task 1 is parked: it waits for the owner"));
    }
    for (state, by) in [(State::Claimed, "eye"), (State::Submitted, "two")] {
        let parked = with_task(state).ask_the_owner(by, Some(TASK));
        refused(parked, Kind::Refused, "only the coordinator may park another session's task");
    }
}

#[test]
fn a_finished_task_stays_as_it_is() {
    let mut scene = with_task(State::Merged);
    scene.ask_the_owner("one", Some(TASK)).unwrap();
    answer(&mut scene, "owner", 1).unwrap();
    assert_eq!(scene.state(TASK), State::Merged);
}

#[test]
fn the_answer_goes_to_the_asker_and_onto_the_task_which_opens_after_the_last() {
    let mut scene = with_task(State::Claimed);
    for (by, task) in [("one", Some(TASK)), ("two", Some(TASK)), ("two", None)] {
        scene.ask_the_owner(by, task).unwrap();
    }
    answer(&mut scene, "owner", 2).unwrap();
    assert_eq!(scene.journal(), ["answer 1: item 2: Yes"]);
    assert_eq!(queue(&scene), ["1 Deploy?", "3 Deploy?"]);
    assert_eq!(
        scene.letters("two"),
        ["The owner has answered item 2.\nAsked: Deploy?\nAnswer: Yes"]
    );
    assert_eq!(scene.state(TASK), State::Parked);
    answer(&mut scene, "owner", 1).unwrap();
    let card = scene.card(TASK);
    assert_eq!((card.state, card.escalated, card.reason), (State::Open, false, None));
    assert_eq!(card.remarks[1].text, "Asked: Deploy?\nAnswer: Yes");
}

#[test]
fn only_the_owner_answers_and_only_what_waits() {
    let mut scene = Scene::new();
    scene.ask_the_owner("one", None).unwrap();
    refused(answer(&mut scene, "lead", 1), Kind::Refused, "only the owner may answer");
    refused(answer(&mut scene, "owner", 2), Kind::Usage, "no item 2 waits");
    refused(scene.ask_the_owner("ann", None), Kind::Refused, "ann is not on the crew");
}

#[test]
fn a_discussion_has_one_item_which_no_answer_settles() {
    let mut scene = Scene::new();
    for (slug, text) in [("a", Some("x")), ("b", Some("y")), ("a", Some("z")), ("b", None)] {
        let mut board = scene.board.clone();
        scene
            .view("ann", |_, actor| queue_discussion(&mut board, actor, &name(slug), text))
            .unwrap();
        scene.board = board;
    }
    assert_eq!(queue(&scene), ["3 z"]);
    refused(answer(&mut scene, "owner", 3), Kind::Usage, "item 3 is the discussion a");
}

#[test]
fn work_that_was_handed_in_returns_as_it_was_since_the_first_format() {
    for state in [State::Submitted, State::Verified] {
        let mut scene = with_task(state);
        let (before, mut first) = (scene.card(TASK), scene.clone().in_first_format());
        for scene in [&mut scene, &mut first] {
            scene.ask_the_owner("lead", Some(TASK)).unwrap();
            scene.reopen();
            assert_eq!(answer(scene, "owner", 1).unwrap().obstacle, None);
        }
        let card = scene.card(TASK);
        assert_eq!(
            last_answer(&card).unwrap(),
            "the owner's answer on task 1: Yes (asked: Deploy?)"
        );
        assert_eq!(Card { round: before.round, remarks: vec![], ..card }, before);
        assert_eq!(first.state(TASK), State::Open);
    }
}

#[test]
fn a_verdict_does_not_outlive_what_it_rested_on() {
    fn edit(scene: &mut Scene, draft: Draft) {
        scene.act("lead", EditTask { id: TASK, draft: &draft }).unwrap();
    }
    fn scoped(glob: &str) -> Draft {
        Draft { scope: Some(globs(&[glob])), ..Draft::default() }
    }
    type Change = fn(&mut Scene);
    let changes: [(Change, State, &str); 8] = [
        (|it| it.set("check", &["true"]), State::Submitted, "needs a new verdict"),
        (
            |it| edit(it, Draft { check: Some("lint".into()), ..Draft::default() }),
            State::Submitted,
            "new verdict",
        ),
        (
            |it| edit(it, Draft { kind: Some(TaskKind::Test), ..Draft::default() }),
            State::Submitted,
            "new verdict",
        ),
        (|it| edit(it, scoped("*")), State::Submitted, "new verdict"),
        (|it| edit(it, scoped("b")), State::Rework, "outside the scope of task 1: a"),
        (|it| it.act("one", Leave).unwrap(), State::Open, "one has left"),
        (
            |it| {
                let rival = it.add(&["a"]);
                it.claim("two", rival);
            },
            State::Open,
            "task 2 has taken its files",
        ),
        (
            |it| {
                let after = Some(vec![it.add(&[])]);
                edit(it, Draft { after, ..Draft::default() })
            },
            State::Open,
            "now waits for task 2",
        ),
    ];
    for (change, state, why) in changes {
        let mut scene = suspended();
        change(&mut scene);
        let obstacle = answer(&mut scene, "owner", 1).unwrap().obstacle.unwrap();
        assert!(obstacle.contains(why), "{obstacle}");
        assert_eq!(scene.state(TASK), state, "{why}");
    }

    let mut scene = with_task(State::Verified);
    scene.act("one", Escalate { text: "?", task: Some(TASK), work: Some(work()) }).unwrap();
    answer(&mut scene, "owner", 1).unwrap();
    assert!(scene.card(TASK).reason.unwrap().contains("its branch changed"));

    let mut scene = suspended();
    scene.act("lead", DropTask { id: TASK, reason: None, work: None }).unwrap();
    refused(send_back(&mut scene, 1), Kind::Usage, "nothing to send back");
    answer(&mut scene, "owner", 1).unwrap();
    assert_eq!(scene.state(TASK), State::Dropped);
}

#[test]
fn the_owner_sends_work_back_with_the_answer_and_a_later_yes_does_not_undo_that() {
    let mut scene = suspended();
    let mut twice = scene.clone();
    send_back(&mut scene, 1).unwrap();
    let card = scene.card(TASK);
    assert_eq!((card.state, card.holder, card.rejections), (State::Rework, Some(name("one")), 0));
    assert_eq!(card.reason.unwrap(), "the owner sent it back: No (asked: Deploy?)");

    twice.ask_the_owner("two", Some(TASK)).unwrap();
    send_back(&mut twice, 1).unwrap();
    assert_eq!(twice.state(TASK), State::Parked);
    answer(&mut twice, "owner", 2).unwrap();
    assert_eq!(twice.state(TASK), State::Rework);
}

#[test]
fn a_vote_overrules_work_that_waits_for_the_owner() {
    let mut scene = suspended();
    scene.decide_on_the_task("b");
    assert_eq!(scene.state(TASK), State::Parked);
    answer(&mut scene, "owner", 1).unwrap();
    assert_eq!(scene.state(TASK), State::Rework);
}
