//! The work that an experiment has left, as queues of jobs. It is planned from the outcomes so far,
//! and planned again as results come in, since they make some jobs needless and others possible.
//! Breaks (deliberate faults) are identified by their index in the plan.

use super::{
    choice::{Outlook, Work},
    execution::{CheckKind, Execution},
    jobs::{Done, Equipment, Job, SideJob},
    progress::Meter,
    warm::{Distrust, Group},
    worker::Worker,
    worker_pool::{Room, WorkerPool},
};
use crate::mutation::plan::{Assessment, BreakPlan};
use anyhow::Result;
use std::{
    collections::{BTreeSet, VecDeque},
    time::{Duration, Instant},
};

/// Once there are new results, a plan is followed for at most this long.
const LONGEST_PLAN: Duration = Duration::from_secs(5);

/// What an experiment wants of its agenda.
#[derive(Clone, Copy)]
pub(in crate::mutation) struct Orders<'a> {
    pub plan: &'a BreakPlan,
    /// Says whether the limits let a break be tried. It is asked as the break's turn comes.
    pub may_start: &'a (dyn Fn(usize) -> bool + Sync),
    /// Is shown each new assessment, and says how many breaks are still to be tried.
    pub review: &'a (dyn Fn(&Assessment) -> usize + Sync),
}

pub(super) enum Next<'a> {
    Run(Job<'a>),
    Wait,
    Stop,
}

pub(super) struct Agenda<'e, 'a> {
    execution: &'e mut Execution<'a>,
    orders: Orders<'e>,
    room: Room,
    queues: Queues<'e>,
    side_jobs: VecDeque<SideJob<'e>>,
    labs: Vec<LabState>,
    began: Instant,
    planned_at: Instant,
    /// When the last job ended, if one has.
    noted_at: Option<Instant>,
    /// Whether results have come in since the plan was made.
    has_news: bool,
    /// Whether those must be taken into account before another job starts.
    is_plan_spent: bool,
    wants_more_labs: bool,
    /// What repeats have shown to be unreliable. Acting on it takes all the labs.
    distrust: Distrust,
}

#[derive(Default)]
struct Queues<'e> {
    warm: VecDeque<usize>,
    cold: VecDeque<usize>,
    /// Time-outs come first.
    repeats: VecDeque<Group>,
    /// The repeats of breaks that need a build of their own.
    cold_repeats: VecDeque<Group>,
    /// The runs of the real check that confirm survivors.
    confirmations: VecDeque<Job<'e>>,
    /// How many more runs in a warm runner are foreseen.
    warm_runs: usize,
}

impl Queues<'_> {
    fn first_tries(&self, work: Work) -> &VecDeque<usize> {
        if work == Work::Warm { &self.warm } else { &self.cold }
    }

    fn cold_jobs(&self) -> usize {
        self.cold.len() + self.cold_repeats.len() + self.confirmations.len()
    }
}

struct LabState {
    is_warm: bool,
    last_work: Option<Work>,
    running: Option<Running>,
}

struct Running {
    work: Work,
    breaks: Vec<usize>,
    is_first_try: bool,
    /// Whether the lab's warm runner will soon be free again. A side job may stop it.
    is_brief: bool,
    /// When the job's own work begins, which is after the start of any runner.
    begins: Instant,
}

impl<'e, 'a> Agenda<'e, 'a> {
    pub fn new(
        workers: &WorkerPool,
        execution: &'e mut Execution<'a>,
        orders: Orders<'e>,
        side_jobs: Vec<SideJob<'e>>,
    ) -> Self {
        let idle = |is_warm| LabState { is_warm, last_work: None, running: None };
        Agenda {
            execution,
            orders,
            room: workers.room(),
            queues: Queues::default(),
            side_jobs: side_jobs.into(),
            labs: workers.labs.iter().map(|it| idle(it.is_warm())).collect(),
            began: Instant::now(),
            planned_at: Instant::now(),
            noted_at: None,
            has_news: false,
            is_plan_spent: true,
            wants_more_labs: false,
            distrust: Distrust::default(),
        }
    }

    /// Acts on what had to wait until no job was running. Returns whether any job has run.
    pub fn close(self, workers: &mut WorkerPool) -> Result<bool> {
        self.execution.act_on(workers, self.distrust)?;
        Ok(self.noted_at.is_some())
    }

