//! The coordinator's `add`, `edit` and `drop`.

use super::{Kind::*, State::*, *};
use crate::board::{
    card::TaskKind,
    claiming::Assign,
    planning::{AddTask, DropTask, EditTask},
};

fn add(scene: &mut Scene, draft: Draft) -> Result<Card> {
    scene.act("lead", AddTask { draft: &draft, numbers: &[] })
}

fn edit(scene: &mut Scene, id: TaskId, draft: Draft) -> Result<Card> {
    scene.act("lead", EditTask { id, draft: &draft })
}

fn drop_task(scene: &mut Scene, id: TaskId, reason: &str) -> Result<Card> {
    scene.act("lead", DropTask { id, reason: Some(reason), work: None })
}

/// A draft that sets only what `change` does.
fn draft(change: impl FnOnce(&mut Draft)) -> Draft {
    let mut draft = Draft::default();
    change(&mut draft);
    draft
}

fn after(earlier: &[TaskId]) -> Draft {
    draft(|it| it.after = Some(earlier.into()))
}

fn scoped(scope: &[&str]) -> Draft {
    draft(|it| it.scope = Some(globs(scope)))
}

#[test]
fn only_the_coordinator_plans() {
    let mut scene = Scene::new();
    let id = scene.task_in(Claimed);
    for result in [
        scene.act("one", AddTask { draft: &titled("x"), numbers: &[] }),
        scene.act("one", EditTask { id, draft: &titled("x") }),
        scene.act("one", DropTask { id, reason: None, work: None }),
        scene.act("one", Assign { id, name: &name("two"), work: None }),
    ] {
        refused(result, Refused, "only the coordinator may");
    }
}

#[test]
fn a_title_is_taken_whatever_its_case_spacing_or_unicode_form() {
    let mut scene = Scene::new();
    let first = scene.add_with(titled("Sửa Straße"));
    scene.bring(first, Merged);
    for twin in ["  sửa\tSTRASSE ", "Su\u{31b}\u{309}a Straße"] {
        refused(add(&mut scene, titled(twin)), Refused, "task 1 (merged) has this title");
    }
    let again = add(&mut scene, Draft { again: true, ..titled("Sửa Straße") });
    assert_eq!(again.unwrap().id, TaskId(2));
}

#[test]
fn a_title_is_free_again_once_its_task_is_renamed_or_dropped() {
    let mut scene = Scene::new();
    let id = scene.add_with(titled("old"));
    assert_eq!(edit(&mut scene, id, titled("Old")).unwrap().title, "Old");
    edit(&mut scene, id, titled("new")).unwrap();
    assert_eq!(scene.journal(), ["edit 1: new"]);
    add(&mut scene, titled("old")).unwrap();
    refused(add(&mut scene, titled("new")), Refused, "task 1 (open) has this title");
    scene.bring(id, Dropped);
    add(&mut scene, titled("new")).unwrap();
}

#[test]
fn each_field_is_taken_up_to_its_limit_and_refused_past_it() {
    let text = |bytes: usize| Some("x".repeat(bytes));
    let files = |count| Some((0..count).map(|nth: usize| Glob::file(&nth.to_string())).collect());
    let mut scene = Scene::new();
    let id = scene.add(&[]);
    let mut holds = |most: usize, set: &dyn Fn(&mut Draft, usize), words| {
        edit(&mut scene, id, draft(|it| set(it, most))).unwrap();
        refused(edit(&mut scene, id, draft(|it| set(it, most + 1))), Usage, words);
    };
    holds(2048, &|it, n| it.title = text(n), "title is longer than the limit of 2 KiB");
    holds(65_536, &|it, n| it.check = text(n), "text is longer than the limit of 64 KiB");
    holds(1 << 20, &|it, n| it.body = text(n), "body is longer than the limit of 1 MiB");
    holds(4, &|it, n| it.priority = Some(n as u8), "there is no priority 5");
    holds(1000, &|it, n| it.scope = files(n), "at most 1000 globs");
    for untitled in [Draft::default(), titled(" \n")] {
        refused(add(&mut scene, untitled), Usage, "the title is empty");
    }
}

#[test]
fn an_edit_changes_only_what_it_names_and_a_blank_check_restores_the_board_s() {
    let mut scene = Scene::new();
    let id = scene.add_with(scoped(&["a", "a"]));
    edit(&mut scene, id, draft(|it| it.check = Some("make e2e".into()))).unwrap();
    let old = edit(&mut scene, id, Draft::default()).unwrap();
    assert!(scene.events.is_empty());
    assert_eq!(old.scope, globs(&["a"]));
    let new = edit(&mut scene, id, Draft { check: Some(" ".into()), ..scoped(&["b"]) });
    assert_eq!(new.unwrap(), Card { extra_check: None, scope: globs(&["b"]), ..old });
}

