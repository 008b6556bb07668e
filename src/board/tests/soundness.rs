//! What `fsck` finds on a board, and between a task's card and its evidence notes.

use super::{Outcome::*, State::*, *};
use crate::board::{
    evidence::{Run, Trial, Waiver},
    judging::Waive,
    note::{Note, Step},
    soundness,
};

pub(super) fn faults(mut scene: Scene) -> Vec<String> {
    scene.reopen();
    let files = scene.tree.0.into_iter().map(|(path, text)| (path, text.into_bytes()));
    soundness::examine(&scene.board, &files.collect()).unwrap().faults
}

/// The faults once a file of a board with two open tasks has been edited by hand.
fn faults_with(path: &str, edit: impl FnOnce(&Tree) -> Option<String>) -> Vec<String> {
    let mut scene = Scene::new();
    scene.add(&[]);
    scene.add(&[]);
    scene.reopen();
    match edit(&scene.tree) {
        Some(text) => scene.tree.0.insert(path.into(), text),
        None => scene.tree.0.remove(path),
    };
    faults(scene)
}

fn waiver(id: &str) -> Waiver {
    Waiver { id: BreakId(id.into()), by: name("eye"), reason: "why".into() }
}

/// A task that merged with one catch and one waived survivor, and its notes, newest first.
fn noted() -> (Card, Vec<Note>) {
    let trials = [Caught, Survived].map(|outcome| {
        let Row { id, kind, file, line, what, .. } = row(outcome.into_str(), outcome);
        Trial {
            id,
            kind,
            file,
            line,
            outcome,
            what,
            patch: String::new(),
            run: None,
            run_by: Vec::new(),
            off_task: false,
        }
    });
    let (command, summary, sha256) = Default::default();
    let run = Run {
        known_failures: Vec::new(),
        flaky: Vec::new(),
        more_failing: 0,
        command,
        exit: Some(0),
        summary,
        failing: Vec::new(),
        millis: 1,
        sha256,
        confinement: None,
    };
    let mut scene = Scene::new();
    let id = scene.task_in(Submitted);
    let seen =
        scene.find("eye", id, Finding::Evidence(Evidence::new(&name("eye"), &run, &trials, 0)));
    scene
        .act(
            "eye",
            Waive { seen: &seen, breaks: &[waiver("survived").id], reason: "why", note: None },
        )
        .unwrap();
    scene.land(&[id]);
    let card = scene.card(id);
    let note = |step, by| Note {
        step,
        tasks: vec![id],
        result: String::new(),
        by: name(by),
        at: scene.now,
        commit: oid(1),
        tree: oid(0),
        base: oid(0),
        guards: None,
        checks: Vec::new(),
        breaks: Vec::new(),
        untried: None,
        lines: None,
        caveats: Vec::new(),
        withdrawn: Vec::new(),
        landed_as: [].into(),
        waivers: Vec::new(),
    };
    let notes = vec![
        Note { commit: card.landed.clone().unwrap(), ..note(Step::Merge, "lead") },
        Note { waivers: card.waivers.clone(), ..note(Step::Waive, "eye") },
        Note { breaks: trials.into(), ..note(Step::Verify, "eye") },
        note(Step::Submit, "one"),
    ];
    (card, notes)
}

#[test]
fn a_board_that_only_the_rules_have_written_is_sound() {
    let mut scene = Scene::new();
    assert_eq!(faults(scene.clone()), [""; 0]);
    let tasks = [Merged, Parked, Verified, Submitted, Rework, Claimed, Open].map(|state| {
        let id = scene.add(&[if state.is_held() { state.into_str() } else { "**" }]);
        scene.bring(id, state);
        id
    });
    scene.add_after(&tasks);
    scene.task_in(Dropped);
    assert_eq!(faults(scene), [""; 0]);
}

#[test]
fn a_record_that_cannot_be_read_is_the_only_fault_reported() {
    let second = |tree: &Tree| tree.0.get("tasks/00/00/2.yaml").cloned();
    let misfiled = faults_with("tasks/00/00/1.yaml", second);
    assert_eq!(misfiled, ["cannot read tasks/00/00/1.yaml: it holds task 2"]);
    for (path, text) in [("tasks/00/00/1.yaml", "id: 1"), ("ledger.yaml", "["), ("crew.yaml", "7")]
    {
        let faults = faults_with(path, |_| Some(text.into()));
        assert!(matches!(&faults[..], [fault] if fault.contains(path)), "{faults:?}");
    }
}

