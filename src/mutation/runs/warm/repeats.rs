//! Confirms the catches of a warm runner. Each is repeated between green runs of the same tests,
//! which exposes flaky tests, tests that depend on earlier ones, and tests that read the source's
//! text.

use super::{
    super::{checked::Checked, controls, worker::Worker},
    Detection, REPEATS_AFTER_A_PASS, WarmResult, WarmRunner, WarmTrials,
    job::{Input, JobSpec},
};
use crate::{board::evidence::Outcome, mutation::breaks::Break, worktree::warm::Texts};
use anyhow::Result;
use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

/// The most repeats that share their green runs. More would keep other labs idle.
const LARGEST_GROUP: usize = 16;

/// Breaks that the same tests noticed.
pub(in crate::mutation::runs) struct Group {
    tests: Vec<usize>,
    reload: bool,
    pub breaks: Vec<usize>,
    /// Whether the tests were stopped. Repeating that is slow, so such a group has one break.
    pub is_time_out: bool,
    /// Whether each of the breaks needs a build of its own.
    pub is_built: bool,
}

/// The result of repeating one group.
pub(in crate::mutation::runs) enum Repeated {
    /// Each break's run, if the runner gave an answer.
    Runs(Vec<Option<Checked>>),
    /// The tests failed once without a break, and then passed.
    Flaked(Box<Checked>),
    /// The tests pass or fail with the comments in the code.
    ReadText,
    /// The tests fail without a break: they depend on earlier tests, or a break has left damage
    /// behind.
    RedUnbroken,
}

/// The names of the tests whose failures have turned out to prove nothing.
#[derive(Default)]
pub(in crate::mutation::runs) struct Distrust {
    pub text_readers: Vec<String>,
    pub flaky: Vec<String>,
    /// Runs without a break that failed by chance.
    pub flaked_unbroken: Vec<Checked>,
}

impl Distrust {
    pub fn is_empty(&self) -> bool {
        self.text_readers.is_empty() && self.flaky.is_empty() && self.flaked_unbroken.is_empty()
    }
}

impl WarmRunner {
    /// Runs the group's tests without a break, then under each break, and, if there are several
    /// breaks, without one again.
    pub(in crate::mutation::runs) fn repeat(
        &self,
        worker: &mut Worker,
        group: &Group,
        breaks: &[&Break],
    ) -> Result<Repeated> {
        let mut run = |what: &str, input: &Input, time: Duration| -> Result<Option<Checked>> {
            let spec = JobSpec { reload: group.reload, ..self.job_spec(input, &group.tests, time) };
            Ok(worker.ask(&self.launch, what, spec)?.map(|it| it.checked))
        };
        let (again, longest) = ("the tests again, unbroken", self.green.allowance().0);
        let is_green = |run: &Option<Checked>| run.as_ref().is_some_and(|it| it.green);
        // Behind a switch, the source is the same with and without a break.
        let changes_text = self.edits_files() || group.is_built;
        let control = controls::comments_only(group.breaks.iter().map(|&it| breaks[it]))
            .filter(|_| changes_text)
            .and_then(|it| it.texts());
        let [unbroken, plain] = [control.clone(), None].map(|it| self.without_a_break(group, it));
        let green = match run(again, &unbroken, longest)? {
            Some(green) if green.green => green,
            _ if !is_green(&run(again, &plain, longest)?) => {
                return Ok(Repeated::RedUnbroken);
            }
            red if control.is_none() || is_green(&run(again, &unbroken, longest)?) => {
                return Ok(red.map_or(Repeated::RedUnbroken, |it| Repeated::Flaked(it.into())));
            }
            _ => return Ok(Repeated::ReadText),
        };
        let mut runs = Vec::new();
        for &index in &group.breaks {
            let broken = match changes_text {
                true => &controls::with_old_text(breaks[index]),
                false => breaks[index],
            };
            let mut try_break = |broken: &Break| {
                let input = self.input(index, broken).unwrap_or_else(|| plain.clone());
                run(&broken.label(), &input, green.allowance().0)
            };
            let repeat = try_break(broken)?;
            // A test that passes now only searches the text, if it follows those comments.
            let trials = controls::search_trials(breaks[index], broken);
            let mut is_search = trials.is_some() && is_green(&repeat) && group.tests.len() == 1;
            for (variant, must_fail) in trials.into_iter().flatten() {
                is_search =
                    is_search && try_break(variant)?.is_some_and(|it| it.green != must_fail);
            }
            if is_search {
                return Ok(Repeated::ReadText);
            }
            runs.push(repeat);
        }
        // One break may have left damage, which would then fail the tests for those after it.
        let is_sound = runs.len() == 1 || is_green(&run(again, &plain, longest)?);
        Ok(if is_sound { Repeated::Runs(runs) } else { Repeated::RedUnbroken })
    }

