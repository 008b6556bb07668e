//! The script of a simulated night, which fixes the crew, its outages and the tasks in advance.

use crate::board::{
    crew::Role,
    ids::{Name, TaskId},
};
use fastrand::Rng;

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
    pub after: Vec<TaskId>,
    pub minutes: u32,
    pub is_numbered: bool,
    pub needs_the_owner: bool,
}

pub struct Script {
    pub seed: u64,
    /// The coordinator comes first.
    pub crew: Vec<Worker>,
    /// Task 1 comes first.
    pub tasks: Vec<ScriptedTask>,
    /// Of a hundred runs, how many leave a survivor, and how many turn the gate red.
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
        // A numbered task waits for all lower numbers, so one escalated task could block the rest.
        // A night has numbers or escalations, never both.
        let has_numbers = rng.bool();
        let count = rng.u32(3..=8) + size as u32 / 2;
        let task = |nth: u32| ScriptedTask {
            files: (0..rng.u32(1..=2)).map(|_| rng.u32(0..count)).collect(),
            after: (nth > 0 && rng.u32(0..3) == 0)
                .then(|| TaskId(rng.u32(1..=nth)))
                .into_iter()
                .collect(),
            minutes: rng.u32(1..45),
            is_numbered: has_numbers && rng.u32(0..3) == 0,
            needs_the_owner: !has_numbers && rng.u32(0..8) == 0,
        };
        let tasks = (0..count).map(task).collect();
        let lid_opens = if rng.u32(0..4) == 0 { rng.u32(0..120) } else { NEVER };
        Script {
            seed,
            crew,
            tasks,
            trouble: 15,
            races: true,
            lid_opens,
            takeover: true,
            asks_at: Some(rng.u32(0..60)),
        }
    }

    pub fn task(&self, id: TaskId) -> &ScriptedTask {
        &self.tasks[id.0 as usize - 1]
    }
}

impl Worker {
    pub fn is_up(&self, minute: u32) -> bool {
        !self.outages.iter().any(|outage| (outage.from..outage.until).contains(&minute))
    }
}
