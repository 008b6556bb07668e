//! Who may add a task, move it from state to state, and change what it is.

use super::*;
use crate::board::{
    card::{Remark, TaskKind},
    card_path,
    importing::Entry,
    tests::titled,
};

#[test]
fn a_task_is_added_by_the_coordinator_under_an_issued_id_and_never_deleted() {
    let open = Scene::new().allows(LEADS, "one (executor) may not add a task", |it| it.add(&[]));
    let unissued = Card::new(TaskId(9), "x".into());
    open.allows(NOBODY, "owner may not add a task", |it| it.board.save(&unissued).unwrap());
    open.allows(NOBODY, "file task 9 at", |it| it.board.put(&card_path(TASK), unissued));
    open.allows(NOBODY, "delete tasks/", |it| it.board.remove(&card_path(TASK)));
}

#[test]
fn only_the_coordinator_imports_and_no_task_becomes_imported_later() {
    let entry = |title: &str, is_done| Entry {
        origin: title.into(),
        draft: titled(title),
        is_done,
        ..Entry::default()
    };
    let entries = [entry("open", false), entry("done", true)];
    let open = Scene::new().allows_rule(LEADS, "lead", |it, me| it.import(me, &entries, "plan"));
    open.allows_card(NOBODY, "open to merged", |card| (card.state, card.imported) = (Merged, true));
    open.allows_card(NOBODY, "where task 1 came from", |card| card.origin = None);
}

#[test]
fn an_executor_claims_for_itself_and_the_coordinator_for_anyone_but_an_observer() {
    for (state, taker, signers) in [
        (Open, "one", HOLDING),
        (Rework, "one", HOLDING),
        (Claimed, "two", LEADS),
        (Rework, "two", LEADS),
        (Parked, "two", LEADS),
        (Submitted, "two", NOBODY),
        (Open, "eye", NOBODY),
        (Open, "new", NOBODY),
    ] {
        with_task(state).allows_card(signers, &format!("from {state} to claimed"), |card| {
            (card.state, card.holder) = (Claimed, Some(name(taker)))
        });
    }
}

#[test]
fn nobody_holds_a_task_that_waits_or_files_that_are_held() {
    let take = |card: &mut Card| (card.state, card.holder) = (Claimed, Some(name("one")));
    let mut open = with_task(Open);
    let other = open.add(&["a"]);
    open.claim("two", other);
    let waiting = open.allows_card(LEADS, "edit task 1", |card| card.waits_for = vec![other]);
    waiting.allows_card(NOBODY, "from open to claimed", take);
    let overlapping = open.allows_card(LEADS, "rescope", |card| card.scope = globs(&["a"]));
    overlapping.allows_card(NOBODY, "files that task 2 holds", take);
    let claimed = open.allows_card(HOLDING, "", take);
    claimed.allows_card(NOBODY, "files that task 2 holds", |card| card.scope = globs(&["a"]));
}

#[test]
fn who_may_take_a_task_from_its_holder_depends_on_how_far_it_has_come() {
    for (from, to, signers) in [
        (Claimed, Open, MEMBERS),
        (Rework, Open, MEMBERS),
        (Verified, Open, INVOLVED),
        (Parked, Open, LEADS),
        (Claimed, Parked, LEADS),
        (Submitted, Parked, JUDGES),
        (Submitted, Dropped, LEADS),
        (Merged, Open, NOBODY),
        (Dropped, Open, NOBODY),
        (Open, Rework, NOBODY),
    ] {
        let why = format!("take task 1 from {from} to {to}");
        with_task(from).allows_card(signers, &why, |card| card.let_go(to, Some("why")));
    }
}

#[test]
fn a_task_changes_hands_only_by_a_claim_and_one_that_is_free_has_no_holder_or_submission() {
    let (submitted, why) = (with_task(Submitted), "change who holds task 1");
    submitted.allows_card(NOBODY, why, |card| card.holder = Some(name("two")));
    submitted.allows_card(NOBODY, why, |card| (card.state, card.holder) = (Open, None));
    submitted.allows_card(NOBODY, why, |card| (card.state, card.submission) = (Open, None));
}

