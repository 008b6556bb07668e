//! Who may submit, lease, judge and waive.

use super::*;
use crate::board::{
    card::Submission,
    evidence::{
        Outcome::{Caught, Survived},
        Waiver,
    },
    ids::BreakId,
    tests::{evidence, row, submission},
};

/// `eye` has run it, and one break survived.
fn with_a_survivor() -> Scene {
    with_task(Submitted).allows("eye", "", |scene| scene.verify("eye", TASK, &[Caught, Survived]))
}

fn resubmit(by: &str, files: &[&str]) -> impl FnOnce(&mut Card) + use<> {
    let submission = Submission { commit: oid(2), ..submission(by, files) };
    |card| card.submission = Some(submission)
}

#[test]
fn the_holder_submits_its_own_commit_within_the_scope_and_with_no_verdict() {
    let why = "make that submission";
    let scoped = with_task(Claimed).allows_card(HOLDING, "", |card| card.scope = globs(&["a"]));
    let submitted = scoped.allows("one", why, |scene| scene.submit("one", TASK, &["a"]));
    submitted.allows_card("one", why, resubmit("one", &[]));
    submitted.allows_card(NOBODY, why, resubmit("two", &[]));
    submitted.allows_card(NOBODY, "outside the scope", resubmit("one", &["b"]));
    for scene in [scoped, with_a_survivor(), with_task(Verified)] {
        scene.allows_card(NOBODY, why, resubmit("one", &[]));
    }
}

#[test]
fn a_task_is_not_submitted_or_verified_without_a_submission() {
    let why = "leave task 1 with no submission";
    with_task(Claimed).allows_card(NOBODY, why, |card| card.state = Submitted);
    with_task(Verified).allows_card(NOBODY, why, |card| card.submission = None);
}

#[test]
fn rework_comes_from_a_judge_and_goes_back_by_its_holder_without_the_old_verdict() {
    let rework = with_a_survivor().allows(JUDGES, "", |scene| scene.reject("eye", TASK));
    let why = "from rework to submitted";
    rework.allows_card(NOBODY, why, |card| card.state = Submitted);
    let cleared = rework.allows_card(HOLDING, "give a verdict", |card| card.verdict = None);
    cleared.allows_card("one", why, |card| card.state = Submitted);
    with_task(Verified).allows_card(JUDGES, "verified to rework", |card| card.state = Rework);
}

#[test]
fn a_judge_takes_a_lease_in_its_own_name_and_those_involved_may_end_it() {
    let why = "change the lease";
    let leased = with_task(Submitted).allows("eye", why, |scene| scene.lease("eye", TASK));
    leased.allows_card(INVOLVED, why, |card| card.lease = None);
    leased.allows_rule("two", "two", |board, actor| board.remark(actor, TASK, "seen"));
    with_task(Claimed).allows_card(NOBODY, why, |card| card.lease = Some(name("eye")));
}

#[test]
fn a_verdict_is_given_in_a_judges_own_name_and_never_by_the_submitter() {
    let verify = |by| {
        move |card: &mut Card| {
            (card.verdict, card.state) = (Some(evidence(by, &[Caught])), Verified)
        }
    };
    for (by, signers) in [("eye", "eye"), ("lead", "lead"), ("one", NOBODY), ("two", NOBODY)] {
        with_task(Submitted).allows_card(signers, "verdict on its own task 1", verify(by));
    }
    let mut own = Scene { stale: vec!["one", "two"], ..with_task(Open) };
    own.claim("lead", TASK);
    own.submit("lead", TASK, &[]);
    own.allows_card(NOBODY, "lead (coordinator) may not give a verdict on its own", verify("lead"));
}

#[test]
fn any_judge_adds_to_a_verdict_and_only_one_that_passes_verifies() {
    let judged = with_a_survivor();
    judged.allows_card(JUDGES, "give a verdict", |card| {
        card.verdict.as_mut().unwrap().breaks.push(row("more", Caught))
    });
    for scene in [judged, with_task(Submitted)] {
        scene.allows_card(NOBODY, "no verdict that verifies it", |card| card.state = Verified);
    }
}

#[test]
fn a_judge_waives_in_its_own_name() {
    let (judged, survivor) = (with_a_survivor(), BreakId("survived".into()));
    let waived = judged.allows_rule("eye", "eye", |board, actor| {
        board.waive(actor, &judged.card(TASK), std::slice::from_ref(&survivor), "ok", Some(&oid(3)))
    });
    for (by, signers) in [("lead", "lead"), ("one", NOBODY)] {
        let waiver = Waiver { id: survivor.clone(), by: name(by), reason: "ok".into() };
        waived.allows_card(signers, "waive a break", |card| card.waivers.push(waiver));
    }
}

#[test]
fn notes_are_only_added_and_only_a_judge_or_the_coordinator_counts_failures() {
    let why = "change the record of task 1";
    let noted = with_task(Submitted).allows_card(INVOLVED, why, |card| card.notes.push(oid(3)));
    noted.allows_card(NOBODY, why, |card| card.notes.clear());
    noted.allows_card(JUDGES, why, |card| card.inconclusive += 1);
    with_task(Rework).allows_card(LEADS, why, |card| card.rejections = 0);
}

#[test]
fn another_check_or_scope_voids_the_verdict_except_during_rework() {
    let (verified, why) = (with_task(Verified), "keep the verdict");
    let check = Draft { check: Some("true".into()), ..Draft::default() };
    verified.allows_rule(LEADS, "lead", |board, actor| board.edit(actor, TASK, &check));
    verified.allows_rule(HOLDING, "one", |board, actor| board.widen(actor, TASK, &globs(&["b"])));
    verified.allows_card(NOBODY, why, |card| card.check = Some("true".into()));
    verified.allows_card(NOBODY, why, |card| card.scope = globs(&["b"]));
    let rework = verified.allows_card(JUDGES, "", |card| card.state = Rework);
    rework.allows_card(HOLDING, "", |card| card.scope = globs(&["b"]));
}
