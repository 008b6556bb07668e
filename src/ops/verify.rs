//! `verify` takes the lease on a submitted task, tries breaks (deliberate faults) on its commit in
//! the labs (scratch worktrees), and records the verdict on the board and the evidence in a git
//! note. The experiment itself is in `mutation::experiment`.

use super::{
    Context,
    failed_check::excerpt,
    health::mends_nothing,
    judge::Judged,
    ring::mail,
    setbacks,
    up::current_run::{CurrentRun, has_kept_model},
};
use crate::{
    board::{
        card::Card,
        checks::check_for,
        config::Config,
        evidence::{BreakKind, Evidence, Outcome, Trial},
        ids::{BreakId, Oid, TaskId},
        judging::{EndLease, Finding, RecordVerdict, TakeLease, judgeable},
        note::{Note, Step},
        refusal::{Kind, Refusal},
        review::EndReview,
    },
    mutation::{
        breaks::{Break, Supplied},
        change::Change,
        experiment,
        experiment::{Ending, ExperimentSpec, Extent, Progress},
    },
    refuse,
    ring::{action::Action, setbacks::JobKey},
};
use anyhow::Result;
use std::collections::HashSet;

#[derive(Debug, Default)]
pub struct Request {
    pub id: Option<TaskId>,
    pub breaks: Vec<Supplied>,
    /// Breaks that this observer supplied earlier, and takes back.
    pub withdrawn: Vec<BreakId>,
    /// How many labs work at once, if the user has said.
    pub jobs: Option<usize>,
    /// Whether to take the cold path, and run the whole check for each break.
    pub is_cold: bool,
    /// Whether the caller is `verify --loop`, which has no model, whoever started it.
    pub is_loop: bool,
}

impl Request {
    fn awaits_review(&self, cx: &Context) -> Result<bool> {
        Ok(!self.is_loop && has_kept_model(cx)?)
    }

    /// Whether it adds or withdraws breaks.
    fn is_addition(&self) -> bool {
        !self.breaks.is_empty() || !self.withdrawn.is_empty()
    }
}