    /// The unbroken code, with the texts of a `control` if there is one, in the form of this group's
    /// breaks.
    fn without_a_break(&self, group: &Group, control: Option<Texts>) -> Input {
        let input = match group.is_built {
            true => self.own_build(control.unwrap_or_default()),
            false => control.map(Input::Texts),
        };
        input.unwrap_or(Input::Unbroken)
    }
}

impl WarmTrials {
    /// The breaks in `among` that still need a repeat, grouped by their tests. Time-outs come first,
    /// and then the groups whose first tries took longest.
    pub(in crate::mutation::runs) fn groups_to_repeat(
        &self,
        among: &BTreeSet<usize>,
    ) -> Vec<Group> {
        let mut alike: BTreeMap<_, Vec<(usize, Duration)>> = BTreeMap::new();
        for &index in among {
            if let Some(WarmResult::Noticed(it)) = self.results.get(&index)
                && it.due > 0
            {
                let apart = it.checked.stop.map(|_| index);
                let key = (apart, &it.tests, it.has_reloaded, self.runner.needs_own_build(index));
                alike.entry(key).or_default().push((index, it.checked.time()));
            }
        }
        let mut groups = Vec::new();
        for ((apart, tests, reload, is_built), breaks) in alike {
            for part in breaks.chunks(LARGEST_GROUP) {
                let (breaks, times): (_, Vec<Duration>) = part.iter().copied().unzip();
                let is_time_out = apart.is_some();
                let group = Group { tests: tests.clone(), reload, breaks, is_time_out, is_built };
                groups.push((times.iter().sum::<Duration>(), group));
            }
        }
        groups.sort_by_key(|(time, group)| Reverse((group.is_time_out, *time)));
        groups.into_iter().map(|(_, group)| group).collect()
    }

    /// Updates each break's result from its repeat, and adds to `distrust` the tests that can no
    /// longer be trusted.
    pub(in crate::mutation::runs) fn note_repeats(
        &mut self,
        group: &Group,
        repeated: Repeated,
        breaks: &[&Break],
        distrust: &mut Distrust,
    ) {
        if let Repeated::Flaked(red) = &repeated {
            distrust.flaked_unbroken.push(Checked::clone(red));
        }
        for (nth, &index) in group.breaks.iter().enumerate() {
            let Some(WarmResult::Noticed(first)) = self.results.remove(&index) else { continue };
            let mut first: Detection = *first;
            let was = self.runner.outcome_of(&first.checked, breaks[index]);
            let can_add_earlier_tests = first.tests != first.with_earlier;
            let catchers = Vec::from_iter(first.checked.new_failures(&self.runner.green).cloned());
            let again = match &repeated {
                Repeated::Runs(runs) => runs[nth].as_ref(),
                _ => None,
            };
            let result = match (&repeated, again) {
                (_, Some(again)) if self.runner.outcome_of(again, breaks[index]).is_noticed() => {
                    (first.checked, first.due) = (again.clone(), first.due - 1);
                    WarmResult::Noticed(Box::new(first))
                }
                (_, Some(_)) if was == Outcome::Timeout && self.slow.insert(index) => continue,
                (Repeated::RedUnbroken, _) if can_add_earlier_tests => {
                    first.tests.clone_from(&first.with_earlier);
                    WarmResult::Noticed(Box::new(first))
                }
                (_, Some(again))
                    if again.green && was == Outcome::Caught && can_add_earlier_tests =>
                {
                    (first.tests, first.due) = (first.with_earlier.clone(), REPEATS_AFTER_A_PASS);
                    WarmResult::Noticed(Box::new(first))
                }
                (_, Some(again)) if again.green && was == Outcome::Caught => {
                    distrust.flaky.extend(catchers);
                    WarmResult::Unclear
                }
                (Repeated::ReadText, _) if group.tests.len() == 1 => {
                    distrust.text_readers.extend(catchers);
                    WarmResult::Unclear
                }
                _ => WarmResult::Unclear,
            };
            self.results.insert(index, result);
        }
    }

    /// Takes back all that these tests have caught, and tries no more breaks with them.
    pub(in crate::mutation::runs) fn distrust<'a>(
        &mut self,
        names: impl Iterator<Item = &'a String>,
    ) {
        let names: BTreeSet<&String> = names.collect();
        if names.is_empty() {
            return;
        }
        let (known, green) = (self.runner.survey.named(names.iter().copied()), &self.runner.green);
        let is_theirs = |result: &WarmResult| match result {
            WarmResult::Noticed(it) => it.checked.new_failures(green).any(|it| names.contains(it)),
            _ => false,
        };
        let theirs =
            Vec::from_iter(self.results.iter().filter(|it| is_theirs(it.1)).map(|it| *it.0));
        // If these tests were excluded already, the runner ran more than it was asked to. Retrying
        // would not help, so the breaks take the cold path.
        let is_news = !known.is_subset(&self.selector.distrusted);
        self.selector.distrusted.extend(known);
        if is_news {
            self.take_back_confirmations();
        }
        for index in theirs {
            match is_news {
                true => self.results.remove(&index),
                false => self.results.insert(index, WarmResult::Unclear),
            };
        }
    }
}
