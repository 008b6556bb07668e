//! Child processes that may outlast a call. The same call reattaches, as it does to a job.

use crate::{process::program::Program, refuse, view::Printed};
use anyhow::Result;
use std::{
    collections::HashMap,
    process::Output,
    sync::{Arc, Condvar, Mutex, PoisonError},
    time::Duration,
};

/// How much of each end of a long output is returned.
const KEPT: usize = 12 << 10;

/// A child's result, once it has one.
#[derive(Default)]
struct Pending {
    result: Mutex<Option<Printed>>,
    ended: Condvar,
}

#[derive(Default)]
pub(super) struct Calls(Mutex<HashMap<Vec<String>, Arc<Pending>>>);

impl Calls {
    /// Starts `program`, unless an earlier call with this `line` was left running.
    pub fn run(&self, line: &[String], program: Program, patience: Duration) -> Result<Printed> {
        let left = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let pending = left().remove(line).unwrap_or_else(|| start(program));
        let result = pending.result.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = pending.ended.wait_timeout_while(result, patience, |result| result.is_none());
        if let Some(printed) = waited.unwrap_or_else(PoisonError::into_inner).0.take() {
            return Ok(printed);
        }
        left().insert(line.into(), pending);
        refuse!(Running, "still running", "make the same call again to wait for its result")
    }
}

fn start(program: Program) -> Arc<Pending> {
    let pending = Arc::<Pending>::default();
    let shared = pending.clone();
    std::thread::spawn(move || {
        let printed = program.output().map_or_else(Printed::from, printed);
        *shared.result.lock().unwrap_or_else(PoisonError::into_inner) = Some(printed);
        shared.ended.notify_all();
    });
    pending
}

fn printed(output: Output) -> Printed {
    let code = output.status.code().and_then(|code| code.try_into().ok()).unwrap_or(1);
    Printed { out: ends(&output.stdout), err: ends(&output.stderr), code }
}

fn ends(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy;
    match bytes.len().checked_sub(2 * KEPT) {
        None | Some(0) => text(bytes).into(),
        Some(cut) => {
            format!(
                "{}\n[{cut} bytes left out]\n{}",
                text(&bytes[..KEPT]),
                text(&bytes[KEPT + cut..])
            )
        }
    }
}
