//! Second looks: survivors of the quick check under the full one, and catches that could be chance.

use super::{bench::Bench, breaks::Break, checked::Checked};
use crate::board::evidence::{BreakKind, Outcome};
use anyhow::Result;
use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};

/// How long catches that give no cause for doubt are also run again.
const SPARE_TIME: Duration = Duration::from_secs(10);
/// With a slower check, that time would cover too few of them to matter.
const QUICK_MILLIS: u64 = 2000;

/// A break, and what has been seen of it.
#[derive(Clone)]
pub(super) struct Attempt<'a> {
    pub broken: &'a Break,
    /// `None` while it is untried.
    pub outcome: Option<Outcome>,
    /// The run that decided it, and the green run of that command without the break.
    pub runs: Option<(Checked, &'a Checked)>,
}

impl<'a> Attempt<'a> {
    pub fn untried(broken: &'a Break) -> Attempt<'a> {
        Attempt { broken, outcome: None, runs: None }
    }

    pub fn decide(&mut self, checked: Checked, unbroken: &'a Checked) {
        self.outcome = Some(checked.outcome(unbroken));
        self.runs = Some((checked, unbroken));
    }

    /// The opposite shift, in place of a shifted number that went unnoticed.
    pub fn opposite(&self) -> Option<Attempt<'a>> {
        let broken = self.broken.opposite.as_deref().filter(|_| self.went_unnoticed())?;
        Some(Attempt { broken, ..self.clone() })
    }

    /// Whether the tests that ran, if any, missed it.
    pub fn went_unnoticed(&self) -> bool {
        self.runs.as_ref().is_some_and(|(checked, _)| checked.green || checked.found_no_tests())
    }
}

/// Puts what the quick check missed to the full check.
pub(super) fn survivors<'a>(
    bench: &mut Bench,
    attempts: &mut [Attempt<'a>],
    full: &'a Checked,
) -> Result<()> {
    together(bench, attempts, full)?;
    let opposite = |(index, attempt): (usize, &Attempt<'a>)| Some((index, attempt.opposite()?));
    let (places, mut opposites): (Vec<_>, Vec<_>) =
        attempts.iter().enumerate().filter_map(opposite).unzip();
    together(bench, &mut opposites, full)?;
    for (index, opposite) in places.into_iter().zip(opposites) {
        if opposite.outcome == Some(Outcome::Caught) {
            attempts[index] = opposite;
        }
    }
    Ok(())
}

/// Decides the attempts that went unnoticed: all in one run, split only if that is not
/// green. Breaks of one line could hide each other, so they never share a run; and a mutant of a
/// line that already has a survivor is not worth a full run of its own, so it is left untried.
fn together<'a>(bench: &mut Bench, attempts: &mut [Attempt<'a>], full: &'a Checked) -> Result<()> {
    let mut waiting: Vec<usize> =
        (0..attempts.len()).filter(|&index| attempts[index].went_unnoticed()).collect();
    waiting.sort_by_key(|&index| attempts[index].broken.kind);
    let mut survivors: Vec<&Break> = Vec::new();
    while !waiting.is_empty() {
        let mut group: Vec<usize> = Vec::new();
        for index in std::mem::take(&mut waiting) {
            let broken = attempts[index].broken;
            if broken.kind == BreakKind::Mutant
                && survivors.iter().any(|other| other.overlaps(broken))
            {
                attempts[index] = Attempt::untried(broken);
            } else if group.iter().any(|&other| attempts[other].broken.overlaps(broken)) {
                waiting.push(index);
            } else {
                group.push(index);
            }
        }
        let mut groups: Vec<&[usize]> = Vec::from_iter((!group.is_empty()).then_some(&group[..]));
        while !groups.is_empty() {
            bench.meter.expect(groups.len() + 2);
            let runs = bench.share(&groups, |station, group| {
                let breaks: Vec<&Break> =
                    group.iter().map(|&index| attempts[index].broken).collect();
                Break::together(&breaks).map(|all| station.try_break(&all, full)).transpose()
            })?;
            for (group, checked) in std::mem::take(&mut groups).into_iter().zip(runs) {
                match checked {
                    Some(checked) if checked.green || group.len() == 1 => {
                        for &index in group {
                            attempts[index].decide(checked.clone(), full);
                            survivors.extend(checked.green.then_some(attempts[index].broken));
                        }
                    }
                    _ => groups.extend(group.chunks(group.len().div_ceil(2))),
                }
            }
        }
    }
    Ok(())
}

/// Sees the unbroken commit green again, and then catches red again. Returns why the experiment is
/// inconclusive, if it is.
///
/// A service that dies during one break makes a survivor look caught. So besides one catch, every
/// doubtful one is repeated, and the rest while there is time to spare. The green run lies between
/// a catch's two red ones, so that a single outage cannot explain both.
pub(super) fn catches(
    bench: &mut Bench,
    attempts: &mut [Attempt],
    usual: &Checked,
) -> Result<Option<String>> {
    let is_caught = |attempt: &&mut Attempt| attempt.outcome == Some(Outcome::Caught);
    let mut caught: Vec<&mut Attempt> = attempts.iter_mut().filter(is_caught).collect();
    caught.sort_by_key(|attempt| attempt.runs.as_ref().map(|(red, green)| !red.is_doubtful(green)));
    let greens = caught.iter().flat_map(|attempt| &attempt.runs).map(|(_, unbroken)| *unbroken);
    let commands: BTreeSet<&str> =
        greens.chain([usual]).map(|green| green.run.command.as_str()).collect();
    bench.meter.expect(commands.len() + caught.len());
    for command in commands {
        if let Some(Checked { log, .. }) = bench.red_unbroken(command)? {
            tracing::warn!("the red run's output is in {}", log.display());
            return Ok(Some("the unbroken commit was green at first and red later".into()));
        }
    }
    let started = Instant::now();
    let fits = |red: &Checked| red.run.millis < QUICK_MILLIS && started.elapsed() < SPARE_TIME;
    let jobs: Vec<_> = caught.iter().enumerate().collect();
    let repeats = bench.share(&jobs, |station, (index, attempt)| match &attempt.runs {
        Some((first, unbroken)) if *index == 0 || first.is_doubtful(unbroken) || fits(first) => {
            Ok(Some((station.try_break(attempt.broken, unbroken)?, *unbroken)))
        }
        _ => Ok(None),
    })?;
    let mut reason = None;
    for (attempt, repeat) in caught.iter_mut().zip(repeats) {
        if let Some((checked, unbroken)) = repeat
            && checked.outcome(unbroken) != Outcome::Caught
        {
            attempt.decide(checked, unbroken);
            let Break { file, line, .. } = attempt.broken;
            reason.get_or_insert(format!(
                "the break at {file}:{line} was caught once, and not again"
            ));
        }
    }
    Ok(reason)
}
