//! Works out what on the board needs the owner. It follows each unfinished task's wait to its roots,
//! and keeps the roots that the crew will not move. So work that stands still is listed, whatever
//! brought that about.

use super::{
    owner::{self, Item},
    waits::{Wait, WaitFacts, Waits},
};
use crate::board::{
    Board,
    actor::Actor,
    card::Card,
    crew::{Crew, Role},
    health::{Flake, Outage, RedBase},
    ids::{Name, TaskId},
};
use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

/// All that the board says needs the owner.
#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Needs {
    pub holdups: Vec<Holdup>,
    /// The owner's queue, with the discussions that wait for a decision.
    pub items: Vec<Item>,
    pub red_base: Option<RedBase>,
    pub outage: Option<Outage>,
    /// By the test's name.
    pub flaky: BTreeMap<String, Flake>,
}

/// One cause for which work stands still, with all the work behind it.
#[derive(Debug, PartialEq, Serialize)]
pub struct Holdup {
    #[serde(flatten)]
    pub root: Root,
    /// The tasks that wait for it, directly or through others. There are none if only the goal does.
    pub held_up: BTreeSet<TaskId>,
}

/// The end of a chain of waits, where the crew cannot be counted on to go further.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(tag = "cause", rename_all = "kebab-case")]
pub enum Root {
    Rewound,
    Outage,
    /// No session is live.
    NoCrew,
    /// Some are, but none that may do this role's work.
    NoSession {
        role: Role,
    },
    /// Each of these waits for the next, and the last for the first.
    Circle {
        tasks: Vec<TaskId>,
    },
    /// This task waits for the owner's answer.
    Answer {
        task: TaskId,
    },
    /// This verified task waits for the audits of a second opinion.
    Opinion {
        task: TaskId,
        discussion: Option<Name>,
    },
    /// This and the next count even while the coordinator is live. It may choose not to plan around
    /// them, and cannot open a task that the owner has undone.
    Parked {
        task: TaskId,
    },
    Dropped {
        task: TaskId,
    },
}

/// Where a wait leads.
enum Step {
    Tasks(Vec<TaskId>),
    /// To whoever does this role's work.
    Session(Role),
    Root(Root),
}

impl Needs {
    /// Tests that last flaked before `flaky_since` are left out.
    pub fn of(board: &Board, facts: WaitFacts, flaky_since: Timestamp) -> Result<Needs> {
        let health = board.health()?;
        let mut flaky = health.flaky.clone();
        flaky.retain(|_, flake| flake.last_at >= flaky_since);
        Ok(Needs {
            holdups: holdups(board, facts)?,
            items: owner::waiting(board)?,
            red_base: health.red.clone(),
            outage: facts.outage(&health).cloned(),
            flaky,
        })
    }

    pub fn is_empty(&self) -> bool {
        *self == Needs::default()
    }
}

fn holdups(board: &Board, facts: WaitFacts) -> Result<Vec<Holdup>> {
    let staff = Staff::of(board, facts.actor)?;
    let (mut roots, mut chains) = (BTreeMap::<Root, Vec<TaskId>>::new(), Chains::default());
    for waiting in Waits::on(board, facts)?.all() {
        let (card, wait) = waiting?;
        let root = match step(&card, wait) {
            Step::Tasks(tasks) => {
                chains.add(card.id, tasks);
                None
            }
            Step::Session(role) => staff.vacancy(role, Some(&card)),
            Step::Root(root) => Some(root),
        };
        root.into_iter().for_each(|root| roots.entry(root).or_default().push(card.id));
    }
    if board.goal()?.is_some_and(|goal| goal.met.is_none())
        && let Some(root) = staff.vacancy(Role::Coordinator, None)
    {
        roots.entry(root).or_default();
    }
    roots.extend(chains.circles().into_iter().map(|it| (Root::Circle { tasks: it.clone() }, it)));
    let holdup = |(root, tasks)| Holdup { root, held_up: chains.with_all_behind(tasks) };
    Ok(roots.into_iter().map(holdup).collect())
}

fn step(card: &Card, wait: Wait) -> Step {
    match wait {
        Wait::Earlier { tasks } | Wait::Files { tasks } | Wait::Number { tasks } => {
            Step::Tasks(tasks)
        }
        Wait::OtherTask { task, .. } => Step::Tasks(vec![task]),
        // A live session has it.
        Wait::Holder { .. } | Wait::Verdict { .. } => Step::Tasks(Vec::new()),
        // The ring frees a silent holder's task for another.
        Wait::Executor | Wait::SilentHolder { .. } => Step::Session(Role::Executor),
        Wait::Observer | Wait::Review | Wait::Judgement => Step::Session(Role::Observer),
        // A vote closes when its time is up, and the merge is then all that is left.
        Wait::Vote { .. } | Wait::Merge | Wait::Grant => Step::Session(Role::Coordinator),
        Wait::Dropped { task } => Step::Root(Root::Dropped { task }),
        Wait::Opinion { discussion } => Step::Root(Root::Opinion { task: card.id, discussion }),
        Wait::Recut | Wait::Undone | Wait::Shelved => Step::Root(Root::Parked { task: card.id }),
        Wait::Answer | Wait::Decision { .. } => Step::Root(Root::Answer { task: card.id }),
        Wait::Outage { .. } => Step::Root(Root::Outage),
        Wait::Retarget => Step::Root(Root::Rewound),
    }
}

