//! Waiting for files that another task holds, and the circles that such waits form.

use super::{Kind::*, State::*, *};
use crate::board::{
    card::Work,
    claiming::{Release, WidenScope},
    numbering::IssueNumber,
    wanting::{WantFiles, Wanted, circle_through},
};

const HOLDERS: [&str; 3] = ["one", "two", "three"];

/// A claimed task for each of `files`, held by `one`, `two` and `three`.
fn holding<const N: usize>(files: [&str; N]) -> (Scene, [TaskId; N]) {
    let mut scene = Scene::with_crew(&["lead", "one", "eye", "two", "three"]);
    let ids = files.map(|file| scene.add(&[file]));
    ids.iter().zip(HOLDERS).for_each(|(id, by)| drop(scene.claim(by, *id)));
    (scene, ids)
}

fn work() -> Option<Work> {
    Some(Work { commit: oid(7), base: None, by: name("one"), snapshot: None })
}

fn want(scene: &mut Scene, by: &str, id: TaskId, files: &[&str]) -> Result<Wanted> {
    scene.act(by, WantFiles { id, globs: &globs(files), work: work() })
}

fn number(scene: &mut Scene, ids: &[TaskId]) {
    for id in ids {
        scene.act("lead", IssueNumber { counter: &name("db"), task: Some(*id), floor: 0 }).unwrap();
    }
}

#[test]
fn a_task_waits_for_the_held_files_alone_and_comes_back_once_they_are_free() {
    let (mut scene, [a, b]) = holding(["a", "b"]);
    let other = scene.add(&[]);
    assert_eq!(want(&mut scene, "one", a, &["c", "Cargo.lock"]).unwrap(), Wanted::Waits(vec![]));
    refused(want(&mut scene, "two", a, &["b"]), Refused, "another session's task");
    refused(want(&mut scene, "lead", other, &["b"]), Refused, "task 3 is open");

    assert_eq!(want(&mut scene, "one", a, &["c", "b"]).unwrap(), Wanted::Waits(vec![b]));
    assert_eq!((scene.card(a).wants, scene.card(a).work), (globs(&["b"]), None));
    want(&mut scene, "one", a, &["b"]).unwrap();
    assert!(scene.events.is_empty());
    let next = |scene: &mut Scene| scene.act("one", Claim { id: None }).unwrap().id;
    assert_eq!(next(&mut scene.clone()), other);
    scene.act("two", Release { id: b, work: None }).unwrap();
    assert_eq!(next(&mut scene), a);
}

#[test]
fn the_task_that_closes_a_circle_of_two_gives_way_and_is_ready_after_the_other() {
    let (mut scene, [a, b]) = holding(["a", "b"]);
    want(&mut scene, "two", b, &["a"]).unwrap();
    assert_eq!(want(&mut scene, "one", a, &["c", "b"]).unwrap(), Wanted::GaveWay(vec![b]));
    let card = scene.card(a);
    assert_eq!((card.state, card.scope, card.work), (Open, globs(&["a", "c", "b"]), work()));

    scene.act("two", WidenScope { id: b, globs: &globs(&["a"]) }).unwrap();
    assert_eq!((scene.ready(), scene.card(b).wants), (vec![], vec![]));
    scene.submit("two", b, &["a", "b"]);
    scene.bring(b, Merged);
    assert_eq!(scene.ready(), [a]);
}

#[test]
fn a_circle_of_three_is_settled_by_its_last_request() {
    let (mut scene, [a, b, c]) = holding(["a", "b", "c"]);
    assert_eq!(want(&mut scene, "two", b, &["c"]).unwrap(), Wanted::Waits(vec![c]));
    assert_eq!(want(&mut scene, "three", c, &["a"]).unwrap(), Wanted::Waits(vec![a]));
    assert_eq!(want(&mut scene, "lead", a, &["b"]).unwrap(), Wanted::GaveWay(vec![b, c]));
    assert_eq!(circle_through(&scene.board, &scene.card(b)).unwrap(), None);
}

#[test]
fn a_task_with_no_scope_gives_way_with_the_files_that_it_reserved() {
    let (mut scene, [a, b]) = holding(["a", "b"]);
    scene.act("one", Release { id: a, work: None }).unwrap();
    let unscoped = scene.add(&[]);
    scene.claim("one", unscoped);
    scene.submit("one", unscoped, &["x"]);
    scene.reject("eye", unscoped);
    want(&mut scene, "two", b, &["x"]).unwrap();
    assert_eq!(want(&mut scene, "one", unscoped, &["b", "x"]).unwrap(), Wanted::GaveWay(vec![b]));
    assert_eq!(scene.card(unscoped).scope, globs(&["x", "b"]));
}

#[test]
fn a_circle_through_an_open_task_with_a_lower_number_is_settled() {
    let (mut scene, [a, b]) = holding(["a", "b"]);
    let open = scene.add(&["a"]);
    number(&mut scene, &[open, b]);
    assert_eq!(want(&mut scene, "one", a, &["b"]).unwrap(), Wanted::GaveWay(vec![b, open]));
    assert_eq!(scene.ready(), [open]);
}

#[test]
fn a_task_that_must_land_first_does_not_give_way() {
    let (mut scene, [a, b]) = holding(["a", "b"]);
    number(&mut scene, &[a, b]);
    let stuck = Wanted::Stuck(vec![b]);
    assert_eq!(want(&mut scene, "one", a, &["b"]).unwrap(), stuck);
    assert_eq!((scene.state(a), scene.card(a).wants), (Claimed, globs(&["b"])));
    // The later task can end it, since nothing has to land after that.
    assert_eq!(want(&mut scene, "two", b, &["a"]).unwrap(), Wanted::GaveWay(vec![a]));
}
