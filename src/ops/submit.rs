//! `submit` hands in the work on a task's branch. It checks the changed files against the task's
//! scope, runs the check and the control break in a lab, and queues the commit for an observer.

use super::{
    Context, discuss::held_tasks, failed_check::excerpt, handover::awaits_restart,
    health::mends_nothing, judge, refused_submit::follow_up, task::Detail,
};
use crate::{
    board::{
        actor::Power,
        card::{Card, Submission, TaskKind, task_of_branch},
        checks::check_for,
        evidence::{BreakKind, Evidence, Outcome},
        ids::{Oid, TaskId, listed},
        journal::Verb,
        note::{Note, Step},
        refusal::Kind,
        submitting::{RegistryFiles, Submit, sort_files, submittable},
    },
    git::{
        Git,
        diff::{Changed, Mode},
        submodules::Unfetchable,
    },
    mutation::{
        breaks::{Break, Supplied},
        change::Change,
        experiment,
        experiment::{Ending, ExperimentSpec, Extent, Progress, Report},
    },
    refuse,
};
use anyhow::{Error, Result};
use serde::Serialize;

#[derive(Debug, Default)]
pub struct Request {
    /// What the tests are meant to guard, in the executor's words.
    pub guards: Option<String>,
    pub breaks: Vec<Supplied>,
    /// Whether the change may touch registry files, if the coordinator agrees.
    pub registries: bool,
}

#[derive(Debug, Serialize)]
pub struct Submitted(pub Detail);

