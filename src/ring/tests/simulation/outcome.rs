//! Questions that the tests ask about a finished night: which tasks did not land, and whether there
//! is a valid reason.

use super::{
    Night,
    planning::LAST_ROUND,
    script::{NEVER, Worker},
};
use crate::{
    board::{
        actor::Actor,
        card::State,
        crew::Role,
        goal::is_done,
        ids::{Name, TaskId, listed},
    },
    night::{Account, ActivityLog},
    ring::{
        needs::{Holdup, Needs, Root},
        waits::WaitFacts,
    },
};
use jiff::Timestamp;
use std::collections::BTreeSet;

impl Night {
    pub fn account(&self) -> Account {
        let mut activity_log = ActivityLog::new(&self.config, self.now(0));
        self.beats.iter().for_each(|(name, at)| activity_log.add(name, *at));
        Account::of(&self.changes, activity_log, self.now(0))
    }

    pub fn unmerged(&self) -> Vec<TaskId> {
        self.script
            .ids
            .iter()
            .copied()
            .filter(|id| self.board.card(*id).unwrap().state != State::Merged)
            .collect()
    }

    /// Checks that a night which is not done says what holds each task up, and the goal, and that the
    /// script bears each cause out. Returns how it ended, in a word for each cause.
    pub fn ending(&self) -> BTreeSet<&'static str> {
        if is_done(&self.board).unwrap() {
            assert_eq!(self.unmerged(), [], "seed {}", self.script.seed);
            return ["done"].into();
        }
        let is_live = &|name: &Name| self.survivors().any(|worker| worker.name == *name);
        let actor = Actor { name: &Name::owner(), now: self.now(0), is_live };
        let facts = WaitFacts { actor, is_rewound: false, base: None };
        let needs = Needs::of(&self.board, facts, Timestamp::MAX).unwrap();
        let (crew, held) = (self.board.crew().unwrap(), self.board.held().unwrap());
        let survivors = listed(self.survivors().map(|worker| &worker.name));
        let context = format!(
            "seed {}: {needs:?}, with {survivors} left of {crew:?}, and {held:?}",
            self.script.seed
        );
        let mut causes = BTreeSet::new();
        for Holdup { root, .. } in &needs.holdups {
            let (word, is_true) = self.judge(root);
            assert!(is_true, "{root:?} is not the cause; {context}");
            causes.insert(word);
        }
        if needs.outage.is_some() && self.is_service_lost() {
            causes.insert("outage");
        } else {
            let is_listed = |id: &TaskId| needs.holdups.iter().any(|it| it.held_up.contains(id));
            let unlisted = self.unmerged().into_iter().find(|id| !is_listed(id));
            assert_eq!(unlisted.map(|id| self.board.card(id).unwrap()), None, "{context}");
        }
        assert!(!causes.is_empty(), "nothing needs the owner; {context}");
        causes
    }

    /// A word for a root, and whether the script gives a reason for it.
    fn judge(&self, root: &Root) -> (&'static str, bool) {
        let lacks = |role| self.survivors().all(|worker| worker.role != role);
        let nobody_plans = lacks(Role::Coordinator) && lacks(Role::Observer);
        match root {
            Root::Rewound => ("rewound", false),
            Root::Opinion { .. } => ("second opinion", false),
            Root::Outage => {
                ("outage", self.is_service_lost() || nobody_plans || lacks(Role::Executor))
            }
            Root::NoCrew => ("no session", self.survivors().next().is_none()),
            Root::NoSession { role } => ("no session", lacks(*role)),
            Root::Circle { .. } | Root::Parked { .. } | Root::Dropped { .. } => {
                ("no planning", nobody_plans)
            }
            Root::Answer { task } => {
                let scripted = self.script.task(*task);
                let was_given_up = self.board.card(*task).unwrap().round > LAST_ROUND;
                ("answer", scripted.needs_the_owner || was_given_up)
            }
        }
    }

    fn is_service_lost(&self) -> bool {
        self.script.service_down.end == NEVER
    }

    /// The sessions that work to the end.
    fn survivors(&self) -> impl Iterator<Item = &Worker> {
        self.script.crew.iter().filter(|worker| worker.is_up(NEVER - 1))
    }
}
