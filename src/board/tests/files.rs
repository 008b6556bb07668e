//! Which files a task may change: `submit`, widening a scope, and the guard on edits.

use super::{Kind::*, State::*, *};
use crate::board::{
    card::TaskKind,
    claiming::{Release, WidenScope},
    editing::permit_edit,
    format::Format,
    submitting::{RegistryFiles, Submit, sort_files},
};

fn submit(scene: &mut Scene, by: &str, id: TaskId, files: &[&str]) -> Result<Card> {
    scene.act(by, Submit { id, submission: &submission(by, files), note: Some(oid(9)) })
}

fn widen(scene: &mut Scene, by: &str, id: TaskId, glob: &str) -> Result<Card> {
    scene.act(by, WidenScope { id, globs: &globs(&[glob]) })
}

fn edit(scene: &Scene, by: &str, task: Option<u32>, path: &str) -> Result<()> {
    scene.view(by, |board, actor| permit_edit(board, actor, task.map(TaskId), path))
}

/// `one` has task 1 on `a/**`, `two` has task 2 with this scope, and `routes.ts` is a registry.
fn at_work(scope: &[&str]) -> (Scene, TaskId, TaskId) {
    let mut scene = Scene::new();
    scene.set("registries", &["routes.ts"]);
    let (first, second) = (scene.add(&["a/**"]), scene.add(scope));
    scene.claim("one", first);
    scene.claim("two", second);
    (scene, first, second)
}

#[test]
fn submit_takes_only_files_inside_the_scope() {
    let (mut scene, id, _) = at_work(&[]);
    let strays = submit(&mut scene, "one", id, &["a/x", "b/x", "c"]);
    refused(strays, Refused, "outside the scope of task 1: b/x, c;");
    let card = submit(&mut scene, "one", id, &["a/x"]).unwrap();
    assert_eq!((card.state, card.holds(), card.notes), (Submitted, globs(&["a/**"]), vec![oid(9)]));
}

#[test]
fn a_task_with_no_scope_reserves_its_files_at_submit_and_keeps_them_when_widened() {
    let (mut scene, first, id) = at_work(&[]);
    refused(submit(&mut scene, "two", id, &["a/x"]), Held, "needs files that task 1 holds");
    submit(&mut scene, "two", id, &["b/x"]).unwrap();
    refused(widen(&mut scene, "one", first, "b/**"), Held, "task 2 holds (b/x, with two)");
    assert_eq!(widen(&mut scene, "two", id, "c").unwrap().scope, globs(&["b/x", "c"]));
}

#[test]
fn a_docs_task_may_touch_only_docs() {
    let mut scene = Scene::new();
    let id = scene.add_with(Draft { kind: Some(TaskKind::Docs), ..Draft::default() });
    scene.claim("one", id);
    refused(
        submit(&mut scene, "one", id, &["README.md", "uv.lock"]),
        Refused,
        "not docs: uv.lock;",
    );
    refused(edit(&scene, "one", Some(1), "a.rs"), Refused, "not docs: a.rs;");
    submit(&mut scene, "one", id, &["README.md"]).unwrap();
}

#[test]
fn whoever_lost_a_task_is_told_why_at_submit() {
    let mut scene = Scene::new();
    let id = scene.task_in(Rework);
    scene.act("lead", Release { id, work: None }).unwrap();
    let words = "task 1 is open, and one no longer holds it: unguarded";
    refused(submit(&mut scene, "one", id, &[]), Refused, words);
    scene.claim("two", id);
    refused(submit(&mut scene, "one", id, &[]), Held, "now held by two: unguarded");
    assert_eq!(submit(&mut scene, "two", id, &[]).unwrap().reason, None);
}

#[test]
fn registry_files_are_refused_unless_they_are_asked_for() {
    let (scene, ..) = at_work(&[]);
    let sort = |paths: &[&str], asks| sort_files(&scene.board, words(paths), asks);
    assert_eq!(sort(&["a"], RegistryFiles::Unwanted).unwrap(), (words(&["a"]), vec![]));
    assert_eq!(
        sort(&["routes.ts", "a"], RegistryFiles::AskedFor).unwrap(),
        (words(&["a"]), words(&["routes.ts"]))
    );
    refused(
        sort(&["routes.ts", "a"], RegistryFiles::Unwanted),
        Refused,
        "touches registry files: routes.ts;",
    );
}

