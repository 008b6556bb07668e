//! The observer's queue, lease, verdict, waivers and rejections.

use super::{Kind::*, Outcome::*, State::*, *};
use crate::board::{
    account::{Account, Line, Status},
    card::TaskKind,
    claiming::Release,
    crew::Role,
    judging::{EndLease, RecordVerdict, TakeLease, Waive},
    membership::{Join, Leave},
    review::EndReview,
    verdict::Shortfall,
};

/// A submitted task, and a second observer, `spy`.
fn submitted() -> (Scene, TaskId) {
    let mut scene = Scene::new();
    scene.act("spy", Join { role: Some(Role::Observer), clone: None }).unwrap();
    let id = scene.task_in(Submitted);
    (scene, id)
}

fn lease(scene: &mut Scene, by: &str, id: impl Into<Option<TaskId>>) -> Result<Card> {
    scene.act(by, TakeLease { id: id.into() })
}

fn queue(scene: &Scene, by: &str) -> Vec<TaskId> {
    ids(scene.view(by, |board, actor| board.queues().to_verify(actor)).unwrap())
}

fn pass(scene: &mut Scene, by: &str, leased: &Card) -> Result<(Card, String)> {
    let finding = Finding::Evidence(evidence(by, &[Caught]));
    scene.act(
        by,
        RecordVerdict { leased, finding: &finding, awaits_review: false, note: Some(oid(9)) },
    )
}

fn waive(scene: &mut Scene, id: TaskId, waived: &str, reason: &str) -> Result<Card> {
    let (seen, breaks) = (scene.card(id), [BreakId(waived.into())]);
    Ok(scene.act("eye", Waive { seen: &seen, breaks: &breaks, reason, note: None })?.0)
}

fn rows(breaks: &[(&str, Outcome)]) -> Evidence {
    let breaks = breaks.iter().map(|(id, outcome)| row(id, *outcome)).collect();
    Evidence { breaks, ..evidence("eye", &[]) }
}

#[test]
fn a_verdict_of_format_1_verifies_with_a_catch_and_no_survivor() {
    for (outcomes, shortfall, result) in [
        (&[Caught, Unviable, Timeout][..], None, "(verified: 1 caught, 1 unviable, 1 stopped)"),
        (
            &[Caught, Survived],
            Some(Shortfall::Survivors(1)),
            "(not verified: 1 caught, 1 survived)",
        ),
        (&[Survived, Survived], Some(Shortfall::Survivors(2)), "(not verified: 2 survived)"),
        (&[Unviable], Some(Shortfall::NoCatch), "(not verified: 1 unviable)"),
        (&[], Some(Shortfall::NoCatch), "(not verified: no breaks)"),
    ] {
        let (mut scene, id) = submitted();
        let card = scene.verify("eye", id, outcomes);
        assert_eq!(scene.journal(), [format!("verify 1: task 1 {result}")]);
        assert_eq!(card.shortfall(card.evidence().unwrap()), shortfall);
        assert_eq!((card.state == Verified, card.lease), (shortfall.is_none(), None));
    }
}

#[test]
fn the_kind_of_task_decides_what_counts_as_proof() {
    for (kind, reverts_are_breaks, with_no_catch) in [
        (TaskKind::Feature, true, Submitted),
        (TaskKind::Test, true, Submitted),
        (TaskKind::Refactor, false, Submitted),
        (TaskKind::Chore, true, Verified),
        (TaskKind::Docs, false, Verified),
    ] {
        let mut scene = Scene::new();
        let id = scene.add_with(Draft { kind: Some(kind), ..Draft::default() });
        scene.bring(id, Submitted);
        assert_eq!(kind.reverts_are_breaks(), reverts_are_breaks, "{kind}");
        assert_eq!(scene.verify("eye", id, &[]).state, with_no_catch, "{kind}");
        assert_eq!(scene.verify("eye", id, &[Survived]).state, Submitted, "{kind}");
    }
}

#[test]
fn the_queue_has_one_s_own_lease_first_and_then_goes_by_urgency_and_age() {
    let mut scene = Scene::new();
    let [young, old, urgent, leased, judged] = [2, 2, 1, 4, 0]
        .map(|priority| scene.add_with(Draft { priority: Some(priority), ..Draft::default() }));
    refused(lease(&mut scene, "eye", None), Nothing, "no submission waits");
    for id in [old, young, urgent, leased, judged] {
        scene.bring(id, Submitted);
        scene.pass(1);
    }
    scene.verify("eye", judged, &[Survived]);
    scene.lease("eye", leased);
    assert_eq!(scene.journal(), ["lease 4: task 4"]);
    assert_eq!(queue(&scene, "eye"), [leased, urgent, old, young]);
    assert_eq!(lease(&mut scene, "eye", None).unwrap().id, leased);
    assert!(scene.events.is_empty());
}