#[test]
fn those_involved_park_a_task_for_the_owner_and_only_the_owner_frees_it() {
    let park = |card: &mut Card| {
        card.let_go(Parked, Some("it waits"));
        card.escalated = true;
    };
    with_task(Claimed).allows_card(HOLDING, "to parked", park);
    with_task(Submitted).allows_card(INVOLVED, "to parked", park);
    let parked = with_task(Open).allows_card(MEMBERS, "to parked", park);
    let why = "decide for the owner";
    parked.allows_card("owner", why, |card| card.escalated = false);
    parked.allows_card(NOBODY, why, |card| card.state = Open);
    parked.allows_rule(LEADS, "lead", |board, actor| board.drop_task(actor, TASK, None, None));
    with_task(Claimed).allows_card(NOBODY, why, |card| card.escalated = true);
}

#[test]
fn the_coordinator_lands_verified_work_at_the_landed_tip() {
    let (verified, why) = (with_task(Verified), "say where task 1 landed");
    verified.allows(LEADS, "from verified to merged", |scene| scene.land(&[TASK]));
    verified.allows_card(NOBODY, why, |card| card.state = Merged);
    verified.allows_card(NOBODY, why, |card| (card.state, card.landed) = (Merged, Some(oid(5))));
    verified.allows_card(NOBODY, why, |card| card.landed = Some(oid(5)));
}

#[test]
fn only_those_involved_record_progress_and_a_round_never_goes_back() {
    let why = "change the progress of task 1";
    with_task(Claimed).allows_card(HOLDING, why, |card| card.reason = Some("x".into()));
    with_task(Submitted).allows_card(INVOLVED, why, |card| card.round += 1);
    with_task(Submitted).allows_card(NOBODY, why, |card| card.round -= 1);
}

#[test]
fn the_coordinator_says_what_a_task_is_and_its_holder_only_widens_it() {
    let claimed = with_task(Claimed);
    claimed.allows_card(LEADS, "choose the check", |card| card.extra_check = Some("true".into()));
    claimed.allows_card(LEADS, "choose the check", |card| card.kind = TaskKind::Test);
    claimed.allows_card(LEADS, "edit task 1", |card| card.priority = 0);
    let scoped = claimed.allows_card(HOLDING, "rescope", |card| card.scope = globs(&["a"]));
    scoped.allows_card(LEADS, "rescope", |card| card.scope = globs(&["b"]));
}

#[test]
fn since_the_first_format_the_coordinator_replaces_no_check_and_signs_for_a_lenient_kind() {
    let replace = |card: &mut Card| card.check = Some("true".into());
    let ease = |by: Option<&str>| {
        let by = by.map(name);
        move |card: &mut Card| (card.kind, card.eased_by) = (TaskKind::Chore, by)
    };
    let mut claimed = with_task(Claimed);
    claimed.allows_card("owner", "only the owner may choose the check", replace);
    claimed.allows_card("owner", "who chose its kind", ease(None));
    let eased = claimed.allows_card(LEADS, "", ease(Some("lead")));
    eased.allows_card("owner", "who chose its kind", ease(None));
    claimed.board.put(Format::FILE, Format::FIRST);
    claimed.allows_card(LEADS, "", replace);
    claimed.allows_card(LEADS, "", ease(None));
}

#[test]
fn a_tasks_number_is_given_by_its_holder_or_the_coordinator_and_never_changes() {
    let number = |counter, n| move |card: &mut Card| _ = card.numbers.insert(name(counter), n);
    let numbered = with_task(Claimed).allows_card(HOLDING, "number task 1", number("db", 1));
    numbered.allows_card(HOLDING, "number task 1", number("api", 1));
    numbered.allows_card(NOBODY, "number task 1", number("db", 2));
}

#[test]
fn a_member_adds_notes_to_any_task_in_its_own_name() {
    let why = "write another's notes";
    let remark = |by| Remark { by: name(by), at: Default::default(), text: "seen".into() };
    for state in [Verified, Merged] {
        let noted =
            with_task(state).allows_card("two", why, |card| card.remarks.push(remark("two")));
        noted.allows_card(NOBODY, why, |card| card.remarks.clear());
        noted.allows_card(NOBODY, why, |card| card.remarks.push(remark("new")));
    }
}
