//! Finds out whose fault a red run of unbroken code is. Experiments, replays, the gate and `doctor`
//! all use it.
//!
//! The run is repeated, and then the base and the commit are run in turn until each failure is
//! explained. A failure is the commit's if it fails before and after a run in which the base passes.
//! It is known if the base has it before and after a run of the commit. So one flake, or a service
//! that stops or starts between two runs, can neither blame a commit nor excuse it.

use super::{
    checked::{Checked, Completion, Failures, Manner},
    green_cache,
};
use crate::{
    board::{
        evidence::{Breakdown, THE_CHECK},
        ids::Oid,
    },
    mutation::{change::Change, findings::is_changed_test},
    project::words,
    worktree::pool::Pool,
};
use anyhow::Result;
use std::collections::BTreeSet;

/// After this many runs of the base, a failure that has never passed on the commit is the commit's.
const MOST_ROUNDS: usize = 5;

/// A commit whose check is to be judged.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub commit: &'a Oid,
    /// It may be the commit itself.
    pub base: &'a Oid,
    /// The failures of these tests are repeated more often.
    pub flaked_before: &'a [String],
}

/// Whether a commit passes the check, and if not, whose fault that is. Each variant holds a run on
/// the commit, not one on its base.
#[derive(Debug)]
pub enum Judged {
    /// Nothing fails but the run's known failures and flaky tests.
    Green(Checked),
    /// The run's failing tests are those that the commit is to blame for.
    Red(Checked),
    BaseRed(Checked, Breakdown),
}

/// Where the runs are made.
pub(super) trait Runs {
    /// Runs `command` on `commit` again, under the conditions of the first run.
    fn repeat(&mut self, commit: &Oid, command: &str) -> Result<Checked>;

    /// Runs `command` in a lab that is as a fresh clone of `commit` would be.
    fn run_fresh(&mut self, commit: &Oid, command: &str, manner: Manner) -> Result<Checked>;

    /// Looks for a cause of `red` in how artel runs the check, and removes it.
    fn retry(&mut self, _commit: &Oid, _command: &str, _red: &Checked) -> Result<Retried> {
        Ok(Retried::StillRed)
    }
}

pub(super) enum Retried {
    StillRed,
    /// The check is green when it is run in another way, and only then.
    Mended(Checked),
    /// The check has turned green in the usual way too.
    Flaked(Checked),
}

/// The runs that have been made to judge one command.
pub(super) struct Inquiry<'a> {
    pub pool: &'a Pool,
    pub subject: Subject<'a>,
    pub command: &'a str,
    /// The command for the base. A task's own check may name a test that the base lacks.
    pub on_base: &'a str,
    /// The runs on the commit, from the first red one on.
    pub runs: Vec<Checked>,
}