#[test]
fn a_new_check_kind_or_scope_voids_the_verdict_and_no_other_edit_does() {
    for (change, then) in [
        (draft(|it| it.check = Some("make e2e".into())), Submitted),
        (draft(|it| it.kind = Some(TaskKind::Chore)), Submitted),
        (scoped(&["a"]), Submitted),
        (Draft { priority: Some(0), body: Some("why".into()), ..titled("new") }, Verified),
    ] {
        let mut scene = Scene::new();
        let id = scene.task_in(Verified);
        let card = edit(&mut scene, id, change).unwrap();
        assert_eq!((card.state, card.verdict.is_some()), (then, then == Verified));
    }
}

#[test]
fn a_scope_that_no_longer_covers_the_submission_sends_it_back() {
    let mut scene = Scene::new();
    let id = scene.task_in(Claimed);
    scene.submit("one", id, &["a", "b"]);
    let card = edit(&mut scene, id, scoped(&["a"])).unwrap();
    assert_eq!((card.state, &*card.reason.unwrap()), (Rework, "outside the scope of task 1: b"));
}

#[test]
fn an_edit_may_give_held_files_to_an_open_task_but_not_to_a_held_one() {
    let mut scene = Scene::new();
    let (held, other) = (scene.add(&["a"]), scene.add(&["b"]));
    scene.claim("one", held);
    edit(&mut scene.clone(), other, scoped(&["a"])).unwrap();
    scene.claim("two", other);
    refused(edit(&mut scene, other, scoped(&["a"])), Held, "needs files that task 1 holds");
}

#[test]
fn any_edit_opens_a_parked_task_with_a_clean_slate() {
    let mut scene = Scene::new();
    let id = scene.task_in(Parked);
    let card = edit(&mut scene, id, Draft::default()).unwrap();
    assert_eq!((card.state, card.rejections), (Open, 0));
    assert_eq!(scene.ready(), [id]);
}

#[test]
fn a_task_waits_for_its_unmerged_dependencies_and_they_know_it() {
    let mut scene = Scene::new();
    let (merged, open) = (scene.task_in(Merged), scene.task_in(Open));
    let (id, sibling) = (scene.add_after(&[open, merged, open]), scene.add_after(&[open]));
    assert_eq!((scene.card(id).after, scene.card(id).waits_for), (vec![merged, open], vec![open]));
    assert_eq!(scene.card(open).blocks, [id, sibling]);
    edit(&mut scene, id, after(&[])).unwrap();
    assert_eq!(scene.card(open).blocks, [sibling]);
    assert_eq!(scene.ready(), [open, id]);
}

#[test]
fn a_dependency_that_could_never_be_met_is_refused() {
    let mut scene = Scene::new();
    let first = scene.add(&[]);
    let second = scene.add_after(&[first]);
    let third = scene.add_after(&[second]);
    let (dropped, begun) = (scene.task_in(Dropped), scene.task_in(Claimed));
    for (id, earlier, kind, words) in [
        (first, third, Refused, "a cycle: task 1, 3 would wait forever"),
        (first, first, Refused, "a cycle: task 1 would wait forever"),
        (first, dropped, Refused, "task 4 was dropped"),
        (begun, first, Refused, "task 5 has begun, without the code of task 1"),
        (first, TaskId(9), Usage, "there is no task 9"),
    ] {
        refused(edit(&mut scene, id, after(&[earlier])), kind, words);
    }
}

#[test]
fn drop_keeps_the_reason_and_the_commits_and_may_be_repeated() {
    let mut scene = Scene::new();
    let (id, merged) = (scene.task_in(Submitted), scene.task_in(Merged));
    refused(drop_task(&mut scene, id, " "), Usage, "the text is empty");
    let card = drop_task(&mut scene, id, "obsolete").unwrap();
    assert_eq!(scene.journal(), ["drop 1: task 1 (obsolete)"]);
    assert_eq!(drop_task(&mut scene, id, "again").unwrap(), card);
    assert_eq!((card.state, card.holder, card.reason), (Dropped, None, Some("obsolete".into())));
    assert_eq!(card.work.unwrap().commit, oid(1));
    refused(drop_task(&mut scene, merged, "late"), Refused, "task 2 is merged");
}

#[test]
fn the_last_twenty_merges_on_the_same_files_are_pointed_out_newest_first() {
    let mut scene = Scene::new();
    for nth in 1..=21 {
        let id = scene.task_in(Claimed);
        scene.submit("one", id, &[if [1, 2, 20].contains(&nth) { "a/x" } else { "b/x" }]);
        scene.bring(id, Merged);
    }
    let merged_in = |scope| ids(scene.board.queues().recently_merged_in(&globs(scope)).unwrap());
    assert_eq!(merged_in(&["a/**"]), [TaskId(20), TaskId(2)]);
    assert_eq!(merged_in(&[]), []);
}
