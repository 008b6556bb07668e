//! Who may submit, lease, judge and waive.

use super::*;
use crate::board::{
    card::Submission,
    claiming::WidenScope,
    config::Config,
    evidence::{
        Evidence,
        Outcome::{Caught, Survived, Timeout},
        Waiver,
    },
    ids::BreakId,
    judging::{EndLease, Finding, RecordVerdict, Waive},
    tests::{evidence, row, submission},
};

fn leased(by: &str) -> Scene {
    let mut scene = with_task(Submitted);
    scene.lease(by, TASK);
    scene
}

/// `eye` has run it, and one break survived.
fn with_a_survivor() -> Scene {
    let mut scene = with_task(Submitted);
    scene.verify("eye", TASK, &[Caught, Survived]);
    scene
}

fn resubmit(by: &str, files: &[&str]) -> impl FnOnce(&mut Card) + use<> {
    let submission = Submission { commit: oid(2), ..submission(by, files) };
    |card| card.submission = Some(submission)
}

fn verify(verdict: Evidence) -> impl FnOnce(&mut Card) {
    |card| (card.verdict, card.state, card.lease) = (Some(verdict), Verified, None)
}

#[test]
fn the_holder_submits_its_own_commit_within_the_scope_and_with_no_verdict() {
    let scope = WidenScope { id: TASK, globs: &globs(&["a"]) };
    let scoped = with_task(Claimed).allows_rule(HOLDING, "one", scope);
    let submitted =
        scoped.allows("one", "submit task 1", |scene| scene.submit("one", TASK, &["a"]));
    submitted.allows("one", "", |scene| scene.submit("one", TASK, &[]));
    submitted.refuses_card("evidence in the name of two", resubmit("two", &[]));
    submitted.refuses_card("outside the scope", resubmit("one", &["b"]));
    for scene in [scoped, with_a_survivor(), with_task(Verified)] {
        scene.refuses_card("submit task 1 in this way", resubmit("one", &[]));
    }
}

#[test]
fn a_task_is_not_submitted_or_verified_without_a_submission() {
    with_task(Claimed).refuses_card("", |card| card.state = Submitted);
    with_task(Verified).refuses_card("", |card| card.submission = None);
}

#[test]
fn rework_comes_from_a_judge_and_goes_back_by_its_holder_without_the_old_verdict() {
    let rework = with_a_survivor().allows(JUDGES, "", |scene| scene.reject("eye", TASK));
    rework.refuses_card("", |card| card.state = Submitted);
    rework.refuses_card("", |card| card.verdict = None);
    rework.allows("one", "", |scene| scene.submit("one", TASK, &[]));
}

#[test]
fn a_judge_takes_and_ends_a_lease_in_its_own_name() {
    let leased = with_task(Submitted).allows("eye", "verify task 1", |it| it.lease("eye", TASK));
    leased.allows_rule("eye", "eye", EndLease { id: TASK, why: "no room" });
    with_task(Claimed).refuses_card("not submitted", |card| card.lease = Some(name("eye")));
}

#[test]
fn a_verdict_is_given_under_a_lease_in_a_judges_own_name_and_never_by_the_submitter() {
    for by in ["eye", "lead", "one", "two"] {
        let (why, verdict) = ("verdict on its own task 1", evidence(by, &[Caught]));
        with_task(Submitted).refuses_card(why, verify(verdict.clone()));
        leased("eye").allows_card(if by == "eye" { by } else { NOBODY }, why, verify(verdict));
    }
    let mut own = Scene { stale: vec!["one", "two"], ..with_task(Open) };
    own.claim("lead", TASK);
    own.submit("lead", TASK, &[]);
    let why = "lead (coordinator) may not give a verdict on its own";
    own.refuses_card(why, verify(evidence("lead", &[Caught])));
}

#[test]
fn only_a_verdict_that_passes_verifies() {
    leased("eye").refuses_card("in this way", verify(evidence("eye", &[Caught, Survived])));
    for scene in [with_a_survivor(), with_task(Submitted)] {
        scene.refuses_card("", |card| card.state = Verified);
    }
    with_a_survivor()
        .refuses_card("", |card| card.verdict.as_mut().unwrap().breaks.push(row("more", Caught)));
}

#[test]
fn in_the_first_format_a_judge_added_to_anothers_verdict_and_a_time_out_was_no_catch() {
    let mut scene = Scene { stale: vec!["eye"], ..with_a_survivor() };
    scene.lease("lead", TASK);
    let more = |card: &mut Card| {
        card.verdict.as_mut().unwrap().breaks.push(row("more", Caught));
        card.lease = None;
    };
    scene.refuses_card("evidence in the name of eye", more);
    scene.in_first_format().allows_card("lead", "", more);

    let finding = &Finding::Evidence(evidence("eye", &[Timeout]));
    for (scene, state) in [(leased("eye"), Verified), (leased("eye").in_first_format(), Submitted)]
    {
        let record =
            RecordVerdict { leased: &scene.card(TASK), finding, awaits_review: false, note: None };
        assert_eq!(scene.allows_rule("eye", "eye", record).state(TASK), state);
    }
}

#[test]
fn a_judge_waives_a_finding_in_its_own_name() {
    let (judged, breaks) = (with_a_survivor(), &[BreakId("survived".into())]);
    let waive = Waive { seen: &judged.card(TASK), breaks, reason: "ok", note: Some(oid(3)) };
    judged.allows_rule("eye", "eye", waive.clone()).allows_rule("eye", "eye", waive);
    for (by, id) in [("one", "survived"), ("eye", "caught")] {
        let waiver = Waiver { id: BreakId(id.into()), by: name(by), reason: "ok".into() };
        judged.refuses_card("waive a finding", |card| card.waivers.push(waiver));
    }
}

#[test]
fn notes_and_counts_of_failures_change_only_as_part_of_an_operation() {
    with_task(Submitted).refuses_card("", |card| card.notes.push(oid(3)));
    with_task(Merged).refuses_card("", |card| card.notes.clear());
    with_task(Submitted).refuses_card("", |card| card.inconclusive += 1);
    with_task(Rework).refuses_card("", |card| card.rejections = 0);
}

#[test]
fn another_check_or_scope_voids_the_verdict() {
    let verified = with_task(Verified);
    verified.allows_rule(HOLDING, "one", WidenScope { id: TASK, globs: &globs(&["b"]) });
    verified.refuses_card("edit task 1 in this way", |card| card.check = Some("true".into()));
    verified.refuses_card("in this way", |card| card.scope = globs(&["b"]));
    verified.allows("owner", "", |scene| scene.set("check", &["true"]));
    verified.allows(NOBODY, "change the settings in this way", |scene| {
        let config =
            Config { check: Some("true".into()), ..Config::clone(&scene.board.config().unwrap()) };
        scene.board.records_mut().put(Board::CONFIG, config);
    });
}
