//! What each task waits for, and which of those waits need the owner.

use super::*;
use crate::{
    board::{
        evidence::{Breakdown, Outcome},
        goal::{MeetGoal, SetGoal},
        membership::Leave,
        numbering::IssueNumber,
        tests::globs,
        wanting::WantFiles,
    },
    ring::{
        health::{RecordFlakes, RecordKnownFailures, RecordOutage},
        needs::{Needs, Root},
        waits::{Wait, WaitFacts, Waits},
    },
};
use std::collections::BTreeSet;

const EVERYONE: [&str; 4] = ["lead", "one", "eye", "two"];

impl Scene {
    /// The base is commit 0.
    fn with_facts<T>(&self, look: impl FnOnce(WaitFacts) -> Result<T>) -> T {
        let base = Some(&oid(0));
        self.view("owner", |_, actor| look(WaitFacts { actor, is_rewound: false, base })).unwrap()
    }

    fn wait(&self, id: TaskId) -> Option<Wait> {
        self.with_facts(|facts| Waits::on(&self.board, facts)?.of(&self.card(id)))
    }

    fn needs(&self) -> Needs {
        self.with_facts(|facts| Needs::of(&self.board, facts, self.now))
    }

    /// Each root, with the tasks that it holds up.
    fn roots(&self) -> Vec<(Root, Vec<u32>)> {
        let holdups = self.needs().holdups.into_iter();
        holdups.map(|it| (it.root, it.held_up.iter().map(|id| id.0).collect())).collect()
    }

    fn number(&mut self, id: TaskId) {
        self.act("lead", IssueNumber { counter: &name("migration"), task: Some(id), floor: 0 })
            .unwrap();
    }
}

fn nobody(role: Role) -> Root {
    Root::NoSession { role }
}

#[test]
fn each_state_has_its_usual_wait_which_needs_the_owner_only_if_nobody_can_stand_in() {
    use Role::*;
    use State::*;
    let one = || name("one");
    for (state, wait, harmless, fatal, role) in [
        (Open, Wait::Executor, &["one", "two"][..], &["one", "two", "lead"][..], Executor),
        (Claimed, Wait::Holder { session: one() }, &["one"], &["one", "two", "lead"], Executor),
        (Submitted, Wait::Observer, &["eye"], &["eye", "lead"], Observer),
        (Verified, Wait::Merge, &["lead"], &["eye", "lead"], Coordinator),
    ] {
        let mut scene = with_task(state);
        scene.add_after(&[TASK]);
        assert_eq!(scene.wait(TASK), Some(wait));
        for (stale, root) in [
            (&[][..], None),
            (harmless, None),
            (fatal, Some(nobody(role))),
            (&EVERYONE, Some(Root::NoCrew)),
        ] {
            scene.stale = stale.into();
            let expected = Vec::from_iter(root.map(|root| (root, vec![1, 2])));
            assert_eq!(scene.roots(), expected, "{state}, without {stale:?}");
        }
    }
}

#[test]
fn nobody_stands_in_to_verify_their_own_commit_or_for_a_coordinator_that_has_left() {
    let mut scene = with_task(State::Open);
    scene.stale = vec!["one", "two", "eye"];
    scene.claim("lead", TASK);
    scene.submit("lead", TASK, &[]);
    assert_eq!(scene.roots(), [(nobody(Role::Observer), vec![1])]);

    let mut scene = with_task(State::Verified);
    scene.act("lead", Leave).unwrap();
    assert_eq!(scene.roots(), [(nobody(Role::Coordinator), vec![1])]);
}