#[test]
fn a_lease_keeps_other_observers_off_until_its_holder_goes_stale() {
    let (mut scene, id) = submitted();
    let first = scene.lease("eye", id);
    assert_eq!(queue(&scene, "spy"), []);
    refused(lease(&mut scene, "spy", id), Held, "eye is verifying task 1");
    scene.stale = vec!["eye"];
    let second = lease(&mut scene, "spy", None).unwrap();
    scene.stale = vec!["spy"];
    refused(pass(&mut scene, "eye", &first), Held, "another observer took task 1 over");
    assert_eq!(pass(&mut scene, "spy", &second).unwrap().0.notes, [oid(9)]);
}

#[test]
fn a_coordinator_s_lease_yields_to_an_observer_that_returns() {
    let (mut scene, id) = submitted();
    scene.stale = vec!["eye", "spy"];
    scene.lease("lead", id);
    scene.stale.clear();
    assert_eq!(scene.lease("eye", id).lease, Some(name("eye")));
}

#[test]
fn only_its_holder_gives_a_lease_back() {
    let (mut scene, id) = submitted();
    scene.lease("eye", id);
    for (by, left) in [("spy", Some(name("eye"))), ("eye", None)] {
        scene.act(by, EndLease { id, why: "red base" }).unwrap();
        assert_eq!(scene.card(id).lease, left);
    }
    assert_eq!(scene.journal(), ["unlease 1: task 1 (red base)"]);
}

#[test]
fn nobody_judges_their_own_commit_or_work_that_is_not_handed_in() {
    let mut scene = Scene { stale: vec!["one", "two", "eye"], ..Scene::new() };
    let id = scene.add(&[]);
    scene.claim("lead", id);
    refused(lease(&mut scene, "eye", id), Refused, "task 1 is claimed, not submitted");
    scene.submit("lead", id, &[]);
    assert_eq!(queue(&scene, "lead"), []);
    refused(lease(&mut scene, "lead", id), Refused, "nobody judges their own commit");
    refused(lease(&mut scene, "one", id), Refused, "only an observer may verify");
}

#[test]
fn a_run_that_began_before_the_latest_submission_is_void() {
    let (mut scene, id) = submitted();
    let leased = scene.lease("eye", id);
    scene.submit("one", id, &[]);
    scene.lease("eye", id);
    refused(pass(&mut scene, "eye", &leased), Refused, "changed meanwhile, so this result is void");
}

#[test]
fn the_round_grows_whenever_a_task_is_taken_off_the_observer_s_desk() {
    let (mut scene, id) = submitted();
    let round = scene.lease("eye", id).round;
    let released = scene.clone().act("one", Release { id, work: None });
    for card in [released.unwrap(), scene.reject("eye", id)] {
        assert_eq!((card.round, card.lease), (round + 1, None));
    }
}

#[test]
fn with_an_account_only_a_test_task_needs_a_catch_and_an_open_line_needs_its_waiver() {
    let line = |status, findings: &[&str]| Line {
        file: "a".into(),
        line: 1,
        through: Some(2),
        deleted: false,
        status,
        why: "why".into(),
        findings: findings.iter().map(|id| BreakId((*id).into())).collect(),
        waived: false,
    };
    let with = |line| Evidence { lines: Some(Account(vec![line])), ..rows(&[]) };
    assert_eq!(with(line(Status::Exempt, &[])).shortfall(TaskKind::Feature), None);
    assert_eq!(with(line(Status::Exempt, &[])).shortfall(TaskKind::Test), Some(Shortfall::NoCatch));
    for status in [Status::Unguarded, Status::Unexamined] {
        let (mut scene, id) = submitted();
        let card = scene.find("eye", id, Finding::Evidence(with(line(status, &["a", "b"]))));
        assert_eq!(card.shortfall(card.evidence().unwrap()), Some(Shortfall::Unexamined(2)));
        for (finding, state) in [("a", Submitted), ("b", Verified)] {
            let waived = [BreakId(finding.into())];
            let waive = scene
                .act("eye", Waive { seen: &card, breaks: &waived, reason: "fine", note: None });
            assert_eq!(waive.unwrap().0.state, state);
        }
    }
}

#[test]
fn waiving_the_last_survivor_completes_the_verdict() {
    let (mut scene, id) = submitted();
    let found = rows(&[("a", Survived), ("b", Survived), ("c", Caught)]);
    scene.find("eye", id, Finding::Evidence(Evidence { untried: 3, ..found }));
    assert_eq!(waive(&mut scene, id, "a", "a log line").unwrap().state, Submitted);
    let line = "waive 1: task 1 (a; not verified: 1 caught, 1 survived, 1 waived, 3 untried)";
    assert_eq!(scene.journal(), [line]);
    assert_eq!(waive(&mut scene, id, "b", "dead code").unwrap().state, Verified);
    let waivers = waive(&mut scene, id, "a", "a metric").unwrap().waivers;
    assert_eq!(Vec::from_iter(waivers.iter().map(|it| &it.reason)), ["dead code", "a metric"]);
}

