//! Commits as version 0.1 wrote them, which later receivers must still accept.

use super::*;
use crate::board::{landing::Retarget, settings::Upgrade};

#[test]
fn a_submission_records_its_base_only_since_the_first_format() {
    let base = |mut scene: Scene| scene.submit("one", TASK, &[]).work.unwrap().base;
    assert_eq!(base(with_task(Claimed)), Some(oid(0)));
    assert_eq!(base(with_task(Claimed).in_first_format()), None);
}

#[test]
fn a_retarget_records_the_earlier_tip_only_since_the_first_format() {
    let superseded = |mut scene: Scene| {
        let after = scene.board.ledger().unwrap().landed.clone();
        let retarget =
            Retarget { branch: "main", tip: &oid(7), after: after.as_ref(), offer: None };
        scene.act("owner", retarget).unwrap();
        scene.board.ledger().unwrap().superseded.len()
    };
    assert_eq!([with_task(Merged), with_task(Merged).in_first_format()].map(superseded), [1, 0]);
}

#[test]
fn settings_are_compared_by_their_meaning_and_not_by_their_spelling() {
    let mut old = Scene::new().in_first_format();
    old.reopen();
    let sign = |limit: &str| {
        let mut new = old.clone();
        new.set("tick", &["1m"]);
        new.reopen();
        let text = new.tree.0.get_mut(Board::CONFIG).unwrap();
        *text = text.replace("max_breaks: null", limit);
        new.reopen();
        check(&old.board, &new.board, &name("lead"), &[Board::CONFIG.into()])
    };
    // Version 0.1 wrote its default of 20, which now means no limit.
    sign("max_breaks: 20").unwrap();
    sign("max_breaks: 1").unwrap_err();
}

#[test]
fn anyone_raises_the_format_in_a_commit_of_its_own() {
    let raised = Scene::new().in_first_format().allows_rule(ANYONE, "new", Upgrade);
    assert_eq!(raised.board.format().unwrap(), Format::CURRENT);
}
