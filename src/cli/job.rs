//! The option `--timeout` of the slow verbs. With it, the verb runs in a background process, called
//! a job, and repeating the command waits for that job again. If the job's result is out of date by
//! then, it is dropped and the work is done again.

use super::call::Call;
use crate::{
    board::{ids::sha256, limits, span::Span},
    mutation::experiment::Progress,
    ops::{
        Context,
        job_inputs::{JobInputs, JobKind},
        up::current_run::CurrentRun,
    },
    process::{
        client_shell::ends_all_with_this_command,
        job::{Job, Starter, Waited},
    },
    refuse,
    view::{Format, Printed, Reply, progress},
};
use anyhow::Result;
use std::{
    ffi::OsString,
    fmt,
    path::Path,
    process::ExitCode,
    time::{Duration, Instant},
};

#[derive(Default, clap::Args)]
pub struct JobOptions {
    /// Wait only this long, then exit 8 while the work goes on; the same command waits again
    #[arg(long, value_name = "DURATION")]
    timeout: Option<Span>,
}

/// Prints nothing. A job is identified by the debug form of its verb's arguments, and a caller must
/// find the same job whatever timeout it gives.
impl fmt::Debug for JobOptions {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        Ok(())
    }
}

/// How often a caller looks at the progress of its job.
const LOOK_AGAIN: Duration = Duration::from_millis(500);

impl Call {
    /// A callback that shows progress. A job passes it to its callers.
    pub(super) fn progress(&self) -> Box<dyn Fn(Progress) + Sync> {
        let Some(job) = self.job.clone().map(Job::at) else { return progress::show() };
        Box::new(move |progress| {
            progress::summary(&progress).iter().for_each(|it| job.record_progress(it))
        })
    }

    /// Shows that `what` is under way, for slow work that has no progress to tell of, until the result
    /// is dropped.
    pub(super) fn busy_with(&self, what: &str) -> impl Sized + use<> {
        let shown = self.progress();
        shown(Progress::Run { what: what.into(), steps: None });
        shown
    }
}

impl JobOptions {
    /// Runs `perform` in this process if this is the job, or if no job is called for. Otherwise it
    /// starts or finds the job, and waits for it. Calls with the same `kind` and `arguments` share a job.
    pub fn wait_for<T: Into<Reply>>(
        &self,
        call: &Call,
        cx: &Context,
        (kind, arguments): (JobKind, impl fmt::Debug),
        perform: impl FnOnce() -> Result<T>,
    ) -> Result<Reply> {
        if let Some(folder) = &call.job {
            return perform_and_record_inputs(&Job::at(folder.clone()), cx, kind, perform)
                .map(Into::into);
        }
        let job = Job::at(kind.folder(cx).join(&sha256(format!("{arguments:?}"))[..16]));
        let deadline = self.timeout.map(|span| Instant::now() + span.0);
        let (mut is_started_now, mut shown) = (false, None);
        loop {
            let is_served =
                call.may_be_served && CurrentRun::of(cx)?.is_some_and(|run| run.serves_jobs(cx));
            if !is_served && job.withdraw()? {
                shown = None;
            }
            // A job that we have waited for is not started again if it has died.
            if shown.is_none() && !job.exists()? {
                // Where a job would die with its caller, the work has to be done in time or not at all.
                if !is_served && (deadline.is_none() || ends_all_with_this_command()) {
                    return perform().map(Into::into);
                }
                let starter = if is_served { Starter::Keeper } else { Starter::Caller };
                is_started_now = job.start_once(starter, || own_command_line(call))?;
            }
            let is_current = |json: &[u8]| match serde_json::from_slice::<JobInputs>(json) {
                // A job that this call started cannot be out of date.
                _ if is_started_now => Ok(true),
                Ok(recorded) => recorded.are_current(cx, kind),
                Err(_) => Ok(false),
            };
            let look_again = Instant::now() + LOOK_AGAIN;
            match job
                .wait(Some(deadline.map_or(look_again, |it| it.min(look_again))), is_current)?
            {
                Waited::Outdated => shown = None,
                Waited::Running if deadline.is_some_and(|it| Instant::now() >= it) => refuse!(
                    Running,
                    "still running, as a job",
                    "run the same command again to wait for its result"
                ),
                Waited::Running => {
                    let what = job.progress().unwrap_or("waiting for the job".into());
                    shown.get_or_insert_with(progress::show)(Progress::Run { what, steps: None });
                }
                Waited::Done(result) => {
                    let [text, json]: [Printed; 2] = serde_json::from_slice(&result)?;
                    return Ok(Reply::recorded(text, json));
                }
            }
        }
    }
}

/// The arguments and the standard input with which a job repeats this call.
fn own_command_line(call: &Call) -> Result<(Vec<OsString>, Vec<u8>)> {
    let args: Vec<_> = std::env::args_os().skip(1).collect();
    let reads_stdin = args.iter().any(|arg| arg == "-" || arg.as_encoded_bytes().ends_with(b"=-"));
    let stdin = reads_stdin.then(|| call.bytes(Path::new("-"), limits::PATCH));
    Ok((args, stdin.transpose()?.unwrap_or_default()))
}

/// Does a job's work, and records its [`JobInputs`] (the state that its result depends on), both
/// before and after. A later caller compares them with the present state, to tell whether the job
/// is out of date.
fn perform_and_record_inputs<T>(
    job: &Job,
    cx: &Context,
    kind: JobKind,
    perform: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let start = JobInputs::of(cx, kind)?;
    job.record_inputs(&serde_json::to_vec(&start)?)?;
    let result = perform();
    let end = match result {
        Ok(_) => start.after_success(cx, kind)?,
        Err(_) => start.after_error(cx, kind)?,
    };
    job.record_inputs(&serde_json::to_vec(&end)?)?;
    result
}

/// The main function of a job's process. It stores the reply in both formats, since a later caller
/// may want either.
pub fn run_as_job(folder: &Path, answer: impl FnOnce() -> Reply) -> ExitCode {
    let done = Job::at(folder.into()).work(|| {
        let reply = answer();
        Ok(serde_json::to_vec(&[Format::Text, Format::Json].map(|format| reply.print(format)))?)
    });
    done.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
