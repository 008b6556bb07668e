//! The script of a simulated night, which fixes the crew, its outages and the tasks in advance.

use crate::board::{
    crew::Role,
    ids::{Name, TaskId},
};
use fastrand::Rng;
use std::ops::Range;

pub const NEVER: u32 = u32::MAX;

/// Minutes in which a session does nothing at all. It then goes on exactly where it was.
#[derive(Clone, Copy)]
pub struct Outage {
    pub from: u32,
    pub until: u32,
}

pub struct Worker {
    pub name: Name,
    pub role: Role,
    pub outages: Vec<Outage>,
    /// How many seconds its clock is off.
    pub skew: i64,
}

#[derive(Default)]
pub struct ScriptedTask {
    pub files: Vec<u32>,
    /// The places in the script of the tasks that it comes after.
    pub after: Vec<usize>,
    pub minutes: u32,
    pub is_numbered: bool,
    pub needs_the_owner: bool,
    /// A file that it turns out to need, beyond its scope.
    pub also_needs: Option<u32>,
    pub changes_the_lock: bool,
    /// It turns the gate red however often it is reworked.
    pub never_merges: bool,
}

pub struct Script {
    pub seed: u64,
    /// The coordinator comes first.
    pub crew: Vec<Worker>,
    pub tasks: Vec<ScriptedTask>,
    /// The ids of those of `tasks` that are on the board by now.
    pub ids: Vec<TaskId>,
    /// Whether the night starts from a goal. Otherwise all the tasks are there from the start.
    pub has_a_goal: bool,
    /// The minutes in which one test fails on the base, unless a mend has landed.
    pub base_red: Range<u32>,
    /// What the task that artel opens for that is like.
    pub mend: ScriptedTask,
    /// The minutes in which most tests fail everywhere.
    pub service_down: Range<u32>,
    /// Of a hundred runs, how many leave a survivor, how many turn the gate red, and how many flake.
    pub trouble: u32,
    /// Whether sessions act on the board as it was at the start of the minute.
    pub races: bool,
    /// The minute at which every clock jumps eight hours, as when a laptop's lid opens.
    pub lid_opens: u32,
    pub takeover: bool,
    pub asks_at: Option<u32>,
}

fn crew(executors: usize, observers: usize) -> Vec<Worker> {
    let roles =
        [vec![Role::Coordinator], vec![Role::Executor; executors], vec![Role::Observer; observers]]
            .concat();
    let worker = |(nth, role): (usize, Role)| Worker {
        name: format!("{role}-{nth}").parse().unwrap(),
        role,
        outages: Vec::new(),
        skew: 0,
    };
    roles.into_iter().enumerate().map(worker).collect()
}

impl Script {
    /// Five sessions, and a task landing about every seven minutes. Each task shares a file with
    /// the sixth before it, so work that does not land soon stops everyone.
    pub fn reference_shift() -> Script {
        let tasks = (0..60)
            .map(|nth| ScriptedTask {
                files: vec![nth % 6],
                minutes: 18 + nth % 7,
                ..ScriptedTask::default()
            })
            .collect();
        Script {
            seed: 0,
            crew: crew(3, 1),
            tasks,
            ids: Vec::new(),
            has_a_goal: false,
            base_red: 0..0,
            mend: ScriptedTask::default(),
            service_down: 0..0,
            trouble: 0,
            races: false,
            lid_opens: NEVER,
            takeover: true,
            asks_at: None,
        }
    }

    pub fn seeded(seed: u64) -> Script {
        let mut rng = Rng::with_seed(seed);
        let size = if seed % 20 == 19 { rng.usize(9..=64) } else { rng.usize(3..=8) };
        let observers = rng.usize(1..=size.div_ceil(4));
        let mut crew = crew(size - 1 - observers, observers);
        for worker in &mut crew {
            for _ in 0..rng.u32(0..=2) {
                let from = rng.u32(0..120);
                worker.outages.push(Outage {
                    from,
                    until: if rng.u32(0..6) == 0 { NEVER } else { from + rng.u32(1..70) },
                });
            }
            worker.skew = if rng.u32(0..10) == 0 { rng.i64(-7200..7200) } else { 0 };
        }
        let has_numbers = rng.bool();
        let count = rng.u32(3..=8) + size as u32 / 2;
        let task = |nth: u32| ScriptedTask {
            files: (0..rng.u32(1..=2)).map(|_| rng.u32(0..count)).collect(),
            after: (nth > 0 && rng.u32(0..3) == 0)
                .then(|| rng.usize(..nth as usize))
                .into_iter()
                .collect(),
            minutes: rng.u32(1..45),
            is_numbered: has_numbers && rng.u32(0..3) == 0,
            needs_the_owner: rng.u32(0..30) == 0,
            also_needs: (rng.u32(0..2) == 0).then(|| rng.u32(0..count)),
            changes_the_lock: rng.u32(0..3) == 0,
            never_merges: rng.u32(0..50) == 0,
        };
        let tasks = (0..count).map(task).collect();
        let mut spell = || match (rng.u32(0..120), rng.u32(0..20)) {
            (_, 0..8) => 0..0,
            (from, 8) => from..NEVER,
            (from, _) => from..from + rng.u32(1..200),
        };
        let (base_red, service_down) = (spell(), spell());
        let mend = ScriptedTask {
            minutes: 10,
            needs_the_owner: rng.u32(0..8) == 0,
            ..ScriptedTask::default()
        };
        let lid_opens = if rng.u32(0..4) == 0 { rng.u32(0..120) } else { NEVER };
        Script {
            seed,
            crew,
            tasks,
            ids: Vec::new(),
            has_a_goal: true,
            base_red,
            mend,
            service_down,
            trouble: 15,
            races: true,
            lid_opens,
            takeover: true,
            asks_at: Some(rng.u32(0..60)),
        }
    }

    pub fn task(&self, id: TaskId) -> &ScriptedTask {
        self.ids.iter().position(|it| *it == id).map_or(&self.mend, |place| &self.tasks[place])
    }

    pub fn is_mend(&self, id: TaskId) -> bool {
        !self.ids.contains(&id)
    }
}

impl Worker {
    pub fn is_up(&self, minute: u32) -> bool {
        !self.outages.iter().any(|outage| (outage.from..outage.until).contains(&minute))
    }
}