#[test]
fn its_holder_or_the_coordinator_widens_a_scope_where_the_files_are_free() {
    let (mut scene, id, _) = at_work(&["b/**"]);
    refused(widen(&mut scene, "two", id, "c"), Refused, "a task that it does not hold");
    refused(widen(&mut scene, "one", id, "b/x"), Held, "task 2 holds (b/**, with two)");
    widen(&mut scene, "one", id, "c").unwrap();
    assert_eq!(scene.journal(), ["scope 1: task 1 (+ c)"]);
    assert_eq!(widen(&mut scene, "lead", id, "d").unwrap().scope, globs(&["a/**", "c", "d"]));
    let open = scene.add(&[]);
    assert_eq!(widen(&mut scene, "lead", open, "b/x").unwrap().scope, globs(&["b/x"]));
}

#[test]
fn a_wider_scope_or_a_new_submission_voids_the_verdict() {
    let (mut scene, id, _) = at_work(&[]);
    scene.bring(id, Verified);
    assert_eq!(widen(&mut scene, "one", id, "a/**").unwrap().state, Verified);
    assert!(scene.events.is_empty());
    for card in [widen(&mut scene.clone(), "one", id, "c"), submit(&mut scene, "one", id, &[])] {
        assert_eq!(card.map(|card| (card.state, card.verdict)).unwrap(), (Submitted, None));
    }
}

#[test]
fn an_executor_edits_its_scope_and_registries_and_with_no_scope_whatever_is_free() {
    let (scene, ..) = at_work(&[]);
    for (by, task, path) in [("one", 1, "a/x"), ("one", 1, "routes.ts"), ("two", 2, "b/x")] {
        edit(&scene, by, Some(task), path).unwrap();
    }
    refused(edit(&scene, "two", Some(2), "a/x"), Held, "task 1 holds");
}

#[test]
fn a_refused_edit_names_the_way_forward() {
    let (scene, ..) = at_work(&["b/**"]);
    for (by, task, path, kind, words) in [
        ("one", Some(1), "c d", Refused, "run: git artel scope 1 --add 'c d'"),
        ("one", Some(1), "b/x", Held, "wait for it: git artel scope 1 --add b/x"),
        ("one", Some(2), "b/x", Held, "task 2 is now held by two"),
        ("one", None, "routes.ts", Refused, "one has no task checked out"),
        ("eye", Some(1), "routes.ts", Refused, "an observer edits nothing"),
        ("lead", None, "a/x", Refused, "edits only registry files"),
        ("lead", Some(1), "a/x", Refused, "edits only registry files"),
    ] {
        refused(edit(&scene, by, task, path), kind, words);
    }
}

#[test]
fn the_coordinator_edits_registries_and_the_files_of_its_own_task() {
    let (mut scene, ..) = at_work(&[]);
    edit(&scene, "lead", None, "routes.ts").unwrap();
    let id = scene.add(&["c"]);
    scene.claim("lead", id);
    edit(&scene, "lead", Some(3), "c").unwrap();
}

#[test]
fn no_task_holds_a_lock_file() {
    let mut scene = Scene::new();
    let first = scene.add(&["web/**", "{package.json,package-lock.json}"]);
    let second = scene.add(&["b", "package-lock.json", "**/yarn.lock", "web/*.lock"]);
    let wider = scene.add(&["package*.json"]);
    scene.claim("one", first);
    assert_eq!(scene.ready(), [second]);
    refused(scene.act("two", Claim { id: Some(wider) }), Held, "task 1 holds");
    scene.claim("two", second);
    edit(&scene, "two", Some(2), "web/go.sum").unwrap();
    refused(submit(&mut scene, "two", second, &["go.sum", "go.mod"]), Refused, "2: go.mod;");
    submit(&mut scene, "two", second, &["web/go.sum"]).unwrap();
    submit(&mut scene, "one", first, &[]).unwrap();
    for by in ["one", "two"] {
        let unscoped = scene.add(&[]);
        scene.claim(by, unscoped);
        submit(&mut scene, by, unscoped, &["Cargo.lock"]).unwrap();
    }
    assert_eq!(soundness::faults(scene.clone()), [""; 0]);

    scene.board.records_mut().put(Format::FILE, Format::FIRST);
    refused(submit(&mut scene, "two", second, &["go.sum"]), Refused, "outside the scope");
    refused(submit(&mut scene, "two", second, &[]), Held, "task 1 holds");
    assert!(soundness::faults(scene).contains(&"tasks 4 and 5 both hold Cargo.lock".into()));
}