pub fn submit(
    cx: &Context,
    request: &Request,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Submitted> {
    cx.require(Power::Execute, "submit")?;
    let tree = cx.worktrees().own()?;
    let id = checked_out(cx, &tree)?;
    let card = cx.inspect(|board, actor| submittable(board, actor, id))?;
    let board = cx.store.board()?;
    let (config, check) = (board.config()?, check_for(&board, &card)?);
    close_mend_if_needless(cx, &tree, &card)?;
    let (commit, base, paths) = committed_change(cx, &tree, Some(&card))?;
    let wish = if request.registries { RegistryFiles::AskedFor } else { RegistryFiles::Unwanted };
    let (files, registries) = sort_files(&board, paths, wish)?;
    let proof = Evidence {
        by: cx.me.clone(),
        summary: String::new(),
        breaks: Vec::new(),
        untried: 0,
        lines: None,
        caveats: Vec::new(),
        method: None,
        confinement: None,
    };
    let mut submission = Submission {
        commit,
        base,
        at: cx.store.clock.now(),
        files,
        registries,
        guards: request.guards.clone(),
        proof,
    };
    cx.preview(Submit { id, submission: &submission, note: None })
        .map_err(|error| follow_up(cx, id, &submission, error))?;
    held_tasks::require_auditable(cx, &card, &submission)?;

    for decision in judge::decisions(&board, &card, card.reason.as_slice())? {
        tracing::warn!("{decision}; if this commit does not, change it and submit again");
    }

    let Submission { commit, base, .. } = submission.clone();
    let supplied = request
        .breaks
        .iter()
        .map(|given| Break::supplied(&tree, &commit, &config, BreakKind::Executor, given));
    let supplied: Vec<Break> = supplied.collect::<Result<_>>()?;
    if is_same_submission(&card, &submission, &supplied)
        && cx.store.remote().take_unreported_submission(&card)?
    {
        return Ok(Submitted(cx.tasks().detail(&card)?));
    }
    if supplied.is_empty() && card.kind == TaskKind::Test {
        refuse!(
            Refused,
            "task {id} is a test task, and needs a break that its tests catch",
            "give one: git artel submit --replace FILE OLD NEW"
        );
    }
    let change = Change::between(&tree, &base, &commit, &config)?;
    let (extent, quick) = (Extent::Control, card.check.is_none());
    let flaked_before = &cx.health().flaky_tests()?;
    let spec = ExperimentSpec {
        flaked_before,
        supplied,
        extent,
        quick,
        ..ExperimentSpec::whole(&change, &check, card.kind)
    };
    let report = cx
        .heartbeat()
        .during(|| experiment::run(&cx.worktrees().labs(&config, Some(1))?, spec, progress))?;
    if let Some(error) = refusal_for(cx, &card, &base, &report)? {
        cx.store.sessions().journal(
            &cx.me,
            Verb::Submit,
            Some(id),
            &format!("turned down at {}: {}", commit.short(), report.baseline.run.summary),
        )?;
        return Err(error);
    }

    submission.proof = Evidence::new(&cx.me, &report.baseline.run, &report.trials, 0);
    let result = format!("submitted; control: {}", submission.proof.tally());
    let note = Note {
        result,
        guards: request.guards.clone(),
        checks: vec![report.baseline.run],
        breaks: report.trials,
        ..cx.tasks().new_note(Step::Submit, vec![id], &commit, &base)?
    };
    cx.store.pins().add(&cx.me, &commit, Some(id))?;
    let submit = |note| Submit { id, submission: &submission, note };
    // The task may have been taken away while the check ran. Then no note is written.
    let card = cx.preview(submit(None)).and_then(|_| {
        let note = cx.store.notes().add(&note)?;
        cx.act_with(|board| {
            board.questions().refuse_if_overturned_since(&card).map(|()| submit(Some(note.clone())))
        })
    });
    let card = card.map_err(|error| follow_up(cx, id, &submission, error))?;
    Ok(Submitted(cx.tasks().detail(&held_tasks::catch_up(cx, card))?))
}

/// If `card` is the mend of a red base and has no commit, runs the base's tests. They may pass again by
/// themselves, as when a service is back, and that drops the task. Then there is nothing to submit.
fn close_mend_if_needless(cx: &Context, tree: &Git, card: &Card) -> Result<()> {
    let (board, id) = (cx.store.board()?, card.id);
    if board.health()?.red.as_ref().is_none_or(|red| red.mend != id) {
        return Ok(());
    }
    let head = tree.commit("HEAD")?;
    if !tree.unsaved()?.is_empty()
        || cx.target().status(&board)?.fork_of(tree, &head)? != Some(head)
    {
        return Ok(());
    }
    match listed(cx.health().check_base(card)?).as_str() {
        "" => refuse!(
            Nothing,
            "the tests pass again with no change, so task {id} is dropped",
            "go on: git artel next"
        ),
        failing => refuse!(
            Failed,
            "these tests still fail: {failing}",
            "mend them, commit, and submit again; if the cause is outside the repository: git artel escalate TEXT --task {id}"
        ),
    }
}

/// Whether the task is already submitted with the same commit, `guards` text and breaks.
fn is_same_submission(card: &Card, again: &Submission, supplied: &[Break]) -> bool {
    card.state.is_handed_in()
        && card.submission.as_ref().is_some_and(|first| {
            (&first.commit, &first.guards) == (&again.commit, &again.guards)
                && supplied
                    .iter()
                    .all(|given| first.proof.breaks.iter().any(|row| row.id == given.id))
        })
}

/// The task whose branch the session's tree is on.
fn checked_out(cx: &Context, tree: &Git) -> Result<TaskId> {
    let (me, place) = (&cx.me, tree.dir().display());
    let board = cx.store.board()?;
    let here = tree.branch()?.as_deref().and_then(task_of_branch);
    let is_held = |id| board.card(id).is_ok_and(|card| card.is_held_by(me));
    if let Some(card) = here.and_then(|id| board.card(id).ok())
        && card.is_held_by(me)
        && awaits_restart(cx, &card)
    {
        let id = card.id;
        refuse!(
            Refused,
            "{place} is on the branch with which task {id} landed before",
            "start its rework from the target: git artel claim {id}"
        );
    }
    match (here, board.queues().own_work(me)?.map(|card| card.id)) {
        (Some(id), own) if own.is_none() || is_held(id) => Ok(id),
        (_, Some(id)) => refuse!(
            Refused,
            "{place} is not on the branch of task {id}",
            "check it out: git artel claim {id}"
        ),
        (_, None) => refuse!(Refused, "{me} is not working on a task", "take one: git artel claim"),
    }
}

/// Returns a clean worktree's tip, the commit where it forked from the target, and the paths that
/// differ between the two. Commits that the owner has removed are first dropped from its branch.
pub(super) fn committed_change(
    cx: &Context,
    tree: &Git,
    card: Option<&Card>,
) -> Result<(Oid, Oid, Vec<String>)> {
    tree.wait_and_recover();
    let (place, unsaved) = (tree.dir().display(), listed(tree.unsaved()?));
    if !unsaved.is_empty() {
        refuse!(
            Refused,
            "{place} has uncommitted files: {unsaved}",
            "only commits are tested: commit, ignore or remove them, then run this again"
        );
    }
    let target = cx.target().status(&cx.store.board()?)?;
    cx.target().remember(&target)?;
    let (base, branch) = (target.base()?, &target.branch);
    let classified = cx.removed().classify(&target, card, &tree.commit("HEAD")?)?;
    let commit = classified.rebuild(tree)?;
    cx.store.remote().require_publishable(&commit)?;
    let Some(fork) = target.fork_of(tree, &commit)? else {
        refuse!(
            Refused,
            "the commit shares no history with {branch}",
            "rebase it: git rebase {base}"
        );
    };
    let changed = tree.changed(&fork, &commit)?;
    changed.iter().try_for_each(|file| require_fetchable(tree, &commit, file))?;
    let paths: Vec<String> = changed.into_iter().map(|changed| changed.path).collect();
    if paths.is_empty() {
        refuse!(
            Refused,
            "{place} has no committed change that {branch} lacks",
            "commit the work there first"
        );
    }
    classified.refuse_removed_files(&fork, &commit)?;
    Ok((commit, fork, paths))
}

/// Refuses a change to a submodule that nobody else could check out.
fn require_fetchable(tree: &Git, commit: &Oid, file: &Changed) -> Result<()> {
    let Some(entry) = file.new.as_ref().filter(|it| it.mode == Mode::Submodule) else {
        return Ok(());
    };
    let (path, at) = (shlex::try_quote(&file.path)?, entry.id.short());
    match tree.try_submodule(commit, &file.path, &entry.id)? {
        None => Ok(()),
        Some(Unfetchable::Unlisted) => refuse!(
            Refused,
            "{path} is a repository of its own, and .gitmodules does not say where it comes from",
            "add it with `git submodule add URL {path}`, or take it out with `git rm --cached {path}`; commit, and run this again"
        ),
        Some(Unfetchable::NotCheckedOut) => refuse!(
            Refused,
            "the submodule {path} is not checked out at {at}",
            "run `git submodule update --init {path}`, and this again"
        ),
        Some(Unfetchable::NotPushed) => refuse!(
            Refused,
            "nobody else could fetch {at} of the submodule {path}: no branch or tag of its remote has it",
            "use a commit that is there; only the owner can say whether this one may be pushed: git artel escalate TEXT"
        ),
        Some(Unfetchable::Unreachable(failure)) => refuse!(
            Unreachable,
            "cannot tell whether the remote of the submodule {path} has {at}: {failure}",
            "run this again once `git -C {path} fetch origin` works"
        ),
    }
}

/// Why the submission is turned down after this run, if it is.
fn refusal_for(cx: &Context, card: &Card, base: &Oid, report: &Report) -> Result<Option<Error>> {
    let run = &report.baseline.run;
    if !matches!(report.ending, Ending::BaseRed(_)) {
        cx.health().after_run(card, base, run);
    }
    if let Some(why) = mends_nothing(&cx.store.board()?, card, run)? {
        return Ok(Some(Kind::Failed.because(why, "mend them, commit, and submit again")));
    }
    let survivor = report.trials.iter().find(|trial| trial.outcome == Outcome::Survived);
    Ok(match (&report.ending, survivor) {
        (Ending::BaseRed(cause), _) => {
            Some(match cx.health().blame_base(card, base, &report.baseline, *cause) {
                Ok(advice) => {
                    Kind::Failed.because("the check is red, and so is the task's base", advice)
                }
                Err(outage) => outage,
            })
        }
        (Ending::Red, _) if report.baseline.found_no_tests() => Some(Kind::Failed.because(
            format!("the check is red: {}", excerpt(&report.baseline)),
            "nothing lands until the check runs a test: add one, and submit again; or, if another task brings the first tests, take that one: `git artel release`, then `git artel claim ID`",
        )),
        (Ending::Red, _) => Some(Kind::Failed.because(
            format!("the check is red: {}", excerpt(&report.baseline)),
            "fix it, commit, and submit again",
        )),
        (Ending::Inconclusive(why), _) => Some(Kind::Failed.because(
            format!("the run is inconclusive: {why}"),
            "make the tests steady, and submit again",
        )),
        (Ending::Complete, Some(trial)) => Some(Kind::Failed.because(
            format!(
                "the control break survived: the tests pass with {}:{} broken ({})",
                trial.file, trial.line, trial.what
            ),
            match trial.kind {
                BreakKind::Revert => "add a test that fails without the change, commit, and submit again; if the change is meant to keep behaviour, ask the coordinator for: git artel edit ID --kind refactor",
                _ => "add a test that fails under this break, commit, and submit again",
            },
        )),
        (Ending::Complete, None) => None,
    })
}