/// The live sessions that would do each role's work, stand-ins included.
struct Staff {
    is_anyone_live: bool,
    by_role: BTreeMap<Role, Vec<Name>>,
}

impl Staff {
    fn of(board: &Board, actor: Actor) -> Result<Staff> {
        let mut live = Crew::clone(&*board.crew()?);
        live.members.retain(|member| (actor.is_live)(&member.name));
        let in_role = |role| Vec::from_iter(live.in_role(role).cloned());
        let mut coordinators = in_role(Role::Coordinator);
        match &live.coordinator {
            Some(acting) if live.member(acting).is_some() => coordinators.push(acting.clone()),
            // An observer takes over from a silent coordinator, but not from one that has left.
            Some(_) if coordinators.is_empty() => coordinators = in_role(Role::Observer),
            _ => {}
        }
        let or_else = |role, stand_ins| {
            Some(in_role(role)).filter(|names| !names.is_empty()).unwrap_or(stand_ins)
        };
        let by_role = BTreeMap::from([
            (Role::Executor, or_else(Role::Executor, in_role(Role::Coordinator))),
            (Role::Observer, or_else(Role::Observer, coordinators.clone())),
            (Role::Coordinator, coordinators),
        ]);
        Ok(Staff { is_anyone_live: !live.members.is_empty(), by_role })
    }

    /// The root of a wait for this role, if nobody may do its work on this task.
    fn vacancy(&self, role: Role, card: Option<&Card>) -> Option<Root> {
        let barred = card.and_then(|card| match role {
            Role::Executor => card.eased_by.as_ref(),
            Role::Observer => card.submission.as_ref().map(|submission| &submission.proof.by),
            Role::Coordinator => None,
        });
        let is_filled = self.by_role[&role].iter().any(|name| Some(name) != barred);
        let root = if self.is_anyone_live { Root::NoSession { role } } else { Root::NoCrew };
        (!is_filled).then_some(root)
    }
}

/// Which tasks wait for which.
#[derive(Default)]
struct Chains {
    ahead: BTreeMap<TaskId, BTreeSet<TaskId>>,
    behind: BTreeMap<TaskId, Vec<TaskId>>,
}

impl Chains {
    fn add(&mut self, task: TaskId, awaited: Vec<TaskId>) {
        for other in awaited {
            self.ahead.entry(task).or_default().insert(other);
            self.behind.entry(other).or_default().push(task);
        }
    }

    fn directly_behind(&self, task: TaskId) -> impl Iterator<Item = TaskId> {
        self.behind.get(&task).into_iter().flatten().copied()
    }

    fn with_all_behind(&self, mut todo: Vec<TaskId>) -> BTreeSet<TaskId> {
        let mut found = BTreeSet::new();
        while let Some(task) = todo.pop() {
            if found.insert(task) {
                todo.extend(self.directly_behind(task));
            }
        }
        found
    }

    /// Enough circles that every task which waits in or behind one is in or behind one of these.
    fn circles(&self) -> Vec<Vec<TaskId>> {
        // Take away the tasks that wait for no other, until each that is left leads to a circle.
        let mut left = self.ahead.clone();
        let mut free =
            Vec::from_iter(self.behind.keys().copied().filter(|it| !left.contains_key(it)));
        while let Some(task) = free.pop() {
            for next in self.directly_behind(task) {
                if left.get_mut(&next).is_some_and(|ahead| ahead.remove(&task) && ahead.is_empty())
                {
                    left.remove(&next);
                    free.push(next);
                }
            }
        }
        let mut circles = Vec::new();
        while let Some(&start) = left.keys().next() {
            let (mut seen, mut path) = (BTreeSet::new(), Vec::new());
            let mut task = start;
            while seen.insert(task) {
                path.push(task);
                task = left[&task].first().copied().unwrap_or(task);
            }
            let circle = Vec::from_iter(path.into_iter().skip_while(|it| *it != task));
            self.with_all_behind(circle.clone()).iter().for_each(|task| _ = left.remove(task));
            circles.push(circle);
        }
        circles
    }
}
