//! `--timeout`: a slow verb goes on as a job after its caller has stopped waiting, and the same
//! command reattaches to it.

use super::Call;
use crate::{
    board::{ids::sha256, limits, span::Span},
    ops::Context,
    process::job::Job,
    refuse,
    view::{Format, Printed, Reply},
};
use anyhow::Result;
use std::{fmt, path::Path, process::ExitCode};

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

impl Patience {
    /// Does `work` here, unless it is to be a job or already is one. `what` tells jobs apart.
    pub fn wait_for<T: Into<Reply>>(
        &self,
        call: &Call,
        cx: &Context,
        what: impl fmt::Debug,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<Reply> {
        let job = Job::at(
            cx.store.local().join("jobs").join(&sha256(format!("{} {what:?}", cx.me))[..16]),
        );
        if call.is_job || (self.timeout.is_none() && !job.exists()?) {
            return work().map(Into::into);
        }
        job.start_once(|| {
            let mut args: Vec<_> = std::env::args_os().skip(1).collect();
            let reads_stdin =
                args.iter().any(|arg| arg == "-" || arg.as_encoded_bytes().ends_with(b"=-"));
            args.splice(..0, ["--job".into(), job.folder().into()]);
            Ok((
                args,
                if reads_stdin { call.bytes(Path::new("-"), limits::PATCH)? } else { Vec::new() },
            ))
        })?;
        let Some(result) = job.wait(self.timeout.map(|span| span.0))? else {
            refuse!(
                Running,
                "still running, as a job",
                "run the same command again to wait for its result"
            );
        };
        let [text, json]: [Printed; 2] = serde_json::from_slice(&result)?;
        Ok(Reply::new(
            move |format| if format == Format::Json { json.clone() } else { text.clone() },
        ))
    }
}

/// The life of the job's own process. Whoever reattaches may want either format.
pub fn be(folder: &Path, answer: impl FnOnce() -> Reply) -> ExitCode {
    let done = Job::at(folder.into()).work(|| {
        let reply = answer();
        Ok(serde_json::to_vec(&[Format::Text, Format::Json].map(|format| reply.print(format)))?)
    });
    done.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
