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
    },
    process::job::{Job, Waited},
    refuse,
    view::{Format, Printed, Reply, progress},
};
use anyhow::Result;
use std::{fmt, path::Path, process::ExitCode, time::Instant};

#[derive(clap::Args)]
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

impl Call {
    /// A callback that shows progress. A job shows none, since its caller would see it only at the
    /// end.
    pub(super) fn progress(&self) -> Box<dyn Fn(Progress) + Sync> {
        if self.job.is_some() { Box::new(drop) } else { progress::show() }
    }
}

impl JobOptions {
    /// Runs `perform` in this process if this is the job, or if there is neither a timeout nor an
    /// earlier job. Otherwise it starts or finds the job, and waits for it. Calls with the same
    /// `kind` and `arguments` share a job.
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
        loop {
            if deadline.is_none() && !job.exists()? {
                return perform().map(Into::into);
            }
            let is_started_now = job.start_once(|| {
                let mut args: Vec<_> = std::env::args_os().skip(1).collect();
                let reads_stdin =
                    args.iter().any(|arg| arg == "-" || arg.as_encoded_bytes().ends_with(b"=-"));
                args.splice(..0, ["--job".into(), job.folder().into()]);
                let stdin = reads_stdin.then(|| call.bytes(Path::new("-"), limits::PATCH));
                Ok((args, stdin.transpose()?.unwrap_or_default()))
            })?;
            let is_current = |json: &[u8]| match serde_json::from_slice::<JobInputs>(json) {
                // A job that this call started cannot be out of date.
                _ if is_started_now => Ok(true),
                Ok(recorded) => recorded.are_current(cx, kind),
                Err(_) => Ok(false),
            };
            match job.wait(deadline, is_current)? {
                Waited::Outdated => {}
                Waited::Running => refuse!(
                    Running,
                    "still running, as a job",
                    "run the same command again to wait for its result"
                ),
                Waited::Done(result) => {
                    let [text, json]: [Printed; 2] = serde_json::from_slice(&result)?;
                    return Ok(Reply::recorded(text, json));
                }
            }
        }
    }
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
