//! What a session may choose of a task's check and kind.

use super::{Kind::*, State::*, *};
use crate::board::{
    card::TaskKind,
    checks::{check_for, gate_for},
    planning::EditTask,
    submitting::Submit,
};

fn edit(scene: &mut Scene, by: &str, id: TaskId, draft: Draft) -> Result<Card> {
    scene.act(by, EditTask { id, draft: &draft })
}

fn check(command: &str) -> Draft {
    Draft { check: Some(command.into()), ..Draft::default() }
}

fn kind(kind: TaskKind) -> Draft {
    Draft { kind: Some(kind), ..Draft::default() }
}

#[test]
fn a_sessions_check_adds_to_the_boards_and_the_owners_replaces_it_until_landing() {
    let mut scene = Scene::new();
    scene.set("gate", &["lint"]);
    let id = scene.task_in(Verified);
    let mut commands_after = |by, command| {
        let card = edit(&mut scene, by, id, check(command))?;
        assert_eq!(card.state, Submitted);
        let at_landing = gate_for(&scene.board, std::slice::from_ref(&card))?.join(", ");
        Ok(format!("{}; {at_landing}", check_for(&scene.board, &card)?))
    };
    assert_eq!(commands_after("lead", "mine").unwrap(), "make test; lint, make test, mine");
    assert_eq!(commands_after("owner", "e2e").unwrap(), "e2e; lint, make test, e2e");
    assert_eq!(commands_after("lead", "mine").unwrap(), "e2e; lint, make test, e2e, mine");
    assert_eq!(commands_after("lead", "").unwrap(), "e2e; lint, make test, e2e");
    refused(commands_after("lead", ""), Refused, "git artel escalate");
    assert_eq!(commands_after("owner", "").unwrap(), "make test; lint, make test");
}

#[test]
fn a_sessions_check_judges_only_while_the_board_has_none() {
    let mut scene = Scene::new();
    scene.set("check", &[]);
    let id = scene.add(&[]);
    let card = edit(&mut scene, "lead", id, check("mine")).unwrap();
    assert_eq!(check_for(&scene.board, &card).unwrap(), "mine");
    scene.set("check", &["make"]);
    assert_eq!(check_for(&scene.board, &card).unwrap(), "make");
}

#[test]
fn nobody_hands_in_work_under_a_lenient_kind_of_their_own_choosing() {
    for lenient in [TaskKind::Chore, TaskKind::Refactor] {
        let mut scene = Scene::new();
        scene.stale = vec!["one", "two"];
        let (id, others) = (scene.add(&[]), scene.add(&[]));
        for id in [id, others] {
            edit(&mut scene, "lead", id, kind(lenient)).unwrap();
        }
        scene.bring(others, Merged);

        scene.claim("lead", id);
        let work = submission("lead", &[]);
        let submitted = scene.act("lead", Submit { id, submission: &work, note: None });
        refused(submitted, Refused, "git artel escalate");
        edit(&mut scene, "lead", id, kind(TaskKind::Feature)).unwrap();
        scene.submit("lead", id, &[]);
        refused(edit(&mut scene, "lead", id, kind(lenient)), Refused, "which it holds");

        edit(&mut scene, "owner", id, kind(lenient)).unwrap();
        edit(&mut scene, "lead", id, kind(lenient)).unwrap();
        scene.submit("lead", id, &[]);
    }
}