impl Inquiry<'_> {
    pub fn judge(mut self, lab: &mut impl Runs) -> Result<Judged> {
        let (commit, command, first) = (self.subject.commit, self.command, self.last().clone());
        if first.run.exit == Some(0) && self.runs.len() == 1 {
            return Ok(if first.green { Judged::Green(first) } else { Judged::Red(first) });
        }
        // A time-out is too slow to repeat before the base has been tried.
        if !first.green && first.stop.is_none() && !self.has_only_earlier_known_failures(&first) {
            if self.runs.len() == 1 {
                self.runs.push(lab.repeat(commit, command)?);
            }
            if !self.last().green {
                match lab.retry(commit, command, self.last())? {
                    Retried::StillRed => {}
                    Retried::Mended(green) => return Ok(Judged::Green(green)),
                    Retried::Flaked(green) => self.runs.push(green),
                }
            }
        }
        let change = Change::between(&self.pool.git, self.subject.base, commit, &self.pool.config)?;
        match self.last().green {
            true => Ok(self.pass(&change, &[])),
            false => self.compare(lab, &change),
        }
    }

    /// Runs the base and the commit in turn.
    fn compare(mut self, lab: &mut impl Runs, change: &Change) -> Result<Judged> {
        let Subject { commit, base, .. } = self.subject;
        // `None` stands for a base that has no tests to fail.
        let mut bases: Vec<Option<Checked>> = Vec::new();
        loop {
            let before = self.run_base(lab, change, bases.last())?;
            let breakdown = before.as_ref().and_then(Checked::breakdown);
            let is_clean = before.as_ref().is_none_or(|it| it.green);
            if let Some(green) = before.as_ref().filter(|it| it.green && commit == base) {
                self.runs.push(green.clone());
            }
            bases.push(before);
            let is_broken = |run: &Checked| breakdown.filter(|_| run.breakdown().is_some());
            if let Some(why) = is_broken(self.last()) {
                return Ok(Judged::BaseRed(self.last().clone(), why));
            }
            if self.is_explained(&bases) {
                return Ok(self.pass(change, &bases));
            }

            let run = match is_clean && bases.len() == 1 {
                true => lab.run_fresh(commit, self.command, Manner::Strict)?,
                false => run_leniently(lab, commit, self.command, Some(self.last()))?,
            };
            self.runs.push(run);
            if self.is_explained(&bases[..0]) {
                return Ok(self.pass(change, &bases));
            }
            let new = self.new_failures(bases.last().and_then(Option::as_ref));
            let is_last = bases.len() == MOST_ROUNDS;
            let is_certain = |name: &String| {
                let turns = self.turns(name, &bases);
                bases.len() >= turns
                    && self.runs.iter().rev().take(turns + 1).all(|run| fails(run, name) > 0)
                    && bases.iter().rev().take(turns).flatten().all(|it| self.is_worse(it, name))
            };
            match breakdown {
                Some(why) if is_last || !new.is_empty() || is_broken(self.last()).is_some() => {
                    return Ok(Judged::BaseRed(self.last().clone(), why));
                }
                None if is_last || new.iter().any(is_certain) => return Ok(self.blame(new)),
                _ => {}
            }
        }
    }

    fn last(&self) -> &Checked {
        self.runs.last().expect("an inquiry starts from a run")
    }

    fn run_base(
        &self,
        lab: &mut impl Runs,
        change: &Change,
        earlier: Option<&Option<Checked>>,
    ) -> Result<Option<Checked>> {
        if matches!(earlier, Some(None)) {
            return Ok(None);
        }
        let changed = self.pool.git.changed(self.subject.base, self.subject.commit)?;
        let is_new = |word: &str| changed.iter().any(|it| it.old.is_none() && it.path == word);
        if words(self.on_base).any(is_new) {
            return Ok(None);
        }
        let run =
            run_leniently(lab, self.subject.base, self.on_base, earlier.and_then(Option::as_ref))?;
        let has_no_tests = run.found_no_tests()
            || !run.reports_tests()
                && run.stop.is_none()
                && change.brings_first_tests(self.on_base);
        Ok(Some(run).filter(|_| !has_no_tests))
    }

    /// How often a failure must be seen to differ, or not to differ, between the commit and the base.
    fn turns(&self, name: &str, bases: &[Option<Checked>]) -> usize {
        let on_base = BTreeSet::from_iter(bases.iter().flatten().map(|it| fails(it, name)));
        1 + usize::from(on_base.len() > 1 || self.subject.flaked_before.iter().any(|it| it == name))
    }

    /// Whether the last run has this failure more often than `base`, or in a place where `base` does not.
    /// A place that varies between the commit's own runs, as with a random subtest, says nothing.
    fn is_worse(&self, base: &Checked, name: &str) -> bool {
        let sites = Vec::from_iter(self.runs.iter().filter_map(|run| run.results.sites.get(name)));
        let is_new = |site: &String| {
            sites.iter().all(|run| run.contains(site))
                && base.results.sites.get(name).is_some_and(|known| !known.contains(site))
        };
        fails(self.last(), name) > fails(base, name)
            || sites.last().is_some_and(|last| last.iter().any(is_new))
    }

    /// The failures of the last run that `base` does not have, and that have never passed.
    fn new_failures(&self, base: Option<&Checked>) -> Vec<String> {
        let is_new = |name: &String| base.is_none_or(|it| self.is_worse(it, name));
        names(self.last()).filter(|name| is_new(name) && !self.has_passed(name)).collect()
    }

    fn is_known(&self, name: &str, bases: &[Option<Checked>]) -> bool {
        let needed = self.turns(name, bases) + 1;
        let has_it =
            |base: &Option<Checked>| base.as_ref().is_some_and(|it| !self.is_worse(it, name));
        bases.len() >= needed && bases.iter().rev().take(needed).all(has_it)
    }

    /// Whether the last run is whole, and each of its failures is known or flaky.
    fn is_explained(&self, bases: &[Option<Checked>]) -> bool {
        let last = self.last();
        last.green
            || last.completion == Completion::Whole
                && names(last).all(|name| self.is_known(&name, bases) || self.has_passed(&name))
    }

    /// Whether a test has passed in any run on the commit. Several tests may share a name, and a run
    /// that stopped early may have seen only some of them.
    fn has_passed(&self, name: &str) -> bool {
        let counts = |run: &Checked| run.results.tests.get(name).copied().unwrap_or_default();
        let most = self.runs.iter().map(counts).map(|it| it.passed + it.failed).max().unwrap_or(0);
        self.runs.iter().any(|run| match run.completion {
            _ if run.green => true,
            Completion::Whole if run.results.tests.contains_key(name) => fails(run, name) == 0,
            Completion::Whole => {
                !run.excused.contains_key(name) && !names(run).any(|it| is_same_test(&it, name))
            }
            _ => counts(run).passed >= most.max(1),
        })
    }

    /// The verdict once every failure is explained.
    fn pass(self, change: &Change, bases: &[Option<Checked>]) -> Judged {
        let mut green = self.last().clone();
        let failures = green.failures();
        let known = Vec::from_iter(failures.keys().filter(|it| self.is_known(it, bases)).cloned());
        let seen = self.runs.iter().flat_map(names);
        let flaky =
            BTreeSet::from_iter(seen.filter(|it| !known.contains(it) && self.has_passed(it)));
        // Two failures in a row, or one on the base, may as well have been an outage or stale output.
        let is_sudden = |name: &&String| {
            self.runs.iter().take(2).any(|run| fails(run, name) == 0)
                && bases.iter().flatten().all(|run| fails(run, name) == 0)
        };
        let sudden = BTreeSet::from_iter(flaky.iter().filter(is_sudden).cloned());
        if let Some(red) = self.runs.iter().find_map(|run| own_flake(change, run, &sudden)) {
            return Judged::Red(red);
        }
        green.excuse(&failures);
        green.run.known_failures = known;
        green.set_flaky(flaky);
        if !green.run.known_failures.is_empty() {
            green_cache::store(self.pool, &self.key(), &green);
        }
        Judged::Green(green)
    }

    fn blame(&self, new: Vec<String>) -> Judged {
        let mut red = self.last().clone();
        let old = red.failures().into_keys().filter(|name| !new.contains(name));
        if !new.is_empty() {
            (red.run.flaky, red.run.known_failures) = old.partition(|name| self.has_passed(name));
            red.run.set_failing(new.into_iter().filter(|name| name != THE_CHECK));
        }
        if red.run.failing.is_empty() && !red.run.known_failures.is_empty() {
            red.run.summary += ", and another step fails or did not finish";
        }
        Judged::Red(red)
    }

    /// Whether this session has set aside all of these failures before. That only spares the first
    /// repeats: the base is still run, since the cause may have gone.
    fn has_only_earlier_known_failures(&self, red: &Checked) -> bool {
        let earlier = green_cache::load(self.pool, &self.key()).map(|it| it.run.known_failures);
        earlier.is_some_and(|known| names(red).all(|name| known.contains(&name)))
    }

    fn key(&self) -> String {
        let confinement = self.runs[0].run.confinement;
        format!("{:?}", ("known failures", &self.pool.session, self.command, confinement))
    }
}

