//! `--timeout`: a slow verb goes on as a job after its caller has stopped waiting, and the same
//! command reattaches to it. A result that has been overtaken is dropped, and the work done afresh.

use super::Call;
use crate::{
    board::{ids::sha256, limits, span::Span},
    mutation::experiment::Progress,
    ops::{
        Context,
        basis::{Basis, Work},
    },
    process::job::{Job, Waited},
    refuse,
    view::{Format, Printed, Reply, progress},
};
use anyhow::Result;
use std::{fmt, path::Path, process::ExitCode, time::Instant};

#[derive(clap::Args)]
pub struct Patience {
    /// Wait only this long, then exit 8 while the work goes on; the same command reattaches
    #[arg(long, value_name = "DURATION")]
    timeout: Option<Span>,
}

/// A job is known by the debug form of its arguments, and how long a caller waits is no part of that.
impl fmt::Debug for Patience {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        Ok(())
    }
}

impl Call {
    /// A job shows none, since its caller would get it only with the result.
    pub(super) fn progress(&self) -> Box<dyn Fn(Progress) + Sync> {
        if self.job.is_some() { Box::new(drop) } else { progress::show() }
    }
}

impl Patience {
    /// Does the work here, unless it is to be a job or already is one. `input` tells jobs apart.
    pub fn wait_for<T: Into<Reply>>(
        &self,
        call: &Call,
        cx: &Context,
        (work, input): (Work, impl fmt::Debug),
        perform: impl FnOnce() -> Result<T>,
    ) -> Result<Reply> {
        if let Some(folder) = &call.job {
            return on_record(&Job::at(folder.clone()), cx, work, perform).map(Into::into);
        }
        let job = Job::at(work.folder(cx).join(&sha256(format!("{input:?}"))[..16]));
        let deadline = self.timeout.map(|span| Instant::now() + span.0);
        loop {
            if deadline.is_none() && !job.exists()? {
                return perform().map(Into::into);
            }
            let is_ours = job.start_once(|| {
                let mut args: Vec<_> = std::env::args_os().skip(1).collect();
                let reads_stdin =
                    args.iter().any(|arg| arg == "-" || arg.as_encoded_bytes().ends_with(b"=-"));
                args.splice(..0, ["--job".into(), job.folder().into()]);
                let input = reads_stdin.then(|| call.bytes(Path::new("-"), limits::PATCH));
                Ok((args, input.transpose()?.unwrap_or_default()))
            })?;
            let holds = |basis: &[u8]| match serde_json::from_slice::<Basis>(basis) {
                _ if is_ours => Ok(true),
                Ok(basis) => basis.holds(cx, work),
                Err(_) => Ok(false),
            };
            match job.wait(deadline, holds)? {
                Waited::Outdated => {}
                Waited::Running => refuse!(
                    Running,
                    "still running, as a job",
                    "run the same command again to wait for its result"
                ),
                Waited::Done(result) => {
                    let [text, json]: [Printed; 2] = serde_json::from_slice(&result)?;
                    return Ok(Reply::new(move |format| {
                        if format == Format::Json { json.clone() } else { text.clone() }
                    }));
                }
            }
        }
    }
}

/// Does a job's work, and records what the result rests on. Until then that is what it began with.
fn on_record<T>(
    job: &Job,
    cx: &Context,
    work: Work,
    perform: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let start = Basis::of(cx, work)?;
    job.record_basis(&serde_json::to_vec(&start)?)?;
    let result = perform();
    let end = match result {
        Ok(_) => start.after_success(cx, work)?,
        Err(_) => start.after_error(cx, work)?,
    };
    job.record_basis(&serde_json::to_vec(&end)?)?;
    result
}

/// The life of the job's own process. Whoever reattaches may want either format.
pub fn be(folder: &Path, answer: impl FnOnce() -> Reply) -> ExitCode {
    let done = Job::at(folder.into()).work(|| {
        let reply = answer();
        Ok(serde_json::to_vec(&[Format::Text, Format::Json].map(|format| reply.print(format)))?)
    });
    done.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
