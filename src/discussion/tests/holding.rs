//! A second opinion holds its task, sends it back, and releases it.

use super::*;
use crate::{
    board::{
        card::{Card, State, Submission},
        evidence::Outcome,
        judging::Finding,
        order::Registries,
        settings::Configure,
        submitting::Submit,
        tests::{Scene, evidence, submission, words},
    },
    discussion::{deciding::Decide, reauditing::Reaudit, state::Hold, steering::OpenDiscussion},
};

const TASK: TaskId = TaskId(1);

fn change(commit: u64, line: &str) -> Subject {
    let patch = format!("+++ b/src/a.rs\n@@ -0,0 +1 @@\n+{line}\n");
    Subject {
        text: String::new(),
        code: Some(Code::of(Some(TASK), oid(commit), None, &patch).unwrap()),
    }
}

impl Room {
    /// A verified task, and a second opinion on it.
    fn holding(hold: Hold) -> Room {
        let mut room = Room { scene: Scene::new(), sealed: Records::default() };
        room.task_in(State::Claimed);
        room.submit("one", TASK, &["src/a.rs"]);
        room.find("eye", TASK, Finding::Evidence(evidence("eye", &[Outcome::Caught])));
        if hold == Hold::Guard {
            let words = &words(&["**=security,cost"]);
            room.act("owner", Configure { key: "guarded", words }).unwrap();
            refused(room.mergeable(), Kind::Refused, "needs a second opinion on cost, security");
        }
        let mut subject = change(0, "first");
        subject.code.as_mut().unwrap().commit = room.task().submission.unwrap().commit;
        let opening = &Opening { subject: Some(subject), hold: Some(hold), ..Room::opening() };
        room.act("lead", OpenDiscussion { opening }).unwrap();
        room
    }

    fn task(&self) -> Card {
        self.board.card(TASK).unwrap()
    }

    fn mergeable(&self) -> Result<Card> {
        self.board.order().mergeable(TASK, Registries::Granted, &[])
    }

    fn resubmit(&mut self, commit: u64) {
        let submission = &Submission { commit: oid(commit), ..submission("one", &["src/a.rs"]) };
        self.act("one", Submit { id: TASK, submission, note: None }).unwrap();
    }

    fn reaudit(&mut self, commit: u64, line: &str) -> Result<()> {
        self.act("lead", Reaudit { slug: &csv(), subject: &change(commit, line) })
    }

    fn accept_risk(&mut self) {
        let text = "Decision: Ship.\nWhy: Needed.\nMust not break: Logins.\nRevisit when: Monday.";
        self.act("owner", Decide { slug: &csv(), text, choice: None, accepts_risk: true }).unwrap();
    }
}

#[test]
fn a_round_that_passes_releases_the_task() {
    for (hold, phase) in [(Hold::Asked, Phase::Decide), (Hold::Guard, Phase::Closed)] {
        let mut room = Room::holding(hold);
        refused(room.mergeable(), Kind::Refused, "held by the discussion csv");
        assert_eq!(room.round(5, "no").phase, phase);
        room.mergeable().unwrap();
    }
}

#[test]
fn a_block_or_a_low_score_is_rework_and_only_another_change_is_audited_again() {
    for (score, block, reason) in
        [(9, "yes, S4", "hard block (security, S4"), (4, "no", "a revision")]
    {
        let mut room = Room::holding(Hold::Asked);
        room.round(score, block);
        assert_eq!(room.task().state, State::Rework);
        assert_says(&room.task().reason.unwrap(), &[reason, "S4 matters at a.rs:1."], &[]);
        room.resubmit(50);
        refused(room.reaudit(50, "first"), Kind::Refused, "the same change");
        room.reaudit(51, "not what was handed in").unwrap();
        assert_eq!(room.discussion().phase, Phase::Revise);
        room.reaudit(50, "second").unwrap();
        assert_eq!((room.discussion().phase, room.discussion().round()), (Phase::Audit, 2));
    }
}

#[test]
fn audits_of_a_change_that_was_replaced_neither_release_nor_send_back() {
    for block in ["no", "yes, S4"] {
        let mut room = Room::holding(Hold::Guard);
        room.resubmit(50);
        assert_eq!(room.round(7, block).phase, Phase::Revise);
        let task = room.task();
        assert_eq!((task.state, task.opinions.len(), task.cleared), (State::Submitted, 1, None));
    }
}

#[test]
fn a_new_change_before_the_audits_are_in_spends_no_round() {
    let mut room = Room::holding(Hold::Asked);
    room.brief("eve", Some("security")).unwrap();
    room.resubmit(50);
    room.reaudit(50, "second").unwrap();
    assert_eq!((room.discussion().round(), room.holders().len()), (1, 0));
}

#[test]
fn accepting_the_risk_gives_the_verdict_back_unless_the_work_has_changed() {
    let mut room = Room::holding(Hold::Guard);
    room.round(2, "yes, S4");
    let mut changed = room.clone();
    room.accept_risk();
    room.mergeable().unwrap();

    changed.resubmit(50);
    changed.accept_risk();
    assert_eq!(changed.task().state, State::Submitted);
    assert_ne!(changed.task().cleared, Some(oid(50)));
}

#[test]
fn after_three_rounds_the_task_is_parked_and_its_files_are_free() {
    let mut room = Room::holding(Hold::Guard);
    for commit in [50, 51] {
        room.round(2, "yes, S4");
        room.resubmit(commit);
        room.reaudit(commit, &commit.to_string()).unwrap();
    }
    room.round(2, "yes, S4");
    assert_eq!((room.task().state, room.task().holder), (State::Parked, None));
    assert_says(&room.news().join("\n"), &["queue: Discussion csv still objects to task 1"], &[]);
    let mut closed = room.clone();
    room.accept_risk();
    assert_eq!((room.task().state, room.task().cleared), (State::Submitted, Some(oid(51))));

    closed.close("owner").unwrap();
    let task = closed.task();
    assert!(task.shelved && !task.escalated && task.suspended.is_none() && task.cleared.is_none());
}

#[test]
fn only_the_owner_closes_a_discussion_that_holds_a_task() {
    let mut room = Room::holding(Hold::Asked);
    refused(room.close("lead"), Kind::Refused, "which holds task 1");
    room.close("owner").unwrap();
    room.mergeable().unwrap();
    refused(room.close("owner"), Kind::Refused, "csv is closed");

    let mut room = Room::at(Phase::Decide);
    refused(room.close("two"), Kind::Refused, "another's discussion");
    room.close(OPENER).unwrap();
    assert_says(&room.news().join("\n"), &[], &["queue"]);
    refused(room.decide("owner", Some("2"), false), Kind::Refused, "csv is closed");
}
