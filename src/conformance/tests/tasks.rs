//! Who may add a task, move it from state to state, and change what it is.

use super::*;
use crate::{
    board::{
        card::{Remark, TaskKind},
        card_path,
        claiming::{Assign, Release, WidenScope},
        importing::{Entry, Import},
        planning::DropTask,
        refusal::Kind,
        reimporting::{Change, Reimport, Status},
        span::Span,
        tests::{refused, titled},
    },
    ring::{takeover::Rescue, watch::Silence},
};

fn take(card: &mut Card) {
    (card.state, card.holder) = (Claimed, Some(name("one")));
}

#[test]
fn a_task_is_added_by_the_coordinator_under_an_issued_id_and_never_deleted() {
    let open = Scene::new().allows(LEADS, "one (executor) may not add a task", |it| it.add(&[]));
    let unissued = Card::new(TaskId(9), "x".into());
    open.allows(NOBODY, "owner may not add a task", |it| it.board.save(&unissued).unwrap());
    open.allows(NOBODY, "", |it| it.board.records_mut().put(&card_path(TASK), unissued));
    open.allows(NOBODY, "change tasks/", |it| it.board.records_mut().remove(&card_path(TASK)));
}

#[test]
fn only_the_coordinator_imports_and_only_an_unstarted_import_arrives_finished_later() {
    let entry = |origin: &str, title, is_done| Entry {
        origin: origin.into(),
        draft: titled(title),
        is_done,
        ..Entry::default()
    };
    let mut entries = vec![entry("a", "open", false), entry("b", "done", true)];
    let open =
        Scene::new().allows_rule(LEADS, "lead", Import { entries: &entries, source: "plan" });
    entries.push(entry("c", "open", false));
    let again = open.allows_rule(LEADS, "lead", Import { entries: &entries, source: "plan" });
    assert_eq!(again.card(TaskId(3)).title, "open");
    let done = Change { id: TASK, draft: Draft::default(), status: Some(Status::Done) };
    open.allows_rule(LEADS, "lead", Reimport { changes: &[done], source: "plan" });
    let mut started = open.clone();
    started.claim("one", TASK);
    for scene in [started, with_task(Open)] {
        scene.refuses_card("", |card| (card.state, card.imported) = (Merged, true));
    }
    open.refuses_card("no command does that", |card| card.origin = None);
}

#[test]
fn a_session_claims_for_itself_and_the_coordinator_assigns_to_anyone_but_an_observer() {
    for state in [Open, Rework] {
        with_task(state).allows("one", "", |scene| scene.claim("one", TASK));
    }
    for state in [Open, Claimed, Rework, Parked] {
        let assign = Assign { id: TASK, name: &name("two"), work: None };
        with_task(state).allows_rule(LEADS, "lead", assign);
    }
    for (state, taker, why) in [
        (Submitted, "two", "already submitted"),
        (Open, "eye", "an observer, who takes no tasks"),
        (Open, "new", "new is not on the crew"),
    ] {
        with_task(state)
            .refuses_card(why, |card| (card.state, card.holder) = (Claimed, Some(name(taker))));
    }
}

#[test]
fn nobody_holds_a_task_that_waits_or_files_that_are_held() {
    let mut open = with_task(Open);
    let other = open.add(&["a"]);
    open.claim("two", other);
    let after = Draft { after: Some(vec![other]), ..Draft::default() };
    let waiting = open.allows_rule(LEADS, "lead", EditTask { id: TASK, draft: &after });
    waiting.refuses_card("waits for task 2", take);
    let overlapping = open.allows_card(LEADS, "", |card| card.scope = globs(&["a"]));
    overlapping.refuses_card("files that task 2 holds", take);
    let claimed = open.allows_card("one", "", take);
    claimed.refuses_card("files that task 2 holds", |card| card.scope = globs(&["a"]));
}

#[test]
fn a_session_claims_one_task_at_a_time() {
    let mut scene = with_task(Claimed);
    let second = scene.add(&[]);
    scene.allows(NOBODY, "one is working on task 1", |scene| scene.forge_card(second, take));
}

#[test]
fn what_a_task_waits_for_follows_from_its_dependencies() {
    let mut scene = Scene::new();
    let (first, second) = (scene.add(&[]), scene.add_after(&[TASK]));
    scene.allows(NOBODY, "", |scene| scene.forge_card(second, |card| card.waits_for.clear()));
    scene.allows(NOBODY, "", |scene| scene.forge_card(first, |card| card.waits_for = vec![second]));
}

#[test]
fn the_holder_or_the_coordinator_gives_a_task_up_and_a_finished_one_stays_so() {
    for state in [Claimed, Rework, Submitted, Verified] {
        with_task(state).allows_rule(HOLDING, "one", Release { id: TASK, work: None });
        let drop = DropTask { id: TASK, reason: Some("why"), work: None };
        with_task(state).allows_rule(LEADS, "lead", drop);
    }
    with_task(Parked).allows_rule(LEADS, "lead", EditTask { id: TASK, draft: &Draft::default() });
    for (from, to) in
        [(Claimed, Parked), (Submitted, Parked), (Merged, Open), (Dropped, Open), (Open, Rework)]
    {
        with_task(from).refuses_card("", |card| card.remove_holder(to, Some("why")));
    }
}

#[test]
fn a_member_frees_the_task_of_a_silent_session_on_its_own_word() {
    let silence = &Silence { name: name("one"), beat: None, length: Span::minutes(30) };
    let rescue = Rescue { silence, beat: None, id: TASK, work: None };
    with_task(Claimed).allows_rule("two", "two", rescue.clone());
    refused(with_task(Claimed).act("new", rescue), Kind::Refused, "not on the crew");
}