    pub fn equipment(&self) -> Equipment<'a> {
        self.execution.equipment()
    }

    pub fn next(&mut self, worker: &Worker) -> Next<'e> {
        let (lab, is_warm) = (worker.number, worker.is_warm());
        self.labs[lab].is_warm = is_warm;
        if self.is_plan_spent || self.has_news && self.planned_at.elapsed() > LONGEST_PLAN {
            self.plan(worker.meter);
        }
        if self.wants_more_labs || !self.distrust.is_empty() {
            return Next::Stop;
        }
        let outlook = self.outlook(lab);
        let take = |&work: &Work| match work {
            Work::Warm => Some((work, self.take_warm(outlook.other_runners)?)),
            Work::Cold => Some((work, self.take_cold()?)),
        };
        let Some((work, job)) = outlook.choices().iter().find_map(take) else {
            self.is_plan_spent = self.has_news;
            return match () {
                () if self.has_news => self.next(worker),
                () if self.is_finished() => Next::Stop,
                () => Next::Wait,
            };
        };
        let running = Running {
            work,
            breaks: job.breaks(),
            is_first_try: matches!(job, Job::Warm(_) | Job::Cold(_)),
            is_brief: work == Work::Warm
                && matches!(job, Job::Warm(_) | Job::Repeat(Group { is_time_out: false, .. })),
            begins: Instant::now() + outlook.start * u32::from(work == Work::Warm && !is_warm),
        };
        if work == Work::Warm {
            self.queues.warm_runs = self.queues.warm_runs.saturating_sub(running.breaks.len());
        }
        self.labs[lab] =
            LabState { is_warm: work == Work::Warm, last_work: Some(work), running: Some(running) };
        Next::Run(job)
    }

    /// Records the result of the job that `worker` has run.
    pub fn note(&mut self, worker: &Worker, done: Done) {
        let running = self.labs[worker.number].running.take();
        let took = running.as_ref().map(|it| it.begins.elapsed()).unwrap_or_default();
        (self.has_news, self.noted_at) = (true, Some(Instant::now()));
        self.is_plan_spent |= match done {
            Done::Warm(..) | Done::Cold(..) => {
                running.is_none_or(|it| self.queues.first_tries(it.work).is_empty())
            }
            Done::Together(..) | Done::Trapped(..) => true,
            Done::Repeat(..) | Done::Side => false,
        };
        self.execution.note(done, took, &mut self.distrust);
    }

    fn running(&self) -> impl Iterator<Item = &Running> {
        self.labs.iter().filter_map(|it| it.running.as_ref())
    }

    fn is_finished(&self) -> bool {
        let waiting = self.queues.warm.len() + self.queues.repeats.len() + self.queues.cold_jobs();
        waiting + self.side_jobs.len() + self.running().count() == 0
    }

    /// Whether first tries of this kind are waiting or running, which may lead to more.
    fn is_trying(&self, work: Work) -> bool {
        !self.queues.first_tries(work).is_empty()
            || self.running().any(|it| it.is_first_try && it.work == work)
    }

    fn plan(&mut self, meter: &Meter) {
        let busy = BTreeSet::from_iter(self.running().flat_map(|it| &it.breaks).copied());
        let (execution, Orders { plan, review, .. }) = (&mut *self.execution, self.orders);
        let outcomes = execution.outcomes();
        let assessment = Assessment::of(plan, &outcomes);
        let (untried, relied_on) = (review(&assessment), assessment.relied_on());
        meter.expect(2 * untried + execution.count_unconfirmed(&relied_on) + 1);
        let survivors = match execution.full {
            Some(_) => &execution.unconfirmed_survivors(&relied_on) - &busy,
            None => BTreeSet::new(),
        };
        let wanted = assessment.wanted();
        let mut queues = Queues {
            cold: execution.to_try(&wanted, &busy, Work::Cold),
            confirmations: execution.confirmations(plan, &survivors).into_iter().collect(),
            ..Queues::default()
        };
        if let Some(outcomes) = execution.outcomes_for_the_warm_runner() {
            let hopeful = Assessment::of(plan, &outcomes);
            queues.warm = execution.to_try(&[hopeful.wanted(), wanted].concat(), &busy, Work::Warm);
            let groups = execution.warm_groups(&(&relied_on | &hopeful.relied_on()), &busy);
            (queues.cold_repeats, queues.repeats) = groups.into_iter().partition(|it| it.is_built);
            let repeats: usize = queues.repeats.iter().map(|it| it.breaks.len()).sum();
            queues.warm_runs = 2 * hopeful.pending().len().min(untried) + repeats;
        }
        // The first few tries say little about the time of the others.
        let is_timed = self.noted_at.is_some()
            && (self.queues.warm.is_empty() && self.queues.cold.is_empty()
                || self.began.elapsed() > LONGEST_PLAN);
        self.wants_more_labs =
            is_timed && self.room.worth_opening(untried, execution.time_of_a_try()) > 0;
        (self.queues, self.planned_at) = (queues, Instant::now());
        (self.has_news, self.is_plan_spent) = (false, false);
    }

    fn outlook(&self, asker: usize) -> Outlook {
        let is_free_soon = |it: &LabState| it.running.as_ref().is_none_or(|it| it.is_brief);
        let others = self.labs.iter().enumerate().filter(|(lab, _)| *lab != asker);
        let Execution { warm, warm_times, usual, .. } = &*self.execution;
        let side_jobs = if self.side_work() == Work::Cold { self.side_jobs.len() } else { 0 };
        Outlook {
            is_warm: self.labs[asker].is_warm,
            has_gone_cold: self.labs[asker].last_work == Some(Work::Cold),
            labs: self.labs.len(),
            other_runners: others.filter(|(_, it)| it.is_warm && is_free_soon(it)).count(),
            warm_left: warm_times.mean() * self.queues.warm_runs as u32,
            cold_waiting: self.queues.cold_jobs() + side_jobs,
            cold_running: self.running().filter(|it| it.work == Work::Cold).count(),
            start: warm.as_ref().map_or(Duration::ZERO, |it| it.runner.start),
            check: usual.time(),
            quiet: self.noted_at.unwrap_or(self.began).elapsed(),
        }
    }

    /// A runner that loads edited files can mostly do the side jobs too.
    fn side_work(&self) -> Work {
        let edits_files = self.execution.warm.as_ref().is_some_and(|it| it.runner.edits_files());
        if edits_files { Work::Warm } else { Work::Cold }
    }

    /// Long jobs go first, so that the others run beside them. A side job may stop the runner, so
    /// it waits until every break has been tried, and in the last runner until all are repeated.
    fn take_warm(&mut self, other_runners: usize) -> Option<Job<'e>> {
        if let Some(group) = self.queues.repeats.pop_front_if(|it| it.is_time_out) {
            return Some(Job::Repeat(group));
        }
        if let Some(index) = self.admit(Work::Warm) {
            return Some(self.execution.first_try(index));
        }
        let is_side_due = self.side_work() == Work::Warm
            && !self.is_trying(Work::Warm)
            && (other_runners > 0 || self.queues.repeats.is_empty());
        match self.side_jobs.pop_front_if(|_| is_side_due) {
            Some(side_job) => Some(Job::Side(side_job)),
            None => self.queues.repeats.pop_front().map(Job::Repeat),
        }
    }

    /// Survivors wait until all are known, so that they share as few runs as possible.
    fn take_cold(&mut self) -> Option<Job<'e>> {
        if let Some(index) = self.admit(Work::Cold) {
            return Some(self.execution.first_try(index));
        }
        let is_side_due = self.side_work() == Work::Cold;
        if let Some(side_job) = self.side_jobs.pop_front_if(|_| is_side_due) {
            return Some(Job::Side(side_job));
        }
        let is_cold_final = self.execution.kind() == CheckKind::Full
            && !self.execution.warm.as_ref().is_some_and(|it| it.runner.makes_own_builds());
        let may_find_more =
            self.is_trying(Work::Warm) || !is_cold_final && self.is_trying(Work::Cold);
        let confirmation = self.queues.confirmations.pop_front_if(|_| !may_find_more);
        self.execution.may_trap &= !matches!(confirmation, Some(Job::Trapped(..)));
        confirmation.or_else(|| self.queues.cold_repeats.pop_front().map(Job::Repeat))
    }

    /// The next break in a queue that the limits allow. Those that they refuse are dropped.
    fn admit(&mut self, work: Work) -> Option<usize> {
        let queue = if work == Work::Warm { &mut self.queues.warm } else { &mut self.queues.cold };
        let (execution, may_start) = (&mut *self.execution, self.orders.may_start);
        std::iter::from_fn(|| queue.pop_front()).find_map(|it| execution.admit(it, may_start))
    }
}