#[test]
fn the_indexes_and_the_ledger_must_follow_from_the_cards() {
    for (path, text, fault) in [
        ("index/open-2/0000.yaml", Some("'1'"), "index/open-2/0000.yaml does not follow"),
        ("index/open-2/0000.yaml", None, "index/open-2/0000.yaml does not follow"),
        ("origins/00.yaml", Some("a: 1"), "origins/00.yaml does not follow"),
        ("ledger.yaml", Some("{last_id: 2, counts: {open: 1}}"), "counts 1 open, and there are 2"),
        ("ledger.yaml", Some("{last_id: 3, counts: {open: 2}}"), "3 ids were issued"),
    ] {
        let faults = faults_with(path, |_| text.map(Into::into));
        assert!(matches!(&faults[..], [found] if found.contains(fault)), "{faults:?}");
    }
    let lost = faults_with("tasks/00/00/1.yaml", |_| None);
    assert_eq!(lost.last().unwrap(), "2 ids were issued, and there are 1 cards");
}

#[test]
fn a_card_must_have_what_its_state_implies() {
    type Forgery = fn(&mut Card);
    let cases: [(State, Forgery, &str); 10] = [
        (Claimed, |card| card.holder = None, "it has no holder"),
        (Submitted, |card| card.submission = None, "it has no submission"),
        (Verified, |card| card.submission = None, "it has no submission"),
        (Submitted, |card| card.state = Verified, "it has no verdict that verifies it"),
        (Merged, |card| card.verdict = Some(evidence("eye", &[])), "no verdict that verifies it"),
        (
            Verified,
            |card| card.verdict = Some(evidence("one", &[Caught])),
            "its submitter verified",
        ),
        (Verified, |card| card.state = Merged, "it names no landed commit"),
        (Merged, |card| card.imported = true, "it arrived finished, and has been worked on"),
        (Open, |card| card.imported = true, "it arrived finished, and has been worked on"),
        (Open, |card| card.after = vec![TaskId(9)], "its waits_for does not follow from its after"),
    ];
    for (state, forge, fault) in cases {
        let mut scene = Scene::new();
        let id = scene.task_in(state);
        let mut card = scene.card(id);
        forge(&mut card);
        scene.board.save(&card).unwrap();
        let faults = faults(scene);
        assert!(matches!(&faults[..], [found] if found.contains(fault)), "{fault}: {faults:?}");
    }
}

#[test]
fn a_task_that_arrived_finished_needs_no_evidence() {
    let mut scene = Scene::new();
    let id = scene.add(&[]);
    scene.board.save(&Card { state: Merged, imported: true, ..scene.card(id) }).unwrap();
    assert_eq!(scene.card(id).unsupported_by(&[]), [""; 0]);
    assert_eq!(faults(scene), [""; 0]);
}

#[test]
fn a_dependency_must_be_known_at_both_ends() {
    let mut scene = Scene::new();
    let earlier = scene.add(&[]);
    let later = scene.add_after(&[earlier]);
    for (id, fault) in [
        (earlier, "task 2 (open): what it waits for does not block it"),
        (later, "task 1 (open): what it blocks does not wait for it"),
    ] {
        let mut scene = scene.clone();
        scene.board.save(&Card::new(id, "unlinked".into())).unwrap();
        assert_eq!(faults(scene), [fault]);
    }
}

#[test]
fn no_two_tasks_may_hold_the_same_file() {
    let mut scene = Scene::new();
    let (first, second) = (scene.add(&["a/**", "b"]), scene.add(&["c"]));
    scene.claim("one", first);
    let card = scene.claim("two", second);
    scene.board.save(&Card { scope: globs(&["a/x"]), ..card }).unwrap();
    assert_eq!(faults(scene), ["tasks 1 and 2 both hold a/**"]);
}

#[test]
fn a_survivor_that_is_marked_waived_needs_its_own_waiver() {
    let (card, _) = noted();
    assert!(card.has_passing_verdict());
    assert!(!Card { waivers: vec![waiver("other")], ..card }.has_passing_verdict());
}

#[test]
fn each_step_of_a_merged_task_needs_a_note_on_that_task_and_commit() {
    let (card, notes) = noted();
    assert_eq!(card.unsupported_by(&notes), [""; 0]);
    type Forgery = fn(&mut Note);
    let cases: [(Step, Forgery, &str); 7] = [
        (Step::Submit, |note| note.commit = oid(8), "no note records its submission"),
        (Step::Submit, |note| note.tasks = vec![TaskId(2)], "no note records its submission"),
        (Step::Verify, |note| note.by = name("spy"), "no note records its verdict"),
        (
            Step::Verify,
            |note| note.breaks[0].outcome = Timeout,
            "its verdict differs from its notes",
        ),
        (Step::Verify, |note| note.breaks.truncate(1), "its verdict differs from its notes"),
        (Step::Waive, |note| note.waivers.clear(), "no note records one of its waivers"),
        (Step::Merge, |note| note.commit = oid(8), "no note records its gate run"),
    ];
    for (step, forge, fault) in cases {
        let mut notes = notes.clone();
        notes.iter_mut().filter(|note| note.step == step).for_each(forge);
        assert_eq!(card.unsupported_by(&notes), [fault]);
    }
    assert_eq!(Card { state: Verified, ..card }.unsupported_by(&notes[1..]), [""; 0]);
}
