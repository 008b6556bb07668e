//! `Call` holds what every verb is given: the folder, who is speaking, and the output format. Its
//! methods open the repository for an operation, and differ in how much they talk to the remote of
//! a shared board.

use super::help::Definition;
use crate::{
    board::refusal::{Kind, Refusal},
    ops::{Context, identity::Caller},
    view::{Format, Reply},
};
use anyhow::Result;
use std::{path::PathBuf, sync::OnceLock};

/// One invocation, before any repository is opened.
pub struct Call {
    pub dir: PathBuf,
    pub caller: Caller,
    pub format: Format,
    /// The job's folder, if this process is a background job and not a caller that waits for one.
    pub job: Option<PathBuf>,
    /// Whether a keeper may run this command as a job, outside the agent client's sandbox.
    pub may_be_served: bool,
    /// What was read from standard input, for a job to read again.
    pub stdin: OnceLock<Vec<u8>>,
    /// Builds the whole command line's definition, for the verbs that describe the other verbs.
    pub definition: fn() -> Definition,
}

impl Call {
    /// Fetches a shared board, then runs the operation. If the fetch fails, the operation still
    /// runs, since writes to the session's own refs can be queued. A refusal may then be due to the
    /// stale copy, so the fetch's error is reported in its place.
    pub fn with<T: Into<Reply>>(
        &self,
        operation: impl FnOnce(&Context) -> Result<T>,
    ) -> Result<Reply> {
        self.unfetched(|cx| {
            let is_stale = cx.store.remote().fetch().is_err();
            operation(cx).map_err(|error| {
                match (Refusal::of(&error).kind, cx.store.remote().trouble()) {
                    (Kind::Usage | Kind::Nothing | Kind::Held | Kind::Refused, Some(trouble))
                        if is_stale =>
                    {
                        trouble.into()
                    }
                    _ => error,
                }
            })
        })
    }

    /// Runs an operation that fetches by itself when it must, then pushes the writes that it
    /// queued.
    pub fn unfetched<T: Into<Reply>>(
        &self,
        operation: impl FnOnce(&Context) -> Result<T>,
    ) -> Result<Reply> {
        self.open(|cx| {
            let reply = operation(cx)?.into();
            if let Err(error) = cx.store.remote().flush() {
                tracing::debug!("own refs stay queued: {error:#}");
            }
            Ok(match cx.store.remote().trouble().and(cx.store.remote().age()?) {
                Some(age) => reply.with_age(age),
                None => reply,
            })
        })
    }

    /// Runs an operation that uses no network. On a shared board, the reply says how old our copy
    /// is.
    pub fn read<T: Into<Reply>>(
        &self,
        operation: impl FnOnce(&Context) -> Result<T>,
    ) -> Result<Reply> {
        self.open(|cx| {
            let reply = Reply::of(operation(cx).map_err(|error| cx.explain(error)));
            Ok(cx.store.remote().age()?.into_iter().fold(reply, Reply::with_age))
        })
    }

    /// Opens the repository and records a heartbeat, since any command counts as a session's
    /// activity.
    fn open(&self, operation: impl FnOnce(&Context) -> Result<Reply>) -> Result<Reply> {
        let mut cx = Context::open(&self.dir, &self.caller)?;
        if crate::ops::gate::reinstall::reinstall_if_stale(&cx) {
            // Reinstalling the hook changed git's config, which the first context had already read.
            cx = Context::open(&self.dir, &self.caller)?;
        }
        cx.heartbeat().beat();
        operation(&cx).map_err(|error| cx.explain(error))
    }
}