#[test]
fn a_waiver_needs_a_survivor_and_a_reason_and_in_format_1_replaces_no_catch() {
    let (mut scene, id) = submitted();
    refused(waive(&mut scene, id, "survived", "why"), Refused, "task 1 has no verdict yet");
    scene.verify("eye", id, &[Survived, Unviable]);
    for other in ["unviable", "unknown"] {
        refused(waive(&mut scene, id, other, "why"), Usage, &format!("{other} is not a survivor"));
    }
    refused(waive(&mut scene, id, "survived", ""), Usage, "the text is empty");
    assert_eq!(waive(&mut scene, id, "survived", "why").unwrap().state, Submitted);
}

#[test]
fn a_waiver_holds_for_the_same_break_after_rework() {
    let (mut scene, id) = submitted();
    scene.verify("eye", id, &[Survived]);
    waive(&mut scene, id, "survived", "why").unwrap();
    scene.reject("eye", id);
    scene.bring(id, Submitted);
    assert_eq!(scene.verify("eye", id, &[Caught, Survived]).state, Verified);
    let now_caught = rows(&[("survived", Caught)]);
    let card = scene.find("eye", id, Finding::Evidence(now_caught.clone()));
    assert_eq!(card.verdict, Some(now_caught));
}

#[test]
fn a_rejection_takes_the_reason_and_the_survivors_to_the_holder() {
    let (mut scene, id) = submitted();
    assert_eq!(scene.card(id).evidence().unwrap().by, name("one"));
    scene.verify("eye", id, &[Survived]);
    let card = scene.reject("eye", id);
    assert_eq!(scene.journal(), ["reject 1: task 1 (rework: unguarded)"]);
    assert_eq!(card.evidence().unwrap().survivors().count(), 1);
    assert_eq!((card.holder, card.reason), (Some(name("one")), Some("unguarded".into())));
}

#[test]
fn rework_goes_to_whoever_claims_next_if_its_holder_left_or_now_observes() {
    for returns in [false, true] {
        let (mut scene, id) = submitted();
        scene.act("one", Leave).unwrap();
        if returns {
            scene.act("one", Join { role: Some(Role::Observer), clone: None }).unwrap();
        }
        let card = scene.reject("eye", id);
        assert_eq!((card.state, card.holder, card.reason), (Open, None, Some("unguarded".into())));
    }
}

#[test]
fn the_third_rejection_parks_a_task_and_a_red_check_counts_as_one() {
    let (mut scene, id) = submitted();
    for (state, reason) in [
        (Rework, "2 failed"),
        (Rework, "2 failed"),
        (Parked, "rejected 3 times, last for: 2 failed"),
    ] {
        scene.bring(id, Verified);
        let card = scene.find("eye", id, Finding::Red("2 failed".into()));
        assert_eq!((card.state, &*card.reason.unwrap(), card.verdict), (state, reason, None));
    }
}

#[test]
fn the_second_inconclusive_run_parks_a_task() {
    let (mut scene, id) = submitted();
    scene.bring(id, Verified);
    for (state, reason) in [(Submitted, None), (Parked, Some("inconclusive: flaky"))] {
        let card = scene.find("eye", id, Finding::Inconclusive("flaky".into()));
        assert_eq!((card.state, card.reason.as_deref(), card.verdict), (state, reason, None));
    }
}

#[test]
fn a_task_in_review_is_verified_only_when_an_observer_ends_the_review_of_that_round() {
    let (mut scene, id) = submitted();
    let review = |scene: &mut Scene, outcome| {
        let (leased, finding) =
            (&scene.lease("eye", id), &Finding::Evidence(evidence("eye", &[Caught, outcome])));
        scene
            .act("eye", RecordVerdict { leased, finding, awaits_review: true, note: None })
            .unwrap()
            .0
    };
    let end = |scene: &mut Scene, by, seen| {
        scene.act(by, EndReview { seen, failure: None }).map(|card| card.state)
    };
    let survived = review(&mut scene, Survived);
    assert_eq!(end(&mut scene, "eye", &survived).unwrap(), Submitted);

    let earlier = review(&mut scene, Survived);
    let waive = Waive {
        seen: &earlier,
        breaks: &[BreakId("survived".into())],
        reason: "equal",
        note: None,
    };
    assert_eq!(scene.act("eye", waive).unwrap().0.state, Submitted);
    assert!(
        end(&mut scene, "one", &earlier).is_err() && end(&mut scene, "lead", &earlier).is_err()
    );

    scene.submit("one", id, &[]);
    let later = review(&mut scene, Caught);
    assert_eq!(end(&mut scene, "eye", &earlier).unwrap(), Submitted);
    assert_eq!(end(&mut scene, "spy", &later).unwrap(), Verified);
}
