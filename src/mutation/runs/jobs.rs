//! The pieces of work that an experiment gives to its labs (scratch worktrees for tests). A job
//! carries all that can change during the experiment, so it runs without holding a lock.

use super::{
    checked::Checked,
    warm::{FirstTry, Group, Repeated, WarmResult, WarmRunner},
    worker::Worker,
};
use crate::mutation::breaks::Break;
use anyhow::{Context, Result};
use std::sync::Arc;

/// Work that needs a lab but is not about a break, such as running the base's tests. It stores its
/// own result.
pub(in crate::mutation) type SideJob<'a> =
    Box<dyn Fn(&mut Worker, Option<&WarmRunner>) -> Result<()> + Send + 'a>;

/// A break (a deliberate fault) is identified by its index in the plan.
pub(super) enum Job<'a> {
    /// The first try of a break, in the warm runner.
    Warm(FirstTry),
    /// The first try of a break, with a run of the check.
    Cold(usize),
    /// The repeat of catches that the warm runner made.
    Repeat(Group),
    /// One run of the full check, under all these survivors.
    Together(Vec<usize>),
    /// One run of the full check, under the traps that stand for these survivors.
    Trapped(Vec<usize>, Box<Break>),
    Side(SideJob<'a>),
}

/// A job's result.
pub(super) enum Done {
    Warm(usize, WarmResult),
    /// There is no run if the break does not parse.
    Cold(usize, Option<Box<Checked>>),
    Repeat(Group, Repeated),
    /// There is no run if the breaks cancel out.
    Together(Vec<usize>, Option<Box<Checked>>),
    Trapped(Vec<usize>, Box<Checked>),
    Side,
}

/// What all jobs share, and none changes.
pub(super) struct Equipment<'a> {
    pub breaks: Vec<&'a Break>,
    pub runner: Option<Arc<WarmRunner>>,
    /// The green run of the command that breaks are tried with.
    pub usual: Checked,
    /// The green run of the full check, if there is one yet.
    pub full: Option<Checked>,
}

impl Job<'_> {
    pub fn breaks(&self) -> Vec<usize> {
        match self {
            Job::Warm(FirstTry { index, .. }) | Job::Cold(index) => vec![*index],
            Job::Repeat(Group { breaks, .. }) | Job::Together(breaks) | Job::Trapped(breaks, _) => {
                breaks.clone()
            }
            Job::Side(_) => Vec::new(),
        }
    }

    pub fn run(self, worker: &mut Worker, with: &Equipment) -> Result<Done> {
        let runner = || with.runner.as_deref().context("there is no warm runner");
        let full = || with.full.as_ref().context("the full check has not run yet");
        let steps = self.breaks().len();
        let done = match self {
            Job::Warm(first) => {
                let index = first.index;
                Done::Warm(index, runner()?.try_break(worker, first, with.breaks[index])?)
            }
            Job::Cold(index) => {
                let broken = Some(with.breaks[index]).filter(|it| it.parses());
                let run = broken.map(|it| worker.try_break(it, &with.usual)).transpose()?;
                Done::Cold(index, run.map(Box::new))
            }
            Job::Repeat(group) => {
                let repeated = runner()?.repeat(worker, &group, &with.breaks)?;
                Done::Repeat(group, repeated)
            }
            Job::Together(group) => {
                let all = Break::together(&Vec::from_iter(group.iter().map(|&it| with.breaks[it])));
                let run = all.map(|all| worker.try_break(&all, full()?)).transpose()?;
                Done::Together(group, run.map(Box::new))
            }
            Job::Trapped(group, traps) => {
                Done::Trapped(group, worker.try_leniently(&traps, full()?)?.into())
            }
            Job::Side(work) => work(worker, with.runner.as_deref()).map(|()| Done::Side)?,
        };
        // The runner of one break's own build is of no use to the next job.
        if worker.lab.launch().is_some_and(|it| it.bounds.is_some()) {
            worker.lab.end_runner()?;
        }
        (0..steps).for_each(|_| worker.step());
        Ok(done)
    }
}
