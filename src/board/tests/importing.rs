//! Many tasks at once: all or nothing, and nothing twice.

use super::{Kind::*, State::*, *};
use crate::board::{
    importing::{Entry, Import, ImportReport, Need},
    planning::EditTask,
};

/// An open item whose place and origin follow from its title.
fn entry(title: &str, after: &[Need]) -> Entry {
    let (place, origin) = (format!("line {title}"), format!("plan:{title}"));
    Entry { place, origin, draft: titled(title), after: after.into(), ..Entry::default() }
}

fn done(title: &str, after: &[Need]) -> Entry {
    Entry { is_done: true, ..entry(title, after) }
}

fn named(name: &str) -> Need {
    Need::Named(name.into())
}

fn outside(title: &str) -> Need {
    Need::Outside { name: title.into(), origin: format!("plan:{title}") }
}

fn import(scene: &mut Scene, entries: &[Entry]) -> Result<ImportReport> {
    scene.act("lead", Import { entries, source: "plan.yaml" })
}

fn skipped(report: &ImportReport) -> Vec<(u32, &str)> {
    report.skipped.iter().map(|it| (it.task.unwrap().0, it.reason.as_str())).collect()
}

/// A card's `after`, `waits_for` and `blocks`.
fn links(scene: &Scene, id: u32) -> [Vec<u32>; 3] {
    let card = scene.card(TaskId(id));
    [card.after, card.waits_for, card.blocks].map(|ids| ids.iter().map(|id| id.0).collect())
}

#[test]
fn items_take_the_next_ids_and_finished_ones_arrive_merged_but_never_verified() {
    let mut scene = Scene::new();
    scene.task_in(Claimed);
    let entries = [entry("a", &[]), done("b", &[]), entry("c", &[])];
    refused(
        scene.act("one", Import { entries: &entries, source: "" }),
        Refused,
        "only the coordinator",
    );
    let report = import(&mut scene, &entries).unwrap();
    assert_eq!(scene.journal(), ["import: tasks 2 to 4 from plan.yaml"]);
    assert_eq!((report.added, report.finished, report.first), (3, 1, Some(TaskId(2))));
    let card = scene.card(TaskId(3));
    assert_eq!((&*card.title, card.state, card.has_passed()), ("b", Merged, false));
    assert_eq!(scene.ready(), [TaskId(2), TaskId(4)]);
    assert_eq!(scene.add(&[]), TaskId(5));
}

#[test]
fn an_item_is_known_again_even_if_its_task_was_renamed_or_dropped() {
    let mut scene = Scene::new();
    let entries = [entry("a", &[]), entry("b", &[])];
    import(&mut scene, &entries).unwrap();
    scene.act("lead", EditTask { id: TaskId(1), draft: &titled("new") }).unwrap();
    scene.bring(TaskId(2), Dropped);
    let report = import(&mut scene, &entries).unwrap();
    assert_eq!(skipped(&report), [(1, "imported before"), (2, "imported before")]);
    assert_eq!((report.added, report.first, scene.events.len()), (0, None, 0));
}

#[test]
fn a_task_with_the_same_title_stands_for_one_item_only() {
    let mut scene = Scene::new();
    scene.add_with(titled("Fix"));
    let entries = [entry("fix", &[]), entry("FIX", &[]), entry("fIx", &[])];
    let report = import(&mut scene, &entries).unwrap();
    assert_eq!((report.added, skipped(&report)), (2, vec![(1, "the board has this title")]));
    assert_eq!(import(&mut scene, &entries).unwrap().added, 0);
}

#[test]
fn a_dependency_is_an_item_of_the_file_an_earlier_import_or_a_title_or_id_on_the_board() {
    let mut scene = Scene::new();
    import(&mut scene, &[entry("a", &[]), entry("b", &[]), entry("c", &[])]).unwrap();
    let needs = [Need::Entry(3), named("3"), named("B"), outside("a"), named("a")];
    let later = entry("e", &[Need::Entry(0)]);
    import(&mut scene, &[entry("a", &[]), entry("d", &needs), later, entry("f", &[])]).unwrap();
    assert_eq!(links(&scene, 4), [vec![1, 2, 3, 6], vec![1, 2, 3, 6], vec![]]);
    assert_eq!(links(&scene, 1), [vec![], vec![], vec![4, 5]]);
    assert_eq!(links(&scene, 6), [vec![], vec![], vec![4]]);
}

#[test]
fn a_dependency_that_points_nowhere_is_listed_and_left_out() {
    let mut scene = Scene::new();
    scene.task_in(Dropped);
    let needs = [named("0"), named("1"), named("2"), named("lost"), outside("gone")];
    let report = import(&mut scene, &[entry("a", &needs)]).unwrap();
    let dangling = Vec::from_iter(report.dangling.iter().map(|it| &it.after));
    assert_eq!(dangling, ["0", "task 1, which was dropped", "2", "lost", "gone"]);
    assert_eq!(scene.ready(), [TaskId(2)]);
}

#[test]
fn what_is_finished_neither_waits_nor_is_waited_for() {
    let mut scene = Scene::new();
    let both = [Need::Entry(0), Need::Entry(1)];
    import(&mut scene, &[entry("a", &[]), done("b", &[]), entry("c", &both), done("d", &both)])
        .unwrap();
    assert_eq!(links(&scene, 1), [vec![], vec![], vec![3]]);
    assert_eq!(links(&scene, 3), [vec![1, 2], vec![1], vec![]]);
    assert_eq!(links(&scene, 4), [vec![2], vec![], vec![]]);
}

#[test]
fn a_cycle_is_refused_and_only_its_members_are_named() {
    let after = |title, needs: &[usize]| {
        entry(title, &Vec::from_iter(needs.iter().copied().map(Need::Entry)))
    };
    let mut entries = [
        after("free", &[]),
        after("behind", &[2]),
        after("x", &[0, 3]),
        after("y", &[4]),
        after("z", &[2]),
    ];
    let words = r#"in a cycle: "x" (line x), "y" (line y), "z" (line z);"#;
    refused(import(&mut Scene::new(), &entries), Usage, words);
    refused(import(&mut Scene::new(), &[after("x", &[0])]), Usage, r#"cycle: "x" (line x);"#);
    entries[4].after.clear();
    assert_eq!(import(&mut Scene::new(), &entries).unwrap().added, 5);
}

#[test]
fn a_bad_item_is_refused_with_its_place() {
    let draft = Draft { priority: Some(9), ..titled("b") };
    for (draft, words) in [
        (draft, "line b: there is no priority 9"),
        (Draft::default(), "line b: the title is empty"),
    ] {
        let entries = [entry("a", &[]), Entry { draft, ..entry("b", &[]) }];
        refused(import(&mut Scene::new(), &entries), Usage, words);
    }
}

#[test]
fn ids_from_another_board_in_an_items_draft_mean_nothing() {
    let (mut scene, mut second) = (Scene::new(), entry("Second", &[]));
    second.draft.after = Some(vec![TaskId(1)]);
    import(&mut scene, &[entry("First", &[])]).unwrap();
    import(&mut scene, &[second]).unwrap();
    assert!(links(&scene, 2).iter().all(Vec::is_empty));
}