#[test]
fn a_task_changes_hands_only_by_a_claim_and_one_that_is_free_has_no_holder_or_submission() {
    let submitted = with_task(Submitted);
    submitted.refuses_card("", |card| card.holder = Some(name("two")));
    submitted.refuses_card("release task 1", |card| (card.state, card.holder) = (Open, None));
    submitted.refuses_card("release task 1", |card| (card.state, card.submission) = (Open, None));
}

#[test]
fn only_the_owners_answer_frees_a_task_that_waits_for_the_owner() {
    let mut parked = with_task(Open);
    parked.ask_the_owner("two", Some(TASK)).unwrap();
    parked.refuses_card("", |card| card.escalated = false);
    parked.refuses_card("edit task 1", |card| card.state = Open);
    parked.allows_rule(LEADS, "lead", DropTask { id: TASK, reason: None, work: None });
    with_task(Claimed).refuses_card("", |card| card.escalated = true);
}

#[test]
fn the_coordinator_lands_verified_work_at_the_landed_tip() {
    let verified = with_task(Verified);
    verified.allows(LEADS, "only the coordinator may merge", |scene| scene.land(&[TASK]));
    verified.refuses_card("", |card| card.state = Merged);
    verified.refuses_card("", |card| (card.state, card.landed) = (Merged, Some(oid(5))));
    verified.refuses_card("", |card| card.landed = Some(oid(5)));
}

#[test]
fn a_reason_or_a_round_changes_only_as_part_of_an_operation() {
    with_task(Claimed).refuses_card("", |card| card.reason = Some("x".into()));
    with_task(Submitted).refuses_card("", |card| card.round -= 1);
    with_task(Rework).allows(NOBODY, "claim task 1 in this way", |scene| {
        scene.claim("one", TASK);
        scene.forge_card(TASK, |card| card.reason = Some("all is well".into()));
    });
}

#[test]
fn the_coordinator_says_what_a_task_is_and_its_holder_only_widens_it() {
    let claimed = with_task(Claimed);
    let edit =
        |draft: Draft| claimed.allows_rule(LEADS, "lead", EditTask { id: TASK, draft: &draft });
    edit(Draft { kind: Some(TaskKind::Test), ..Draft::default() });
    edit(Draft { priority: Some(0), ..Draft::default() });
    let check = Draft { check: Some("true".into()), ..Draft::default() };
    claimed.allows_rule("lead", "lead", EditTask { id: TASK, draft: &check });
    let scoped =
        claimed.allows_rule(HOLDING, "one", WidenScope { id: TASK, globs: &globs(&["a"]) });
    let other = Draft { scope: Some(globs(&["b"])), ..Draft::default() };
    scoped.allows_rule(LEADS, "lead", EditTask { id: TASK, draft: &other });
}

#[test]
fn the_owner_clears_a_sessions_check_by_naming_its_own_again() {
    let check = |command: &str| Draft { check: Some(command.into()), ..Draft::default() };
    let mut scene = with_task(Open);
    for (by, command) in [("owner", "make all"), ("lead", "make more"), ("owner", "make all")] {
        scene.act(by, EditTask { id: TASK, draft: &check(command) }).unwrap();
    }
    assert_eq!(Vec::from_iter(scene.card(TASK).own_checks()), ["make all"]);
}

#[test]
fn an_edit_that_names_the_same_dependency_again_is_accepted() {
    let mut scene = with_task(Open);
    let [second, third] = [(); 2].map(|()| scene.add_after(&[TASK]));
    let draft = &Draft { after: Some(vec![TASK]), ..titled("Renamed") };
    let edited = scene.allows_rule(LEADS, "lead", EditTask { id: second, draft });
    assert_eq!(edited.card(TASK).blocks, [third, second]);
}

#[test]
fn an_import_that_skips_ids_is_refused() {
    Scene::new().allows(NOBODY, "import tasks in this way", |scene| {
        for (id, after) in [(1, vec![TaskId(3), TaskId(9)]), (9, Vec::new())] {
            let card = Card::new(TaskId(id), id.to_string());
            scene.board.save(&Card { origin: Some(id.to_string()), after, ..card }).unwrap();
        }
    });
}

#[test]
fn since_the_first_format_the_coordinator_replaces_no_check_and_signs_for_a_lenient_kind() {
    let replace = |card: &mut Card| card.check = Some("true".into());
    let ease = |by: Option<&str>| {
        let by = by.map(name);
        move |card: &mut Card| (card.kind, card.eased_by) = (TaskKind::Chore, by)
    };
    let open = with_task(Open);
    open.allows_card("owner", "lead (coordinator) may not edit task 1", replace);
    open.allows_card("owner", "", ease(None));
    open.allows_card("lead", "", ease(Some("lead"))).allows_card("owner", "", ease(None));
    let old = open.in_first_format();
    old.allows_card(LEADS, "", replace);
    old.allows_card(LEADS, "", ease(None));
}

#[test]
fn a_member_adds_notes_to_any_task_in_its_own_name() {
    let remark = |by| Remark { by: name(by), at: Default::default(), text: "seen".into() };
    for state in [Verified, Merged] {
        let why = "write a note on task 1";
        let noted =
            with_task(state).allows_card("two", why, |card| card.remarks.push(remark("two")));
        noted.refuses_card("", |card| card.remarks.clear());
        noted.refuses_card(why, |card| card.remarks.push(remark("new")));
    }
}