#[test]
fn a_task_names_the_files_the_number_the_session_or_the_judgement_that_it_waits_for() {
    let mut scene = Scene::new();
    let [first, second, third] = ["a", "a", "b"].map(|file| scene.add(&[file]));
    [first, third].into_iter().for_each(|id| scene.number(id));
    scene.bring(third, State::Verified);
    assert_eq!(scene.wait(third), Some(Wait::Number { tasks: vec![first] }));
    scene.act("one", Ask { asked: &Asked { task: Some(third), ..asked() }, panel: &[] }).unwrap();
    assert_eq!(scene.wait(third), Some(Wait::Vote { question: 1 }));
    scene.bring(first, State::Submitted);
    assert_eq!(scene.wait(second), Some(Wait::Files { tasks: vec![first] }));
    scene.lease("eye", first);
    assert_eq!(scene.wait(first), Some(Wait::Verdict { session: name("eye") }));
    scene.verify("eye", first, &[Outcome::Survived]);
    assert_eq!(scene.wait(first), Some(Wait::Judgement));
    let task = scene.task_in(State::Claimed);
    scene.reject("eye", first);
    assert_eq!(scene.wait(first), Some(Wait::OtherTask { session: name("one"), task }));
    assert!(scene.needs().is_empty());
    scene.stale = vec!["one"];
    assert_eq!(scene.wait(first), Some(Wait::SilentHolder { session: name("one") }));
}

#[test]
fn all_that_waits_behind_a_dropped_or_parked_task_is_one_holdup_though_the_crew_is_live() {
    let mut scene = with_task(State::Parked);
    let [dropped, asked, _free] = [(); 3].map(|()| scene.add(&[]));
    let both = scene.add_after(&[TASK, asked]);
    let stranded = scene.add_after(&[dropped]);
    scene.add_after(&[both, stranded]);
    scene.bring(dropped, State::Dropped);
    scene.ask_the_owner("one", Some(asked)).unwrap();
    assert_eq!(
        scene.roots(),
        [
            (Root::Answer { task: asked }, vec![3, 5, 7]),
            (Root::Parked { task: TASK }, vec![1, 5, 7]),
            (Root::Dropped { task: dropped }, vec![6, 7]),
        ]
    );
}

#[test]
fn a_circle_is_found_from_a_task_behind_it_and_a_plain_wait_for_files_is_none() {
    let mut scene = Scene::new();
    let [behind, first, second] = ["a", "a", "b"].map(|file| scene.add(&[file]));
    scene.claim("one", first);
    scene.claim("two", second);
    scene.act("one", WantFiles { id: first, globs: &globs(&["b"]), work: None }).unwrap();
    assert_eq!(
        (scene.wait(first), scene.roots()),
        (Some(Wait::Files { tasks: vec![second] }), vec![])
    );

    // Numbers close the circle, and no rule settles that.
    [first, second].into_iter().for_each(|id| scene.number(id));
    scene.submit("two", second, &["b"]);
    scene.verify("eye", second, &[Outcome::Caught]);
    assert_eq!(
        scene.roots(),
        [(Root::Circle { tasks: vec![first, second] }, vec![behind.0, 2, 3])]
    );
}

#[test]
fn a_goal_needs_the_owner_while_it_is_not_met_and_nobody_is_live_to_plan() {
    let mut scene = with_task(State::Merged);
    scene.stale = EVERYONE.into();
    assert!(scene.needs().is_empty());
    scene.act("owner", SetGoal { text: Some("Ship it") }).unwrap();
    assert_eq!(scene.roots(), [(Root::NoCrew, vec![])]);
    scene.stale = vec!["lead", "eye"];
    assert_eq!(scene.roots(), [(nobody(Role::Coordinator), vec![])]);
    scene.act("owner", MeetGoal { why: "It is shipped" }).unwrap();
    assert!(scene.needs().is_empty());
}

#[test]
fn an_outage_counts_on_its_own_base_only_and_a_flake_only_if_it_is_recent() {
    for (base, counts) in [(oid(0), true), (oid(5), false)] {
        let mut scene = with_task(State::Submitted);
        scene
            .act("eye", RecordOutage { cause: Breakdown::NoBuild, base: &base, tasks: &[TASK] })
            .unwrap();
        assert_eq!(matches!(scene.wait(TASK), Some(Wait::Outage { .. })), counts);
        assert_eq!(scene.needs().outage.is_some(), counts);
    }
    let (mut scene, tests) = (Scene::new(), &BTreeSet::from(["test_a".to_owned()]));
    scene.act("eye", RecordFlakes { tests }).unwrap();
    assert_eq!(scene.needs().flaky.len(), 1);
    scene.pass(1);
    assert!(scene.needs().is_empty());
    scene.act("eye", RecordKnownFailures { tests }).unwrap();
    assert_eq!(scene.needs().red_base.map(|red| red.mend), Some(TASK));
}