/// Makes a lenient run, in the manner of an `earlier` one. It is made again if it shows a step of
/// the command that has to be passed.
pub(super) fn run_leniently(
    lab: &mut impl Runs,
    commit: &Oid,
    command: &str,
    earlier: Option<&Checked>,
) -> Result<Checked> {
    let manner = earlier.map_or(Manner::Strict, |it| it.manner);
    let run = lab.run_fresh(commit, command, manner.leniently())?;
    match run.completion {
        Completion::Stopped => lab.run_fresh(commit, command, run.manner),
        _ => Ok(run),
    }
}

/// The `red` run as a refusal, if the `flaky` tests that failed in it are the change's own. If other
/// tests flaked in the same run, the cause is more likely one that they share.
pub(super) fn own_flake(
    change: &Change,
    red: &Checked,
    flaky: &BTreeSet<String>,
) -> Option<Checked> {
    let flaked = Vec::from_iter(names(red).filter(|name| flaky.contains(name)));
    if flaked.is_empty() || !flaked.iter().all(|name| is_changed_test(change, name)) {
        return None;
    }
    let mut red = red.clone();
    red.run.summary =
        "a test that the change adds or edits is flaky: it both failed and passed on this commit"
            .into();
    red.run.set_failing(flaked.clone());
    red.run.flaky = flaked;
    Some(red)
}

/// The failures of a run, with [`THE_CHECK`] for what has no name.
pub(super) fn names(run: &Checked) -> impl Iterator<Item = String> + use<> {
    with_the_check(run).into_keys()
}

fn fails(run: &Checked, name: &str) -> u64 {
    match run.results.tests.get(name) {
        Some(counts) if !run.green => counts.failed,
        _ => with_the_check(run).get(name).copied().unwrap_or(0),
    }
}

fn with_the_check(run: &Checked) -> Failures {
    let mut failures = run.failures();
    let is_partial = run.manner != Manner::Strict && run.completion != Completion::Whole;
    if !run.green && (failures.is_empty() || is_partial) {
        failures.insert(THE_CHECK.into(), 1);
    }
    failures
}

/// Whether two names may mean one test. Without our hooks, some runners leave out its file.
fn is_same_test(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|name| name.replace(|c: char| !c.is_alphanumeric(), ""));
    one.ends_with(&other) || other.ends_with(&one)
}
