//! A task from `add` to `merge`.

use super::*;
use crate::board::{checks::check_for, planning::AddRemark};
use strum::VariantArray;

#[test]
fn a_card_in_any_state_reads_back_from_its_text_and_is_filed_under_that_state() {
    for &state in State::VARIANTS {
        let mut scene = Scene::new();
        let id = scene.task_in(state);
        let card = scene.card(id);
        scene.reopen();
        assert_eq!(scene.board.in_state(state).unwrap(), [card]);
        for &other in State::VARIANTS {
            assert_eq!(scene.board.count_of(other).unwrap(), u32::from(other == state));
        }
    }
}

#[test]
fn each_step_writes_a_line_of_the_journal() {
    let mut scene = Scene::new();
    let id = scene.add_with(titled("Parse dates"));
    assert_eq!(scene.journal(), ["add 1: Parse dates"]);
    for (state, line) in [
        (State::Claimed, "claim 1: Parse dates"),
        (State::Submitted, "submit 1: Parse dates (0000000001)"),
        (State::Verified, "verify 1: Parse dates (verified: 1 caught)"),
        (State::Merged, "merge 1: Parse dates"),
    ] {
        scene.bring(id, state);
        assert_eq!(scene.journal(), [line]);
    }
}

#[test]
fn a_remark_keeps_its_author_and_time_even_on_a_merged_task() {
    let mut scene = Scene::new();
    let id = scene.task_in(State::Merged);
    scene.pass(90);
    refused(scene.act("two", AddRemark { id, text: " " }), Kind::Usage, "the text is empty");
    scene.act("two", AddRemark { id, text: "see the RFC" }).unwrap();
    assert_eq!(scene.journal(), ["note 1: see the RFC"]);
    let remark = &scene.card(id).remarks[0];
    assert_eq!(
        (remark.by.as_str(), remark.at.as_second(), &*remark.text),
        ("two", 90, "see the RFC")
    );
}

#[test]
fn the_board_s_check_serves_a_task_that_has_none() {
    let mut scene = Scene::new();
    let plain = scene.add(&[]);
    let own = scene.add_with(Draft { check: Some("make e2e".into()), ..Draft::default() });
    let check = |scene: &Scene, id| check_for(&scene.board, &scene.card(id));
    assert_eq!(check(&scene, plain).unwrap(), "make test");
    assert_eq!(check(&scene, own).unwrap(), "make e2e");
    scene.set("check", &[]);
    refused(check(&scene, plain), Kind::Refused, "task 1 has no check, and the board has none");
}
