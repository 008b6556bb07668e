//! The accounts of short nights with a known answer.

mod lanes;
mod losses;

use super::{Account, ActivityLog, Change};
use crate::board::{
    card::State,
    ids::TaskId,
    membership::Leave,
    tests::{Scene, name},
};
use jiff::Timestamp;

const TASK: TaskId = TaskId(1);
const SESSIONS: [&str; 5] = ["lead", "one", "two", "eye", "ear"];
/// The minute in which every night ends.
const DAWN: i64 = 60;

/// A session that gives no sign of life between two minutes.
type Gap = (&'static str, i64, i64);

fn at(minute: i64) -> Timestamp {
    Timestamp::from_second(minute * 60).unwrap()
}

fn minutes(from: Timestamp, to: Timestamp) -> String {
    format!("{}-{}", from.as_second() / 60, to.as_second() / 60)
}

struct Night {
    scene: Scene,
    changes: Vec<Change>,
}

impl Night {
    /// It opens with the usual crew, and with tasks in these states.
    fn with(states: &[State]) -> Night {
        let night = Night { scene: Scene::new(), changes: Vec::new() };
        night.then(0, |scene| states.iter().for_each(|state| _ = scene.task_in(*state)))
    }

    /// One more commit. It is the owner's, and so no session's sign of life.
    fn then<T>(mut self, minute: i64, step: impl FnOnce(&mut Scene) -> T) -> Night {
        step(&mut self.scene);
        let ids = 1..=self.scene.board.ledger().unwrap().last_id;
        let cards = Vec::from_iter(ids.map(|id| self.scene.card(TaskId(id))));
        let change = Change::of(&self.scene.board, at(minute), &name("owner"), &cards);
        self.changes.push(change.unwrap());
        self
    }

    /// Outside the gaps, everyone beats once a minute.
    fn account(&self, gaps: &[Gap]) -> Account {
        let mut activity_log = ActivityLog::new(&self.scene.board.config().unwrap(), at(DAWN));
        for session in SESSIONS {
            let is_silent = |minute: &i64| {
                gaps.iter()
                    .any(|(who, from, to)| *who == session && (from + 1..*to).contains(minute))
            };
            let beats = (0..=DAWN).filter(|minute| !is_silent(minute));
            beats.for_each(|minute| activity_log.add(&name(session), at(minute)));
        }
        Account::of(&self.changes, activity_log, at(DAWN))
    }
}

fn leave(by: &str) -> impl FnOnce(&mut Scene) {
    move |scene| scene.act(by, Leave).unwrap()
}