pub fn verify(
    cx: &Context,
    request: &Request,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Judged> {
    let config = cx.store.board()?.config()?;
    let run = CurrentRun::of(cx)?;
    let mut id = request.id.or(run.as_ref().and_then(CurrentRun::reviewed_task));
    if let (Some(run), Some(id)) = (&run, id) {
        run.note_review(cx, id)?;
    }
    if let Some(judged) = close_review(cx, id, request)? {
        return Ok(judged);
    }
    if request.is_addition() {
        // A break that does not apply is refused before the board changes.
        let card = cx.preview(TakeLease { id })?;
        given_breaks(cx, &config, &card, request)?;
        request.withdrawn.iter().try_for_each(|id| require_own_break(cx, &card, id))?;
        id = Some(card.id);
    }
    let card = cx.act(TakeLease { id })?;
    examine(cx, &config, &card, request, progress).inspect_err(|error| {
        // The error itself may quote a check's output, which stays off the board.
        let why = match Refusal::of(error).kind {
            Kind::Environment => "the environment failed",
            _ => "the run was refused",
        };
        cx.act(EndLease { id: card.id, why }).ok();
        setbacks::record_error(cx, JobKey::of(Action::Verify, Some(&card)), error);
    })
}

/// If the task is in review and there is nothing to run, its verdict is the result. The review ends here,
/// unless a keeper will end it after its model's turn.
fn close_review(cx: &Context, id: Option<TaskId>, request: &Request) -> Result<Option<Judged>> {
    let Some(id) = id.filter(|_| !request.is_addition() && !request.is_cold) else {
        return Ok(None);
    };
    let seen = &cx.inspect(|board, actor| judgeable(board, actor, id, "verify"))?;
    let Some(verdict) = seen.verdict.as_ref().filter(|it| seen.is_in_review() && it.untried == 0)
    else {
        return Ok(None);
    };
    let card = if request.awaits_review(cx)? {
        seen.clone()
    } else {
        cx.act(EndReview { seen, failure: None })?
    };
    let state = if card.is_in_review() { "in review" } else { card.state.into_str() };
    Judged::new(cx, Step::Verify, &card, format!("{state}: {}", verdict.tally())).map(Some)
}

fn examine(
    cx: &Context,
    config: &Config,
    card: &Card,
    request: &Request,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Judged> {
    let submission = card.submitted()?;
    let (commit, base) = (&submission.commit, &submission.base);
    let given = given_breaks(cx, config, card, request)?;
    let is_addition = request.is_addition();
    // Build on the earlier verdict if it has untried breaks, or if this run only adds or withdraws
    // breaks. Otherwise start again.
    let earlier =
        card.verdict.as_ref().filter(|it| it.lines.is_some() && (is_addition || it.untried > 0));
    let mut recorded = earlier.map_or(Ok(Vec::new()), |_| cx.tasks().trials_of(card))?;
    recorded.retain(|trial| given.iter().all(|it| it.id != trial.id));
    let mut supplied = deduplicate([given, earlier_breaks(cx, config, card, commit)?].concat());
    supplied.retain(|it| !request.withdrawn.contains(&it.id));
    let (change, check) =
        (Change::between(&cx.git(), base, commit, config)?, check_for(&cx.store.board()?, card)?);
    let flaked_before = &cx.health().flaky_tests()?;
    let spec = ExperimentSpec {
        flaked_before,
        extent: if is_addition && earlier.is_some() { Extent::Supplied } else { Extent::Whole },
        quick: card.check.is_none(),
        recorded: &recorded,
        task: Some(card.id),
        is_cold: request.is_cold,
        supplied,
        ..ExperimentSpec::whole(&change, &check, card.kind)
    };
    let mut report = cx
        .heartbeat()
        .during(|| experiment::run(&cx.worktrees().labs(config, request.jobs)?, spec, progress))?;
    let caveats =
        earlier.iter().flat_map(|it| &it.caveats).filter(|it| !report.caveats.contains(it));
    report.caveats.extend(Vec::from_iter(caveats.cloned()));

    let output = matches!(report.ending, Ending::Red).then(|| excerpt(&report.baseline));
    let unmended = mends_nothing(&cx.store.board()?, card, &report.baseline.run)?;
    if !matches!(report.ending, Ending::BaseRed(_)) {
        cx.health().after_run(card, base, &report.baseline.run);
    }
    let finding = match &report.ending {
        Ending::BaseRed(cause) => {
            Finding::Red(cx.health().blame_base(card, base, &report.baseline, *cause)?)
        }
        _ if let Some(why) = unmended => Finding::Red(why),
        Ending::Red => Finding::Red(format!("the check is red: {}", report.baseline.run.brief())),
        Ending::Inconclusive(why) => Finding::Inconclusive(why.clone()),
        Ending::Complete => Finding::Evidence(report.evidence(&cx.me)),
    };
    let proposals = proposals(card, &report.trials);
    // A run that builds on an earlier one records only its new trials.
    report.trials.retain(|trial| !recorded.contains(trial));
    let note = Note {
        checks: vec![report.baseline.run],
        breaks: report.trials,
        untried: Some(report.untried),
        lines: report.lines,
        caveats: report.caveats,
        withdrawn: request.withdrawn.clone(),
        ..cx.tasks().new_note(Step::Verify, vec![card.id], commit, base)?
    };
    let (finding, awaits_review) = (&finding, request.awaits_review(cx)?);
    let (card, result) =
        cx.act_noted(note, |note| RecordVerdict { leased: card, finding, awaits_review, note })?;
    // The verdict stands even if the crew has no coordinator to tell.
    proposals.iter().for_each(|letter| drop(mail::send(cx, "coordinator", letter)));
    Ok(Judged { output, ..Judged::new(cx, Step::Verify, &card, result)? })
}

/// A letter to the coordinator for each new survivor that lies outside the task's change.
fn proposals(card: &Card, trials: &[Trial]) -> Vec<String> {
    let is_known =
        |trial: &Trial| card.verdict.iter().any(|it: &Evidence| it.has_finding(&trial.id));
    let gaps =
        trials.iter().filter(|it| it.off_task && it.outcome == Outcome::Survived && !is_known(it));
    let letter = |Trial { file, line, what, .. }: &Trial| {
        let id = card.id;
        format!(
            "No test notices a break at {file}:{line} ({what}). Task {id} did not touch that line, so it needs a task of its own: git artel add TITLE --kind test --from {id}"
        )
    };
    gaps.map(letter).collect()
}

/// Only the observer who first supplied a break may take it back.
fn require_own_break(cx: &Context, card: &Card, id: &BreakId) -> Result<()> {
    let (notes, task) = (cx.tasks().notes_of(card)?, card.id);
    let has_it =
        |note: &&Note| note.breaks.iter().any(|it| it.id == *id && it.kind == BreakKind::Observer);
    let since_withdrawn = notes.iter().take_while(|note| !note.withdrawn.contains(id));
    match since_withdrawn.filter(has_it).last() {
        Some(first) if first.by == cx.me => Ok(()),
        Some(Note { by, .. }) => refuse!(
            Refused,
            "{by} supplied the break {id}, and only they can withdraw it",
            "if no test could notice it, run: git artel waive {task} {id} --reason TEXT"
        ),
        None => refuse!(
            Usage,
            "{id} is no break that an observer supplied for task {task}",
            "see its breaks: git artel show {task}"
        ),
    }
}

fn given_breaks(
    cx: &Context,
    config: &Config,
    card: &Card,
    request: &Request,
) -> Result<Vec<Break>> {
    let commit = &card.submitted()?.commit;
    request
        .breaks
        .iter()
        .map(|given| Break::supplied(&cx.git(), commit, config, BreakKind::Observer, given))
        .collect()
}

pub(super) fn deduplicate(mut breaks: Vec<Break>) -> Vec<Break> {
    let mut seen = HashSet::new();
    breaks.retain(|given| seen.insert(given.id.clone()));
    breaks
}

/// The supplied breaks to try again, so that neither a rerun nor rework can escape one. They are
/// the executor's, if it submitted `commit`, and all that observers tried on the task and did not
/// withdraw. Those that no longer apply are left out.
pub(super) fn earlier_breaks(
    cx: &Context,
    config: &Config,
    card: &Card,
    commit: &Oid,
) -> Result<Vec<Break>> {
    let notes = cx.tasks().notes_of(card)?;
    let executors = notes
        .iter()
        .find(|note| note.step == Step::Submit)
        .filter(|note| note.commit == *commit)
        .into_iter()
        .flat_map(|note| &note.breaks);
    let executors = executors.filter(|trial| trial.kind == BreakKind::Executor);
    let mut withdrawn = HashSet::new();
    let mut observers = Vec::new();
    for note in &notes {
        withdrawn.extend(&note.withdrawn);
        let stands =
            |trial: &&Trial| trial.kind == BreakKind::Observer && !withdrawn.contains(&trial.id);
        observers.extend(note.breaks.iter().filter(stands));
    }
    let again = executors.chain(observers).map(|trial| {
        Break::supplied(
            &cx.git(),
            commit,
            config,
            trial.kind,
            &Supplied::Patch(trial.patch.clone().into()),
        )
    });
    Ok(again.flatten().collect())
}
